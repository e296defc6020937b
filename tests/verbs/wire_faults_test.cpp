// Whole senders and receivers, across a wire that loses packets or is cut.

#include "support/process.hpp"
#include "support/streaming.hpp"
#include "verbs/wire.hpp"

namespace framewire::detail::verbs {
namespace {

using test::contains;
using test::must;

constexpr std::size_t kFrameBytes = 1 << 20;

NetworkChange lose(std::string_view share) {
  return {fmt::format("for i in 0 1; do tc qdisc add dev veth$i root netem loss {}; done", share),
          "for i in 0 1; do tc qdisc del dev veth$i root; done"};
}

/// These find their devices by address, and retry as they would by default.
class VerbsWireFaults : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    SKIP_OUTSIDE_GUEST();
    const ConnectionOptions patient = test::patient_connection();
    receiver = must(Receiver::open(must(Engine::create()),
                                   {.from = {"verbs://192.0.2.2:0"}, .connection = patient}));
    const std::string url = receiver->listening_urls().at(0) + "?bind=192.0.2.1" + GetParam();
    sender = must(Sender::open(must(Engine::create()), {.to = {url}, .connection = patient}));
    stream = must(sender->add_stream({.name = "frames", .format = RawFormat{kFrameBytes}}));
    must(sender->wait_connected(kPatience));
  }

  void send(int count) {
    for (; count > 0; --count) test::send_filled(*stream, sent_++);
  }

  /// Takes frames until `count` in all have come, each whole and in its place.
  void receive_up_to(std::uint64_t count) {
    while (received_ < count) test::expect_payload(*receiver, received_++);
  }

  std::string reason_for_disconnection() {
    const auto is_loss = [](const ConnectionEvent& event) {
      return event.state == ConnectionState::disconnected;
    };
    return test::await<ConnectionEvent>(*sender, is_loss).reason;
  }

  std::optional<Receiver> receiver;
  std::optional<Sender> sender;
  std::optional<Stream> stream;

 private:
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
};

TEST_P(VerbsWireFaults, OnePercentLossTearsNoFrame) {
  const NetworkChange loss = lose("1%");
  send(8);
  receive_up_to(8);
  const std::string counts = test::output_of({"tc", "-s", "qdisc", "show", "dev", "veth0"});
  EXPECT_TRUE(contains(counts, "(dropped "));
  EXPECT_FALSE(contains(counts, "(dropped 0,")) << "the frames did not cross the wire";
}

TEST_P(VerbsWireFaults, ACutWireIsReportedAndNothingIsLostOnceItIsMended) {
  send(4);
  receive_up_to(1);
  {
    const NetworkChange cut = lose("100%");
    send(4);
    EXPECT_TRUE(contains(reason_for_disconnection(), "192.0.2.2 does not answer rxe0 port 1"));
  }
  receive_up_to(8);
  must(stream->flush(kPatience));
  EXPECT_EQ(sender->status().streams.at(0).delivered, 8U);
  EXPECT_GE(sender->status().peers.at(0).reconnects, 1U);
}

std::string way_name(const testing::TestParamInfo<const char*>& info) {
  return *info.param == '\0' ? "Direct" : "Cm";
}

INSTANTIATE_TEST_SUITE_P(Verbs, VerbsWireFaults, testing::Values("", "&cm=1"), way_name);

}  // namespace
}  // namespace framewire::detail::verbs
