// Generated sources, reports, signals, and peers that come and go.

#include "e2e/fixture.hpp"

namespace framewire::test {
namespace {

class Live : public Command {
 protected:
  [[nodiscard]] Words small(const std::string& source, const std::string& flags = "") const {
    return framewire(Words{"send", source, url} + split("--format 160x90p25 " + flags));
  }

  static constexpr std::uint64_t kFrameBytes = 160 * 90 * 5 / 2;
  std::string sent = directory / "sent.json";
  std::string received = directory / "received.json";
};

TEST_F(Live, BothReportsAccountForEveryFrameOfThePattern) {
  listen({"--verify", "--quiet", "--report", received});
  send("pattern", {"--fast", "--frames", "30", "--quiet", "--report", sent});
  EXPECT_EQ(sender_said, "");
  for (const Report& report : {Report(sent), Report(received)}) {
    EXPECT_EQ(report.adapter, "tcp");
    EXPECT_EQ(report.reconnects, 0U);
    ASSERT_EQ(report.streams.size(), 1U);
    const Report::Stream& video = report["video"];
    EXPECT_TRUE(video.format.starts_with("1080p60")) << video.format;
    EXPECT_EQ(video.delivered, 30U);
    EXPECT_EQ(video.late + video.dropped + video.corrupt, 0U);
    EXPECT_EQ(video.bytes, 30U * 5'184'000);
    EXPECT_NEAR(report.gbps * report.seconds, 30 * 5'184'000 * 8e-9, 1e-6);
    EXPECT_GT(video.p50, 0);
    EXPECT_LE(video.p50, video.p99);
  }
}

TEST_F(Live, BarsAndToneVerifyInEveryLayout) {
  for (const std::string flags : {"--format 1080i59.94", "--format 131x77p120 --pixel-format v210",
                                  "--format 160x90p23.976 --pixel-format rgb24"}) {
    listen({"--verify", "--report", received});
    send("bars", split("--fast --frames 12 " + flags));
    EXPECT_EQ(Report(received)["video"].delivered, 12U) << flags;
    EXPECT_EQ(Report(received)["audio"].delivered, 12U) << flags;
  }
}

TEST_F(Live, VerifyFailsOtherPicturesAndSound) {
  listen({"--verify", "--report", received});
  output_of(framewire({"send", make_clip(), url, "--fast"}));
  EXPECT_EQ(receiver->wait(), 1);
  for (const Report::Stream& stream : Report(received).streams) {
    EXPECT_GT(stream.corrupt, 0U);
    EXPECT_EQ(stream.corrupt, stream.delivered);
  }
}

TEST_F(Live, TheDemoChecksWhatItStreams) {
  const std::string said = output_of({FRAMEWIRE_DEMO, FRAMEWIRE_COMMAND, "4"});
  EXPECT_TRUE(contains(said, "4 delivered"));
  EXPECT_TRUE(contains(said, "OK"));
}

TEST_F(Live, ASenderThatStartsFirstWaitsAndKeepsItsRate) {
  url += "?role=listen";
  Process sender(small("pattern", "--frames 11 --report " + sent));
  const std::string listening = sender.wait_for("listening at ");
  const std::string dial = listening.substr(0, listening.find('?')) + "?role=connect";
  output_of(framewire({"recv", dial, "--verify", "--report", received}));
  EXPECT_EQ(sender.wait(), 0) << sender.errors();
  EXPECT_EQ(Report(received)["video"].delivered, 11U);
  EXPECT_GT(Report(sent).seconds, 0.2);
}

TEST_F(Live, AReceiverEndsAfterItsFrames) {
  listen({"--frames", "7", "--report", received});
  const Process sender(small("bars", "--fast"));
  EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(Report(received)["video"].delivered, 7U);
}

TEST_F(Live, AReceiversLastFrameHasItsSound) {
  // Each picture is followed by its sound, in pieces and in real time.
  const auto clip = make("clip.nut",
                         "-f lavfi -i testsrc2=s=96x54:r=10:d=2 -f lavfi -i "
                         "sine=r=48000:d=2:samples_per_frame=1200 -c:v rawvideo -c:a pcm_s16le");
  const auto out = directory / "out.nut";
  listen({out, "--frames", "2"});
  const Process sender(framewire({"send", clip, url}));
  ASSERT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(pictures(out).size(), 2U);
  const std::string sound = decode(out, "-f s16le");
  EXPECT_GE(sound.size(), 2U * 9600);
  EXPECT_TRUE(decode(clip, "-f s16le").starts_with(sound));
}

TEST_F(Live, OneSourceReachesSeveralReceivers) {
  listen({"--verify", "--report", received});
  Process other(framewire({"recv", "tcp://127.0.0.1:0", "--verify"}));
  send("pattern", Words{other.wait_for("listening at "), "--report", sent} +
                      split("--format 160x90p50 --frames 9"));
  EXPECT_EQ(other.wait(), 0);
  EXPECT_TRUE(contains(other.errors(), " 9 delivered"));
  EXPECT_EQ(Report(received)["video"].delivered, 9U);
  EXPECT_EQ(Report(sent).streams.size(), 2U);
}

TEST_F(Live, ASecondPathRepeatsNothing) {
  listen({"--redundant", "tcp://127.0.0.1:0", "--verify", "--report", received});
  send("pattern", Words{"--redundant", receiver->wait_for("listening at ")} +
                      split("--format 160x90p50 --frames 9"));
  EXPECT_EQ(Report(received).streams.size(), 1U);
  EXPECT_EQ(Report(received)["video"].delivered, 9U);
}

TEST_F(Live, StayRecordsOneSenderAfterAnotherUntilASignal) {
  const auto out = directory / "out.nut";
  listen({out, "--stay", "--report", received});
  output_of(small("bars", "--fast --frames 3"));
  output_of(small("bars", "--fast --frames 2"));
  receiver->signal(SIGTERM);
  EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(probe(out, "frame=pts_time"), "0.000000 0.040000 0.080000 0.120000 0.160000");
  EXPECT_EQ(Report(received)["video"].delivered, 5U);
}

TEST_F(Live, ASignalToTheReceiverFinishesTheOutputAndTheReport) {
  const auto out = directory / "out.mov";
  listen({out, "--report", received});
  const Process sender(small("bars"));
  wait_for_bytes(out, kFrameBytes);
  receiver->signal(SIGINT);
  EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(pictures(out).size(), Report(received)["video"].delivered);
}

TEST_F(Live, ASignalToTheSenderEndsBothSidesCleanly) {
  listen({directory / "out.raw", "--verify", "--report", received});
  Process sender(small("pattern", "--report " + sent));
  wait_for_bytes(directory / "out.raw", 2 * kFrameBytes);
  sender.signal(SIGTERM);
  EXPECT_EQ(sender.wait(), 0) << sender.errors();
  EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(Report(sent)["video"].delivered, Report(received)["video"].delivered);
}

TEST_F(Live, AReceiverWaitsForAKilledSendersReturn) {
  const auto out = directory / "out.nut";
  listen({out, "--verify", "--report", received});
  {
    const Process killed(small("bars"));
    wait_for_bytes(out, 2 * kFrameBytes);
  }
  receiver->wait_for("disconnected");
  send("bars", split("--format 160x90p25 --frames 3"));
  const Report report(received);
  EXPECT_EQ(report.reconnects, 1U);
  EXPECT_EQ(report.streams.size(), 2U);
  EXPECT_EQ(pictures(out).size(), report["video"].delivered);
}

TEST_F(Live, ALiveSenderCountsWhatAKilledReceiverMissed) {
  listen({directory / "out.raw"});
  Process sender(framewire({"send", "pattern", url, "--format", "64x36p200", "--report", sent}));
  wait_for_bytes(directory / "out.raw", 1);
  receiver->signal(SIGKILL);
  sender.wait_for("disconnected");
  listen({"--verify", "--frames", "5"});
  EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
  sender.signal(SIGINT);
  EXPECT_EQ(sender.wait(), 1);
  EXPECT_EQ(Report(sent).reconnects, 1U);
  EXPECT_GT(Report(sent)["video"].dropped, 0U);
}

TEST_F(Live, AFileWaitsForAKilledReceiversReturn) {
  const auto clip = make("clip.nut", "-f lavfi -i testsrc2=s=64x48:d=0.4 -c:v ffv1");
  listen({directory / "first.raw"});
  Process sender(framewire({"send", clip, url, "--loop", "--report", sent}));
  wait_for_bytes(directory / "first.raw", 1);
  receiver->signal(SIGKILL);
  sender.wait_for("disconnected");
  listen({directory / "second.raw"});
  wait_for_bytes(directory / "second.raw", 10'000);
  sender.signal(SIGINT);
  EXPECT_EQ(sender.wait(), 0) << sender.errors();
  EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(Report(sent).reconnects, 1U);
}

}  // namespace
}  // namespace framewire::test
