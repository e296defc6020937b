// A clip between two processes, over libfabric.

#include "e2e/fixture.hpp"

namespace framewire::test {
namespace {

class OverLibfabric : public Command {
 protected:
  /// Each wrapper goes before the command at its end.
  void expect_clip_intact(const std::string& adapter, const std::string& options,
                          const Words& at_sender = {}, const Words& at_receiver = {}) {
    const auto clip =
        make("clip.mov",
             "-y -f lavfi -i testsrc2=s=1280x720:r=25:d=0.2 -f lavfi -i anoisesrc=d=0.2 "
             "-c:v prores_ks -pix_fmt yuv422p10le -c:a pcm_s24le");
    const auto out = directory / "out.nut";
    url = adapter + "://127.0.0.1:0?" + options;
    listen({out, "--overwrite", "--report", directory / "received.json"}, at_receiver);
    Process sender(at_sender + framewire({"send", clip, url, "--fast"}));
    ASSERT_EQ(sender.wait(), 0) << sender.errors();
    ASSERT_EQ(receiver->wait(), 0) << receiver->errors();
    EXPECT_EQ(Report(directory / "received.json").adapter, adapter);
    EXPECT_EQ(pictures(out), pictures(clip));
    EXPECT_EQ(samples(out), samples(clip));
  }
};

TEST_F(OverLibfabric, AClipArrivesBitForBitOnTheTcpProvider) {
  expect_clip_intact("fabric", "provider=net");
}

TEST_F(OverLibfabric, TwoEfaDevicesUseWhatThePoorerCanDo) {
  const auto on = [](const std::string& generation) {
    return Words{"env", "SOFT_EFA_LIBFABRIC=newest", "SOFT_EFA_GENERATION=" + generation,
                 FRAMEWIRE_SOFT_EFA};
  };
  if (Process trial(on("send") + Words{"true"}); trial.wait() != 0) GTEST_SKIP() << trial.errors();
  for (const char* fabric : {"fabric=efa", "fabric=efa-direct"}) {
    for (const auto& [sending, receiving] : {std::pair("write", "send"), {"read", "write"}}) {
      SCOPED_TRACE(std::string(fabric) + ", from " + sending + " to " + receiving);
      expect_clip_intact("efa", fabric, on(sending), on(receiving));
      EXPECT_FALSE(contains(read_file(directory / "received.json"), "device write"));
    }
  }
}

class OnSoftEfa : public Command {
 protected:
  void SetUp() override {
    Command::SetUp();
    if (Process trial(on({}) + Words{"true"}); trial.wait() != 0) GTEST_SKIP() << trial.errors();
    url = "efa://127.0.0.1:0";
  }

  static Words on(const Words& settings) {
    return Words{"env", "SOFT_EFA_LIBFABRIC=newest"} + settings + Words{FRAMEWIRE_SOFT_EFA};
  }

  static Words pinning_at_most(int mebibytes) {
    return Words{"prlimit", "--memlock=" + std::to_string(mebibytes << 20)} +
           on({"SOFT_EFA_MEMLOCK=1"});
  }
};

TEST_F(OnSoftEfa, APoolThatCannotBePinnedEndsInATimeoutThatNamesIt) {
  listen({"--timeout", "2"}, on({}));
  Process sender(pinning_at_most(8) + framewire({"send", "pattern", url, "--timeout", "2"}));
  EXPECT_EQ(sender.wait(), 1);
  EXPECT_TRUE(contains(sender.errors(), "cannot register")) << sender.errors();
  EXPECT_EQ(receiver->wait(), 1);
}

TEST_F(OnSoftEfa, AListenerDoesNotBlameItsPeerForItsOwnLimit) {
  listen({"--timeout", "3"}, pinning_at_most(4));
  const Process sender(on({}) + framewire({"send", "pattern", url}));
  EXPECT_EQ(receiver->wait(), 1);
  EXPECT_FALSE(contains(receiver->errors(), "at the peer")) << receiver->errors();
}

TEST_F(OnSoftEfa, ABareAddressSaysWhyItLeftEfaOut) {
  listen({}, on({}));
  const std::string bare = url.substr(url.find("127."));
  Process sender(on({"SOFT_EFA_LINK=0"}) + framewire({"send", "pattern", bare, "--timeout", "2"}));
  EXPECT_EQ(sender.wait(), 1);
  EXPECT_TRUE(contains(sender.errors(), "is down")) << sender.errors();
}

}  // namespace
}  // namespace framewire::test
