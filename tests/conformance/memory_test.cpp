// Scatter-gather lists, whose memory is whose, and promise 6.

#include <future>

#include "conformance/conformance.hpp"

namespace framewire::test {
namespace {

/// Memory of the application's, and a future that is ready once nothing refers to it.
struct WatchedMemory {
  explicit WatchedMemory(std::uint64_t size) {
    auto promise = std::make_shared<std::promise<void>>();
    freed = promise->get_future();
    const std::shared_ptr<std::byte> owner(new std::byte[size], [promise](const std::byte* data) {
      delete[] data;
      promise->set_value();
    });
    memory = {{owner.get(), size}, owner};
  }

  [[nodiscard]] bool is_freed(Duration timeout) const {
    return freed.wait_for(timeout) == std::future_status::ready;
  }

  UserMemory memory;
  std::future<void> freed;
};

std::vector<Segment> cut(Segment bytes, std::size_t piece_bytes) {
  std::vector<Segment> segments;
  for (std::size_t done = 0; done < bytes.size(); done += piece_bytes) {
    segments.push_back(bytes.subspan(done, std::min(piece_bytes, bytes.size() - done)));
  }
  return segments;
}

TEST_P(Conformance, APoolsBufferCrossesWithoutACopyOrWithOneThatIsCounted) {
  auto [receiver, sender] = connect();
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  for (std::uint64_t sequence = 0; sequence < 12; ++sequence) {
    send_filled(stream, sequence);
    expect_payload(receiver, sequence);
  }
  const std::uint64_t most_bytes = GetParam().zero_copy ? 0 : 12 * 576000;
  EXPECT_LE(stream_status(sender.status(), "cam").copied_bytes, most_bytes);
  EXPECT_LE(receiver.status().streams.at(0).copied_bytes, most_bytes);
}

TEST_P(Conformance, ScatteredMemoryIsSentAsOnePayloadAndThenLetGo) {
  auto [receiver, sender] = connect();
  for (const auto mode : modes({TransferMode::placed, TransferMode::packets})) {
    Stream stream =
        must(sender.add_stream({.name = "cam", .format = frame_format(), .mode = mode}));
    std::uint64_t sequence = 0;
    for (const std::size_t piece_bytes : {576000U, 200001U, 1600U, 97U}) {
      WatchedMemory watched(576000);
      fill(watched.memory.bytes, sequence);
      auto segments = cut(watched.memory.bytes, piece_bytes);
      segments.insert(segments.begin() + 1, Segment{});
      must(stream.send(segments, std::move(watched.memory.owner)));
      expect_payload(receiver, sequence++);
      must(stream.flush(kPatience));
      EXPECT_TRUE(watched.is_freed({}));
    }
  }
}

TEST_P(Conformance, RegisteredMemoryIsSentFromWhereItLies) {
  auto [receiver, sender] = connect();
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  WatchedMemory watched(576000);
  fill(watched.memory.bytes, 0);
  const auto planes = cut(watched.memory.bytes, 192000);
  MemoryRegistration registration = must(sender.register_memory(std::move(watched.memory)));
  must(stream.send(planes, nullptr));
  expect_payload(receiver, 0);
  must(stream.flush(kPatience));

  const bool in_place = GetParam().zero_copy && GetParam().zero_copy_user_memory;
  if (in_place) {
    EXPECT_EQ(stream_status(sender.status(), "cam").copied_bytes, 0U);
  }
  EXPECT_FALSE(watched.is_freed({}));
  registration.reset();
  EXPECT_TRUE(watched.is_freed(kPatience));
}

TEST_P(Conformance, PayloadsLandInTheApplicationsOwnMemory) {
  std::optional<WatchedMemory> watched;
  const auto allocate = [&](std::uint64_t bytes) -> Result<UserMemory> {
    return std::move(watched.emplace(bytes).memory);
  };
  auto [receiver, sender] =
      connect({.intake = {.depth = 2, .alignment_bytes = 8192, .allocate = allocate}});
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  Arrival arrival;
  for (std::uint64_t sequence = 0; sequence < 4; ++sequence) {
    send_filled(stream, sequence);
    arrival = expect_payload(receiver, sequence);
    const Segment bytes = arrival.payload.bytes();
    EXPECT_GE(bytes.data(), watched->memory.bytes.data());
    EXPECT_LE(&bytes.back(), &watched->memory.bytes.back());
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(bytes.data()) % 8192, 0U);
  }
  sender.close();
  receiver.close();
  EXPECT_FALSE(watched->is_freed({}));
  arrival = {};
  EXPECT_TRUE(watched->is_freed({}));
}

TEST_P(Conformance, PacketsAreDeliveredAsAListWithoutACopy) {
  FRAMEWIRE_NEEDS(modes);
  auto [receiver, sender] = connect({.intake = {.depth = 3, .delivery = Delivery::list}});
  Stream stream = must(
      sender.add_stream({.name = "cam", .format = frame_format(), .mode = TransferMode::packets}));
  std::vector<Arrival> held;
  for (std::uint64_t sequence = 0; sequence < 8; ++sequence) {
    if (held.size() == 3) held.erase(held.begin() + 1);
    send_filled(stream, sequence);
    held.push_back(expect_payload(receiver, sequence));
    EXPECT_GT(held.back().payload.segments().size(), 1U);
  }
  EXPECT_EQ(stream_status(receiver.status(), "cam").copied_bytes, 0U);
  sender.close();
  receiver.close();

  std::vector<std::byte> gathered(1000);
  EXPECT_EQ(held.front().payload.copy_to(gathered, 575500), 500U);
  EXPECT_TRUE(matches(std::span(gathered).first(500), 0, 575500));
  for (const Arrival& arrival : held) EXPECT_TRUE(matches(arrival.payload, arrival.sequence));
}

TEST_P(Conformance, AReceivedPayloadCanBeSentOnAsItIs) {
  auto [relay_in, source] = connect({.intake = {.depth = 2}});
  auto [sink, relay_out] = connect();
  Stream first = must(source.add_stream({.name = "cam", .format = frame_format()}));
  Stream second = must(relay_out.add_stream({.name = "cam", .format = frame_format()}));
  for (std::uint64_t sequence = 0; sequence < 5; ++sequence) {
    send_filled(first, sequence);
    must(second.send(await<Arrival>(relay_in).payload));
    expect_payload(sink, sequence);
  }
}

TEST_P(Conformance, AHeldPayloadNeverChangesWhateverItsSenderDoesNext) {
  const Pool pool = must(Pool::create({.buffer_bytes = 576000, .depth = 2, .shareable = true}));
  const auto send_from_pool = [&](Stream& stream, std::uint64_t sequence) {
    Buffer buffer = must(pool.loan(kPatience));
    fill(buffer.bytes(), sequence);
    must(stream.send(std::move(buffer)));
  };
  auto [receiver, sender] = connect();
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  send_from_pool(stream, 0);
  const Arrival held = expect_payload(receiver, 0);
  for (std::uint64_t sequence = 1; sequence < 12; ++sequence) {
    send_from_pool(stream, sequence);
    expect_payload(receiver, sequence);
  }
  sender.close();

  const Buffer first = must(pool.loan());
  const Buffer second = must(pool.loan());
  fill(first.bytes(), 77);
  fill(second.bytes(), 78);
  EXPECT_TRUE(matches(held.payload, 0));
}

TEST_P(Conformance, ABufferThatWasCutOffOnItsWayIsNotReadAfterItsReuse) {
  expect_trouble();
  const auto peer = start_peer("receive", GetParam().listen_url());
  const Pool pool = must(Pool::create({.buffer_bytes = 576000, .depth = 1, .shareable = true}));
  const std::string url = peer->wait_for("listening at ");
  {
    Sender sender = open_sender(url);
    Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
    send_filled(stream, 0);
    peer->wait_for("got 0");
    must(stream.flush(kPatience));

    // The peer has a grant out, but cannot read: the bytes wait in the kernel, or in the pool.
    peer->stop();
    Buffer buffer = must(pool.loan());
    fill(buffer.bytes(), 1);
    must(stream.send(std::move(buffer)));
    sender.close();
    EXPECT_EQ(stream_status(sender.status(), "cam").queued, 0U);
  }
  fill(must(pool.loan()).bytes(), 99);
  peer->signal(SIGCONT);

  // It exits at a damaged payload, so it still serves only if it has seen none.
  Sender sender = open_sender(url);
  Stream stream = must(sender.add_stream({.name = "cam", .format = RawFormat{10}}));
  for (std::uint64_t sequence = 0; sequence < 3; ++sequence) send_filled(stream, sequence);
  peer->wait_for("got 2");
}

}  // namespace
}  // namespace framewire::test
