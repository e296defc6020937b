// What the real efa provider does that no manual page says, through the public API on the device.

#include <filesystem>
#include <thread>

#include "conformance/conformance.hpp"
#include "fabric/on_soft_efa.hpp"
#include "net/adapter_memory.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;
using soft_efa::Call;

class EfaProvider : public OnSoftEfa {
 protected:
  static constexpr std::uint64_t kFrameBytes = 5'184'000;

  struct Camera {
    Sender sender;
    Stream stream;
  };

  static Camera start_camera(const Receiver& to, const std::string& name, std::uint64_t bytes) {
    ConnectionOptions connection = patient_connection();
    connection.name = name;
    Sender sender = must(Sender::open(
        must(Engine::create()), {.to = {to.listening_urls().at(0)}, .connection = connection}));
    Stream stream = must(sender.add_stream({.name = name, .format = RawFormat{bytes}}));
    return {std::move(sender), std::move(stream)};
  }

  void expect_frames(Camera& from, int count) {
    for (int frame = 0; frame < count; ++frame) {
      send_filled(from.stream, sent);
      expect_payload(receiver, sent++);
    }
    must(from.stream.flush(kPatience));
  }

  [[nodiscard]] std::string detail() const {
    return receiver.status().peers.at(0).paths.at(0).detail;
  }

  /// The device has no event for this, and nothing else may wait for the threads that cause it.
  template <typename Holds>
  void await_device(Holds holds) {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (!holds(device.counters())) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      std::this_thread::yield();
    }
  }

  const Engine engine = must(Engine::create());
  Receiver receiver =
      must(Receiver::open(engine, {.from = {url()}, .connection = patient_connection()}));
  std::uint64_t sent = 0;
};

TEST_P(EfaProvider, AFrameIsOneWriteAndOneSendAtTheDevice) {
  Camera camera = start_camera(receiver, "cam", kFrameBytes);
  expect_frames(camera, 2);
  if (!can_write_by_device(GetParam())) GTEST_SKIP() << "it crosses by " << detail();
  const auto operations = [&] { return camera.sender.status().peers.at(0).paths.at(0).operations; };
  const soft_efa::Counters before = device.counters();
  const std::uint64_t operations_before = operations();
  expect_frames(camera, 20);
  const std::uint64_t heartbeats = operations() - operations_before - 40;
  const soft_efa::Counters after = device.counters();
  EXPECT_EQ(after.writes - before.writes, 20U);
  EXPECT_EQ(after.written_bytes - before.written_bytes, 20 * kFrameBytes);
  // A heartbeat in each lane may fall between the readings, at either end.
  EXPECT_NEAR(after.sends - before.sends, 20 + heartbeats, 4);
  EXPECT_EQ(after.reads, 0U);
  EXPECT_EQ(stream_status(camera.sender.status(), "cam").copied_bytes, 0U);
  EXPECT_EQ(stream_status(receiver.status(), "cam").copied_bytes, 0U);
}

TEST_P(EfaProvider, AConnectionPinsLittleButItsFrames) {
  Camera camera = start_camera(receiver, "cam", 100);
  expect_frames(camera, 1);
  // `framewire check` counts this much for each end. The provider's own sizes come to 440 MB.
  const std::uint64_t estimate =
      detail::adapter_buffer_bytes(must(detail::Url::parse(url())), true);
  EXPECT_EQ(estimate, 8U << 20);
  EXPECT_LT(device.counters().registered_bytes, 2 * estimate);
}

TEST_P(EfaProvider, TheDeviceStillRaisesAnEventForTheThousandthPayload) {
  Camera camera = start_camera(receiver, "mic", 100);
  expect_frames(camera, 1);
  if (libfabric_version() < (is_direct() ? FI_VERSION(2, 3) : FI_VERSION(2, 5))) {
    GTEST_SKIP() << "this release has no wait object";
  }
  expect_frames(camera, 900);
  const std::uint64_t before = device.counters().completion_events;
  expect_frames(camera, 100);
  EXPECT_GE(device.counters().completion_events - before, 20U);
}

