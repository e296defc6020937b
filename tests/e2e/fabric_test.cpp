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

}  // namespace
}  // namespace framewire::test
