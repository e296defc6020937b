// The same flags at both ends, one of which is cdi_test of the AWS CDI SDK.

#include <arpa/inet.h>
#include <netdb.h>

#include "cdi_test/program.hpp"

namespace framewire::test::cdi_program {
namespace {

/// Returns the port that it got, or 0.
int try_loopback_port(int type, int port) {
  const int descriptor = socket(AF_INET, type, 0);
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t length = sizeof address;
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  const bool is_bound =
      bind(descriptor, name, length) == 0 && getsockname(descriptor, name, &length) == 0;
  close(descriptor);
  return is_bound ? ntohs(address.sin_port) : 0;
}

/// Its receiver takes no port 0, and also listens at the five TCP ports above its own.
std::string free_run_of_ports() {
  for (int attempt = 0; attempt < 100; ++attempt) {
    const int port = try_loopback_port(SOCK_DGRAM, 0);
    int above = 1;
    while (above <= 5 && try_loopback_port(SOCK_STREAM, port + above) != 0) ++above;
    if (above > 5) return std::to_string(port);
  }
  throw std::runtime_error("no run of free ports");
}

class AwsProgram : public testing::TestWithParam<std::tuple<std::string, std::string, int>> {
 protected:
  void SetUp() override {
    const char* const path = std::getenv("CDI_TEST");
    if (path == nullptr) GTEST_SKIP() << "CDI_TEST does not name the AWS CDI SDK's cdi_test";
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    const hostent* const host = gethostbyname(name.data());
    if (host == nullptr || host->h_addr_list[0][0] != 127) {
      GTEST_SKIP() << "the SDK listens at the host name's address, which is not loopback here";
    }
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
  const std::string port = free_run_of_ports();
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
