// A clip between two processes, over libfabric.

#include "e2e/fixture.hpp"

namespace framewire::test {
namespace {

class OverLibfabric : public Command {
 protected:
  /// `wrapper` goes before the command at both ends.
  void expect_clip_intact(const std::string& adapter, const std::string& options,
                          const Words& wrapper = {}) {
    const auto clip = make("clip.mov",
                           "-f lavfi -i testsrc2=s=1280x720:r=25:d=0.2 -f lavfi -i anoisesrc=d=0.2 "
                           "-c:v prores_ks -pix_fmt yuv422p10le -c:a pcm_s24le");
    const auto out = directory / "out.nut";
    url = adapter + "://127.0.0.1:0?" + options;
    listen({out, "--report", directory / "received.json"}, wrapper);
    Process sender(wrapper + framewire({"send", clip, url, "--fast"}));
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

TEST_F(OverLibfabric, AClipArrivesBitForBitThroughTheEfaChecker) {
  expect_clip_intact("efa", "fabric=efa-direct",
                     {"env", "LD_LIBRARY_PATH=" FRAMEWIRE_CHECKER_DIRECTORY});
}

}  // namespace
}  // namespace framewire::test
