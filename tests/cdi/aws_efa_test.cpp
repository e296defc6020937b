// cdi_test of the AWS CDI SDK and framewire-cdi-test with --adapter EFA, on the software device.

#include "cdi/aws_command.hpp"
#include "cdi/ports.hpp"
#include "cdi_test/program.hpp"

namespace framewire::test::cdi_program {
namespace {

struct Exchange {
  std::string kind;
  bool we_send;

  friend std::ostream& operator<<(std::ostream& out, const Exchange& it) {
    return out << it.kind << (it.we_send ? "FromUs" : "ToUs");
  }
};

class AwsProgramOnEfa : public testing::TestWithParam<Exchange> {
 protected:
  void SetUp() override {
    const char* const path = std::getenv("CDI_TEST");
    if (path == nullptr) GTEST_SKIP() << "CDI_TEST does not name the AWS CDI SDK's cdi_test";
    (GetParam().we_send ? receiving_program_ : sending_program_) = aws_command(path);
  }

  /// With two loops a program outlasts its peer, and meets that one's successor.
  Program start(bool sends, int loops = 1) const {
    const std::string& kind = GetParam().kind;
    const std::string streams =
        kind == "RAW" ? "-S -psz 100001 -pat INC -pst FFFFFFFFFFFFFFF0 -S -psz 64 -pat SHL"
                      : kMixedStreams + " -S -id 4 -psz 5184000 -pat INC" + kVideo1080;
    return Program("--num_loops " + std::to_string(loops) + ' ' +
                       (sends ? sending("EFA", kind, port_) : receiving("EFA", kind, port_)) +
                       "--rate 2 --num_transactions 3 " + streams,
                   sends ? sending_program_ : receiving_program_);
  }

  void expect_passed(Program& program, int loops = 1) const {
    const int payloads = GetParam().kind == "RAW" ? 6 : 12;
    EXPECT_TRUE(program.passes(payloads));
    const std::string count = "transferred[" + std::to_string(payloads) + "]";
    EXPECT_EQ(program.output().find(count) != program.output().rfind(count), loops == 2);
  }

  void restart(bool sender_restarts) const {
    Program lasting = start(!sender_restarts, 2);
    for (int life = 0; life < 2; ++life) {
      Program passing = start(sender_restarts);
      expect_passed(passing);
    }
    expect_passed(lasting, 2);
  }

  const std::string port_ = std::to_string(offered_port());
  Words sending_program_{FRAMEWIRE_CDI_TEST};
  Words receiving_program_{FRAMEWIRE_CDI_TEST};
};

TEST_P(AwsProgramOnEfa, PassesBeforeAndAfterTheSenderRestarts) { restart(true); }
TEST_P(AwsProgramOnEfa, PassesBeforeAndAfterTheReceiverRestarts) { restart(false); }

INSTANTIATE_TEST_SUITE_P(, AwsProgramOnEfa,
                         testing::Values(Exchange{"RAW", true}, Exchange{"RAW", false},
                                         Exchange{"AVM", true}, Exchange{"AVM", false}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace framewire::test::cdi_program
