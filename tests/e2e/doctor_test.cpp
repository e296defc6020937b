#include "e2e/fixture.hpp"

namespace framewire::test {
namespace {

using Doctor = Command;

TEST_F(Doctor, ListsEachAdapterAndTheHostsSettings) {
  Process doctor(framewire({"doctor"}));
  EXPECT_EQ(doctor.wait(), 0);
  EXPECT_EQ(doctor.errors(), "");
  for (const char* words : {"\n  tcp: usable\n", "\n  locked-memory limit: ",
                            "\n  transparent huge pages: ", "\n  clock source: "}) {
    EXPECT_TRUE(contains(doctor.output(), words));
  }
}

TEST_F(Doctor, PassesEveryStageWhileAStreamGoesOnUndisturbed) {
  const std::string recording = directory / "out.raw";
  const std::string report = directory / "report.json";
  listen({recording, "--verify", "--report", report});
  Process sender(framewire({"send", "pattern", url, "--format", "160x90p25"}));
  wait_for_bytes(recording, 1);

  const std::string said = output_of(framewire({"doctor", url, "--timeout", "60"}));
  for (const char* stage : {"version", "address exchange", "data path", "probe packets"}) {
    EXPECT_TRUE(contains(said, std::string(stage) + ": passed in "));
  }

  wait_for_bytes(recording, std::filesystem::file_size(recording) + 1);
  sender.signal(SIGTERM);
  sender.wait();
  receiver->wait();
  EXPECT_EQ(Report(report).reconnects, 0U);
  EXPECT_EQ(Report(report).streams.size(), 1U);
  EXPECT_EQ(Report(report)["video"].corrupt, 0U);
}

TEST_F(Doctor, NamesTheStageAtWhichASilentPeerFails) {
  listen({});
  receiver->signal(SIGSTOP);
  Process doctor(framewire({"doctor", url, "--timeout", "0.3"}));
  EXPECT_EQ(doctor.wait(), 1);
  EXPECT_TRUE(contains(doctor.output(), ": FAILED after "));
  EXPECT_FALSE(contains(doctor.output(), "probe packets"));
}

TEST_F(Doctor, SaysWhenNobodyListens) {
  listen({});
  receiver.reset();
  Process doctor(framewire({"doctor", url}));
  EXPECT_EQ(doctor.wait(), 1);
  EXPECT_TRUE(contains(doctor.output(), "refused"));
}

TEST_F(Doctor, AWrongUrlIsAWrongCall) {
  Process doctor(framewire({"doctor", "tcp://127.0.0.1:1?colour=red"}));
  EXPECT_EQ(doctor.wait(), 2);
  EXPECT_TRUE(contains(doctor.errors(), "colour"));
}

}  // namespace
}  // namespace framewire::test
