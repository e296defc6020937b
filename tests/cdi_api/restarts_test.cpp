// What a CDI program sees of senders that are restarted, hang, wake up or share a name.

#include <future>

#include "cdi_api/rig.hpp"
#include "framewire/framewire.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

/// A sender of two streams, whose payloads carry its mark. It hangs while its I/O thread is held.
class Microphone {
 public:
  Microphone(int port, const std::string& name, char mark)
      : mark_(mark),
        sender_(must(
            Sender::open(must(Engine::create()),
                         {.to = {"tcp://127.0.0.1:" + std::to_string(port)},
                          .connection = {.name = name, .silence_timeout = kCdiPatience},
                          .completion_events = true,
                          .on_event = [this](const SenderEvent& event) { on_event(event); }}))) {
    for (const char* stream : {"left", "right"}) {
      streams_.push_back(must(sender_.add_stream({.name = stream, .format = AudioFormat{}})));
    }
  }
  ~Microphone() { wake(); }

  void send(std::size_t stream) {
    Buffer buffer = must(streams_[stream].loan(kCdiPatience));
    ASSERT_TRUE(buffer.resize(6));
    std::ranges::fill(buffer.bytes(), static_cast<std::byte>(mark_));
    must(streams_[stream].send(std::move(buffer), {.timeout = kCdiPatience}));
    ++sent_;
  }

  /// Sends one more payload, and hangs at its completion.
  void hang() {
    must(sender_.flush(kCdiPatience));
    hangs_at_ = sent_ + 1;
    send(0);
    hung_.get_future().wait();
  }

  void wake() {
    if (!std::exchange(is_awake_, true)) woken_.set_value();
  }

 private:
  void on_event(const SenderEvent& event) {
    if (!std::holds_alternative<Completion>(event) || ++completed_ != hangs_at_) return;
    hung_.set_value();
    woken_.get_future().wait();
  }

  char mark_;
  int sent_ = 0;
  int completed_ = 0;
  std::atomic<int> hangs_at_ = 0;
  bool is_awake_ = false;
  std::promise<void> hung_;
  std::promise<void> woken_;
  Sender sender_;
  std::vector<Stream> streams_;
};

class CdiRestarts : public CdiRig {
 protected:
  static constexpr auto kUp = kCdiConnectionStatusConnected;
  static constexpr auto kDown = kCdiConnectionStatusDisconnected;

  void SetUp() override {
    CdiRig::SetUp();
    listen(rx, kProtocolTypeAvm, rx_config(rx));
  }

  void expect_changes(std::initializer_list<CdiConnectionStatus> changes) {
    for (const CdiConnectionStatus change : changes) EXPECT_EQ(rx.changes.next(), change);
  }

  /// The mark and the identifier of a payload of each stream, as in "a0 a1".
  std::string hear(Microphone& microphone) {
    std::string heard;
    for (const std::size_t stream : {0U, 1U}) {
      microphone.send(stream);
      const Received received = rx.received.next();
      heard += (heard.empty() ? "" : " ") + received.bytes.substr(0, 1) +
               std::to_string(received.data.avm_extra_data.stream_identifier);
    }
    return heard;
  }
};

TEST_F(CdiRestarts, ASourceKeepsItsIdentifiersWhicheverReturnsFirst) {
  {
    Microphone stage(rx.port, "stage", 'a');
    EXPECT_EQ(hear(stage), "a0 a1");
    Microphone hall(rx.port, "hall", 'b');
    EXPECT_EQ(hear(hall), "b2 b3");
  }
  expect_changes({kUp, kUp, kDown, kDown});
  Microphone hall(rx.port, "hall", 'c');
  EXPECT_EQ(hear(hall), "c2 c3");
  Microphone stranger(rx.port, "stranger", 'd');
  EXPECT_EQ(hear(stranger), "d0 d1");
}

TEST_F(CdiRestarts, LiveSendersOfOneNameGetIdentifiersOfTheirOwn) {
  Microphone first(rx.port, "stage", 'a');
  EXPECT_EQ(hear(first), "a0 a1");
  Microphone namesake(rx.port, "stage", 'b');
  EXPECT_EQ(hear(namesake), "b2 b3");
  EXPECT_EQ(hear(first), "a0 a1");
}

TEST_F(CdiRestarts, AHungSenderGivesWayToItsSuccessorAndReturnsAfterIt) {
  Microphone first(rx.port, "stage", 'a');
  EXPECT_EQ(hear(first), "a0 a1");
  first.hang();
  rx.received.next();
  {
    Microphone stand_in(rx.port, "stage", 'b');
    EXPECT_EQ(hear(stand_in), "b0 b1");
    expect_changes({kUp, kDown, kUp});
    first.wake();
    EXPECT_EQ(hear(first), "a2 a3");
    expect_changes({kUp});
  }
  expect_changes({kDown});
  EXPECT_EQ(hear(first), "a0 a1");
  expect_changes({kDown, kUp});
}

}  // namespace
}  // namespace framewire::test
