// provider=efa on a model of the device, which reorders all traffic and aborts on a broken rule.

#include "cdi/ends.hpp"
#include "fabric/checker/checker.hpp"

namespace framewire::test {
namespace {

class CdiOnEfa : public testing::Test {
 protected:
  void SetUp() override { must(sender_.wait_connected(kPatience)); }
  void TearDown() override { checker::set_faults({}); }

  std::uint64_t copied_bytes() {
    must(sender_.flush(kPatience));
    return sender_.status().streams.at(0).copied_bytes;
  }

  LibraryPaths model_{.libfabric = FRAMEWIRE_CHECKER_PATH};
  Receiver receiver_ = open_cdi_receiver(cdi_url("efa"), {}, model_);
  Sender sender_ = open_cdi_sender(receiver_.listening_urls().at(0), model_);
  Stream stream_ = add_raw_stream(sender_, 200'000);
};

TEST_F(CdiOnEfa, ReorderedPacketsMakeWholePayloadsInOrderWithoutACopyAtTheSender) {
  const auto payload = [](std::uint64_t index) { return cdi_pattern(1 + index * 4999, index); };
  for (std::uint64_t index = 0; index < 40; ++index) send_bytes(stream_, payload(index));
  for (std::uint64_t index = 0; index < 40; ++index) {
    ASSERT_TRUE(holds(next_of<Arrival>(receiver_), payload(index))) << index;
  }
  EXPECT_EQ(copied_bytes(), 0U);
}

TEST_F(CdiOnEfa, TheApplicationsMemoryIsCopiedUnlessItIsRegistered) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(cdi_pattern(50'000, 0));
  const std::array<Segment, 2> halves{Segment(*bytes).first(25'000), Segment(*bytes).last(25'000)};
  must(stream_.send(halves, nullptr));
  EXPECT_TRUE(holds(next_of<Arrival>(receiver_), *bytes));
  EXPECT_EQ(copied_bytes(), 50'000U);

  const MemoryRegistration registration = must(sender_.register_memory({*bytes, bytes}));
  must(stream_.send(halves, nullptr));
  EXPECT_TRUE(holds(next_of<Arrival>(receiver_), *bytes));
  EXPECT_EQ(copied_bytes(), 50'000U);
}

TEST_F(CdiOnEfa, ADeviceErrorEndsTheConnectionAndThePayloadGoesOnTheNext) {
  checker::set_faults({.operation_error = 13});
  send_bytes(stream_, cdi_pattern(100, 0));
  EXPECT_TRUE(
      contains(await_state(sender_, ConnectionState::disconnected).reason, "peer has gone"));
  checker::set_faults({});
  EXPECT_TRUE(holds(next_of<Arrival>(receiver_), cdi_pattern(100, 0)));
}

}  // namespace
}  // namespace framewire::test
