// The same flags at both ends, one of which is cdi_test of the AWS CDI SDK's main branch.

#include "cdi/ports.hpp"
#include "cdi_test/program.hpp"

namespace framewire::test::cdi_program {
namespace {

class AwsProgram : public testing::TestWithParam<std::tuple<std::string, std::string, int>> {
 protected:
  void SetUp() override {
    const char* const path = std::getenv("CDI_TEST");
    if (path == nullptr) GTEST_SKIP() << "CDI_TEST does not name the AWS CDI SDK's cdi_test";
    if (!host_name_is_loopback()) GTEST_SKIP() << "the SDK would listen beyond loopback";
    theirs_ = {"env", "FI_SOCKETS_PE_WAITTIME=0", "stdbuf", "-oL", path};
  }

  const std::string adapter_ = "SOCKET_LIBFABRIC";
  const std::string kind_ = std::get<0>(GetParam());
  // Slow, since its receiver has only seven buffers, and fails when a busy machine lets them fill.
  const std::string flags_ =
      "--rate 1700/1001 --num_transactions 3 --buffer_type LINEAR " + std::get<1>(GetParam());
  const int payloads_ = 3 * std::get<2>(GetParam());
  Words theirs_;
};

TEST_P(AwsProgram, PassesItsChecksAsOurReceiver) {
  const std::string port = std::to_string(offered_port());
  Program receiver(receiving(adapter_, kind_, port) + flags_, theirs_);
  Program sender(sending(adapter_, kind_, port) + flags_);
  EXPECT_TRUE(receiver.passes(payloads_));
  EXPECT_TRUE(sender.passes(payloads_));
}

TEST_P(AwsProgram, PassesOurChecksAsOurSender) {
  Program receiver(receiving(adapter_, kind_) + flags_);
  Program sender(sending(adapter_, kind_, receiver.port()) + flags_, theirs_);
  EXPECT_TRUE(receiver.passes(payloads_));
  EXPECT_TRUE(sender.passes(payloads_));
}

INSTANTIATE_TEST_SUITE_P(
    Each, AwsProgram,
    testing::Values(
        std::tuple("RAW", "-S -psz 100001 -pat INC -pst FFFFFFFFFFFFFFF0 -S -psz 64 -pat SHL", 2),
        std::tuple("AVM", kMixedStreams + " -S -id 4 -psz 5184000 -pat INC" + kVideo1080, 4)),
    [](const auto& scenario) { return std::get<0>(scenario.param); });

}  // namespace
}  // namespace framewire::test::cdi_program
