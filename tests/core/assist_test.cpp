// Work that the caller of send() does in place of a sleeping I/O thread.

#include "io/assist.hpp"

#include <future>
#include <thread>

#include "support/streaming.hpp"

namespace framewire::test {
namespace {

using detail::Assist;
using detail::Loop;

/// Counts where its work is done.
class Chore final : public detail::Worker {
 public:
  using Worker::Worker;

  Instant step(Instant /*now*/) override {
    ++steps;
    steps.notify_all();
    return detail::kNever;
  }
  Instant assist(Instant /*now*/) override {
    ++assists;
    return declines ? detail::kAtOnce : detail::kNever;
  }

  std::atomic<int> steps = 0;
  int assists = 0;
  bool declines = false;
};

class RunningLoop {
 public:
  explicit RunningLoop(Loop::Manner manner) : thread_([this, manner] { loop->run(manner); }) {
    loop->call([&] { chore.emplace(*loop); });
    chore->steps.wait(0);
  }
  ~RunningLoop() {
    loop->call([&] { chore.reset(); });
    loop->stop();
    thread_.join();
  }

  /// Returns once the work is done, and says whether this thread had a try at it.
  bool give_work() {
    const int steps = chore->steps;
    const int assists = chore->assists;
    {
      const Assist assist(*loop);
      chore->wake();
    }
    const bool assisted = chore->assists != assists;
    if (!assisted || chore->declines) chore->steps.wait(steps);
    return assisted;
  }

  /// Nothing tells when the loop has gone to sleep.
  bool give_work_until_assisted(int most_tries) {
    for (int tries = 0; tries < most_tries; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      if (give_work()) return true;
    }
    return false;
  }

  std::shared_ptr<Loop> loop = must(Loop::create());
  std::optional<Chore> chore;

 private:
  std::thread thread_;
};

TEST(Assist, DoesASleepingLoopsWorkAndLeavesItWhatTheWorkerDeclines) {
  RunningLoop running(Loop::Manner::taking_help);
  EXPECT_TRUE(running.give_work_until_assisted(60000));
  running.chore->declines = true;
  EXPECT_TRUE(running.give_work_until_assisted(60000));
}

TEST(Assist, NeverHoldsUpALoopThatIsSetApart) {
  RunningLoop running(Loop::Manner::alone);
  EXPECT_FALSE(running.give_work_until_assisted(50));
}

TEST(Assist, NeitherJoinsNorWaitsForALoopThatIsAtWork) {
  RunningLoop running(Loop::Manner::taking_help);
  std::promise<void> busy;
  std::promise<void> may_go_on;
  std::thread caller([&] {
    running.loop->call([&] {
      busy.set_value();
      may_go_on.get_future().wait();
    });
  });
  busy.get_future().wait();
  const int steps = running.chore->steps;
  {
    const Assist assist(*running.loop);
    running.chore->wake();
  }
  EXPECT_EQ(running.chore->assists, 0);
  may_go_on.set_value();
  caller.join();
  running.chore->steps.wait(steps);
}

/// Has no receiver, and so drops each payload in the step that takes it.
struct DroppingStream {
  Sender sender = must(
      Sender::open(must(Engine::create()), {.to = {"shm://nobody-" + std::to_string(::getpid())}}));
  Stream stream = must(sender.add_stream(
      {.name = "raw", .format = RawFormat{8}, .slow_receiver = SlowReceiver::drop}));
};

TEST(Assist, ARelayedPayloadsOwnerIsNotDroppedWithinItsSend) {
  std::promise<std::thread::id> dropped_on;
  std::vector<std::byte> memory;
  const auto allocate = [&](std::uint64_t bytes) -> Result<UserMemory> {
    memory.resize(bytes);
    return UserMemory{memory, MemoryOwner(memory.data(), [&](const void* /*bytes*/) {
                        dropped_on.set_value(std::this_thread::get_id());
                      })};
  };
  DroppingStream relay;
  Payload payload;
  {
    Receiver receiver =
        must(Receiver::open(must(Engine::create()), {.from = {"tcp://127.0.0.1:0"},
                                                     .connection = patient_connection(),
                                                     .intake = {.allocate = allocate}}));
    Sender sender =
        must(Sender::open(must(Engine::create()), {.to = {receiver.listening_urls().at(0)},
                                                   .connection = patient_connection()}));
    Stream stream = must(sender.add_stream({.name = "raw", .format = RawFormat{8}}));
    send_filled(stream, 0);
    payload = expect_payload(receiver, 0).payload;
  }
  must(relay.stream.send(std::move(payload)));
  EXPECT_NE(dropped_on.get_future().get(), std::this_thread::get_id());
}

TEST(Assist, AnOwnerIsNotDroppedWithinASuccessfulSend) {
  auto [sender, stream] = DroppingStream();
  const std::array<std::byte, 8> bytes{};
  const std::array segments{Segment(bytes)};
  for (int count = 0; count < 50; ++count) {
    std::promise<std::thread::id> dropped_on;
    MemoryOwner owner(
        &bytes, [&](const void* /*bytes*/) { dropped_on.set_value(std::this_thread::get_id()); });
    must(stream.send(segments, std::move(owner)));
    EXPECT_NE(dropped_on.get_future().get(), std::this_thread::get_id());
    must(stream.flush(kPatience));
  }
}

}  // namespace
}  // namespace framewire::test