TEST_P(EfaProvider, ACameraThatJoinsOrLeavesHoldsUpNoOther) {
  Camera on_air = start_camera(receiver, "cam1", 100'000);
  expect_frames(on_air, 1);
  // In another process, so that only this receiver's calls are held.
  const AdapterUnderTest adapter;
  std::unique_ptr<Process> joining;
  const auto goes_on_despite = [&](Call call, const auto& cause) {
    device.close_gate(call);
    cause();
    ASSERT_TRUE(device.wait_until_held(call, kPatience));
    for (int frame = 0; frame < 20; ++frame) {
      send_filled(on_air.stream, sent);
      const auto arrival =
          await<Arrival>(receiver, [](const Arrival& each) { return each.stream->name == "cam1"; });
      EXPECT_EQ(arrival.sequence, sent++);
    }
  };
  goes_on_despite(Call::create_queue_pair,
                  [&] { joining = start_peer(adapter, "send", receiver.listening_urls().at(0)); });

  // Every registration in turn, the provider's own too, until the newcomer's frames come.
  bool has_joined = false;
  device.close_gate(Call::register_memory);
  device.open_gate(Call::create_queue_pair);
  for (; !has_joined; device.let_through(Call::register_memory)) {
    while (!has_joined && !device.wait_until_held(Call::register_memory, 10ms)) {
      has_joined = receiver.status().streams.back().name == "video" &&
                   receiver.status().streams.back().delivered > 0;
    }
    if (!has_joined) goes_on_despite(Call::register_memory, [] {});
  }
  device.open_gate(Call::register_memory);
  goes_on_despite(Call::destroy_queue_pair, [&] { joining.reset(); });
  device.reset();
}

TEST_P(EfaProvider, ClosingReturnsWhileTheProviderDoesNot) {
  Camera camera = start_camera(receiver, "cam", 100'000);
  expect_frames(camera, 1);
  device.close_gate(Call::destroy_queue_pair);
  camera.sender.close();
  receiver.close();
  EXPECT_EQ(device.counters().queue_pairs, 4U);
  device.open_gate(Call::destroy_queue_pair);
  await_device([](const auto& now) { return now.queue_pairs == 0 && now.registered_bytes == 0; });
}

TEST_P(EfaProvider, ClosingReturnsThoughThePeerPostsNoReceive) {
  Camera camera = start_camera(receiver, "cam", 1000);
  expect_frames(camera, 1);
  const std::uint64_t answers = device.counters().not_ready_answers;
  device.set_faults({.has_no_receives = true});
  for (std::uint64_t sequence = 1; sequence < 9; ++sequence) send_filled(camera.stream, sequence);
  await_device([&](const auto& now) { return now.not_ready_answers > answers + 100; });
  EXPECT_EQ(camera.sender.close(), 8U);
  // Only from 2.3 can the provider be made to give up.
  if (libfabric_version() < FI_VERSION(2, 3)) device.reset();
  receiver.close();
  await_device([](const auto& now) { return now.queue_pairs == 0; });
}

TEST_P(EfaProvider, ABufferThatTheDeviceMayStillReadIsNotHandedOutAgain) {
  const Pool pool = must(Pool::create({.buffer_bytes = kFrameBytes, .depth = 1}));
  Camera camera = start_camera(receiver, "cam", kFrameBytes);
  const auto send_from_pool = [&] {
    Buffer buffer = must(pool.loan(kPatience));
    const std::byte* const memory = buffer.bytes().data();
    must(camera.stream.send(std::move(buffer)));
    return memory;
  };
  send_from_pool();
  must(camera.stream.flush(kPatience));
  device.set_faults({.delays_requests = true});
  const std::byte* const on_its_way = send_from_pool();
  camera.sender.close();
  EXPECT_NE(must(pool.loan()).bytes().data(), on_its_way);
  device.reset();
  receiver.close();
  await_device([](const auto& now) { return now.queue_pairs == 0; });
}

TEST_P(EfaProvider, UnlikeDevicesStillWriteToEachOther) {
  if (device.generation() != soft_efa::Generation::write || !can_write_by_device(GetParam())) {
    GTEST_SKIP() << "this needs a device whose immediates use up receives";
  }
  const std::string peer =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("conformance_peer");
  const Words unlike{"env", "SOFT_EFA_GENERATION=unsolicited", peer};
  {
    const Process sender(unlike + Words{"send", receiver.listening_urls().at(0), "", "", "", ""});
    for (std::uint64_t sequence = 0; sequence < 200; ++sequence) expect_payload(receiver, sequence);
    EXPECT_TRUE(contains(detail(), "device write, announced by a packet"));
  }
  Process other(unlike + Words{"receive", url(), "", "", "", ""});
  Sender sender = must(Sender::open(
      engine, {.to = {other.wait_for("listening at ")}, .connection = patient_connection()}));
  Stream stream = must(sender.add_stream({.name = "cam", .format = RawFormat{kFrameBytes}}));
  const std::uint64_t before = device.counters().written_bytes;
  for (std::uint64_t sequence = 0; sequence < 3; ++sequence) send_filled(stream, sequence);
  other.wait_for("got 2");
  EXPECT_GE(device.counters().written_bytes - before, 3 * kFrameBytes);
}

FRAMEWIRE_ON_SOFT_EFA(EfaProvider);

}  // namespace
}  // namespace framewire::test
