// The real command, in two processes, with a device each.

#include "support/process.hpp"
#include "support/results.hpp"
#include "verbs/wire.hpp"

namespace framewire::detail::verbs {
namespace {

using test::contains;
using test::Process;
using test::Words;
using test::operator+;

Words command(const Words& arguments) { return Words{FRAMEWIRE_COMMAND} + arguments; }

class VerbsCommand : public testing::Test {
 protected:
  std::unique_ptr<Process> receive(const Words& arguments) {
    auto receiver =
        std::make_unique<Process>(command(Words{"recv", url_on(Side::far) + way} + arguments));
    port_ = test::must(Url::parse(receiver->wait_for("listening at "))).port;
    return receiver;
  }

  [[nodiscard]] std::string url() const { return url_on(Side::near, port_) + way; }

  void send(const std::string& source, const Words& arguments) const {
    test::output_of(command(Words{"send", source, url(), "--fast"} + arguments));
  }

  std::string way;  ///< The URL option that chooses how to connect.
  test::TemporaryDirectory directory;

 private:
  std::uint16_t port_ = 0;
};

TEST_F(VerbsCommand, CarriesAClipBitForBit) {
  const auto receiver = receive({directory / "out.raw", "--report", directory / "report.json"});
  send(FRAMEWIRE_CLIP ".mkv", {"--pixel-format", "yuv422p10le"});
  ASSERT_EQ(receiver->wait(), 0) << receiver->errors();
  const std::string expected = test::read_file(FRAMEWIRE_CLIP ".raw");
  ASSERT_FALSE(expected.empty());
  EXPECT_TRUE(test::read_file(directory / "out.raw") == expected);
  EXPECT_TRUE(contains(test::read_file(directory / "report.json"), "\"verbs\""));
}

TEST_F(VerbsCommand, Carries2160pFramesByBothWaysWithEveryByteChecked) {
  for (const char* option : {"", "&cm=1"}) {
    way = option;
    const auto receiver = receive({"--verify"});
    send("pattern", {"--format", "2160p60", "--frames", "2"});
    EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
    EXPECT_TRUE(contains(receiver->errors(), " 2 delivered"));
  }
}

TEST_F(VerbsCommand, TheDoctorListsTheDevicesAndReachesAReceiver) {
  const auto receiver = receive({});
  const std::string said = test::output_of(command({"doctor", url(), "--timeout", "60"}));
  EXPECT_TRUE(contains(said, "verbs: usable"));
  EXPECT_TRUE(contains(said, open_port_on(Side::far).local.entry.describe()));
  EXPECT_TRUE(contains(said, "RDMA write"));
}

}  // namespace
}  // namespace framewire::detail::verbs
