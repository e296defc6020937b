#include "e2e/fixture.hpp"

namespace framewire::test {
namespace {

class Keys : public Command {
 protected:
  std::string keygen(const std::string& name) {
    EXPECT_EQ(output_of(framewire({"keygen", directory / name})), "");
    return directory / name;
  }

  /// Carries checked frames across, and returns the sender's report.
  std::string carry_with(const Words& at_receiver, const Words& at_sender) {
    listen(Words{"--verify"} + at_receiver);
    const std::string report = directory / "report.json";
    send("pattern", split("--format 640x360p25 --fast --frames 5 --report " + report) + at_sender);
    EXPECT_EQ(Report(report)["video"].delivered, 5U);
    return read_file(report);
  }

  void expect_refusal(const Words& at_receiver, const Words& at_sender,
                      const std::string& receiver_says, const std::string& sender_says) {
    listen(at_receiver);
    Process sender(framewire(Words{"send", "pattern", url, "--format", "160x90p25"} + at_sender));
    EXPECT_NO_THROW(receiver->wait_for(receiver_says));
    EXPECT_NO_THROW(sender.wait_for(sender_says));
  }

  static void expect_wrong_call(const Words& arguments, const std::string& words) {
    Process process(framewire(arguments));
    EXPECT_EQ(process.wait(), 2);
    EXPECT_TRUE(contains(process.errors(), words));
  }
};

TEST_F(Keys, KeygenWritesAFreshPrivateFileAndReplacesNone) {
  using std::filesystem::perms;
  const std::string key = keygen("clé du studio");
  const std::string text = read_file(key);
  EXPECT_EQ(std::filesystem::status(key).permissions(), perms::owner_read | perms::owner_write);
  EXPECT_NE(read_file(keygen("other")), text);
  expect_wrong_call({"keygen", key}, "exists");
  EXPECT_EQ(read_file(key), text);
}

TEST_F(Keys, AKeyEncryptsAndShowsInNoOutput) {
  const std::string key = keygen("key");
  const std::string report = carry_with({"--key-file", key}, {"--key-file", key});
  EXPECT_TRUE(contains(report, "encrypted with AES-128-GCM"));
  const std::string digits = split(read_file(key)).at(1).substr(0, 16);
  EXPECT_FALSE(contains(report + sender_said + receiver->errors(), digits));
}

TEST_F(Keys, AKeyFileThatWentThroughWindowsIsTheSameKey) {
  const std::string key = keygen("key");
  const Words words = split(read_file(key));
  write_file(directory / "copy", "\xEF\xBB\xBF# Studio 1\r\n" + words[0] + " " + words[1] + "\r\n");
  EXPECT_TRUE(
      contains(carry_with({"--key-file", key}, {"--key-file", directory / "copy"}), "encrypted"));
}

TEST_F(Keys, PayloadsGoInTheClearOnlyIfBothEndsAsk) {
  const Words keyed{"--key-file", keygen("key")};
  const Words clear = keyed + Words{"--authenticate-only"};
  EXPECT_FALSE(contains(carry_with(clear, clear), "encrypted"));
  EXPECT_TRUE(contains(carry_with(keyed, clear), "encrypted"));
  EXPECT_TRUE(contains(carry_with(clear, keyed), "encrypted"));
}

TEST_F(Keys, EitherEndCanAskForChecksums) {
  EXPECT_TRUE(contains(carry_with({"--checksum"}, {}), "with checksums"));
  EXPECT_TRUE(contains(carry_with({}, {"--checksum"}), "with checksums"));
}

TEST_F(Keys, BothEndsSayThatTheirKeysDiffer) {
  expect_refusal({"--key-file", keygen("one")}, {"--key-file", keygen("two")}, "different keys",
                 "different keys");
}

TEST_F(Keys, BothEndsSayWhichLacksAKey) {
  expect_refusal({"--key-file", keygen("key")}, {}, "the peer has none", "this end has none");
}

TEST_F(Keys, OnlyAllowedAddressesGetIn) {
  carry_with({"--allow", "127.0.0.9,127.0.0.0/30", "--allow", "::1"}, {});
  listen({"--allow", "127.0.0.9"});
  Process doctor(framewire({"doctor", url, "--timeout", "60"}));
  EXPECT_EQ(doctor.wait(), 1);
  EXPECT_NO_THROW(receiver->wait_for("not on the allow-list"));
}

TEST_F(Keys, DoctorPassesWithTheKeyAndFailsWithout) {
  const std::string key = keygen("key");
  listen({"--key-file", key});
  EXPECT_TRUE(contains(output_of(framewire({"doctor", url, "--key-file", key, "--timeout", "60"})),
                       "probe packets: passed"));
  Process doctor(framewire({"doctor", url, "--timeout", "60"}));
  EXPECT_EQ(doctor.wait(), 1);
  EXPECT_TRUE(contains(doctor.output(), "this end has none"));
}

// An unset shell variable must not leave a port open to all.
TEST_F(Keys, AnEmptyValueIsRefusedRatherThanTakenForNoProtection) {
  expect_wrong_call({"recv", url, "--key-file", ""}, "cannot read key file");
  expect_wrong_call({"recv", url, "--allow", ""}, "neither an address nor a network");
  expect_wrong_call({"recv", url, "--allow", ","}, "neither an address nor a network");
}

TEST_F(Keys, WrongFilesAndOptionsAreWrongCalls) {
  write_file(directory / "notes", "hello\n");
  expect_wrong_call({"recv", url, "--key-file", directory / "notes"}, "framewire keygen");
  expect_wrong_call({"doctor", "--key-file", directory / "absent"}, "No such file");
  expect_wrong_call({"recv", url, "--authenticate-only"}, "--key-file");
}

TEST_F(Keys, AnAwsCdiUrlRefusesProtectionThatItCannotGive) {
  for (const Words& option :
       {Words{"--key-file", keygen("key")}, Words{"--checksum"}, Words{"--allow", "::1"}}) {
    expect_wrong_call(Words{"recv", "cdi://127.0.0.1:0?provider=udp"} + option, "takes no key");
  }
}

TEST_F(Keys, NoOutputReplacesTheKeyFile) {
  const std::string key = keygen("key");
  const std::string text = read_file(key);
  expect_wrong_call({"recv", url, "--key-file", key, "--report", key}, "two purposes");
  expect_wrong_call({"send", "bars", "127.0.0.1:0?role=listen", "--key-file", key, "--report", key},
                    "two purposes");
  EXPECT_EQ(read_file(key), text);
}

}  // namespace
}  // namespace framewire::test
