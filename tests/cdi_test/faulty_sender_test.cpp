// The receiver's checks against a sender that is written from the description of cdi_test alone,
// and that can be told to go wrong.

#include <cstring>

#include "apps/cdi_test/stamp_check.hpp"
#include "cdi_test/program.hpp"
#include "framewire/cdi_profile.hpp"
#include "support/streaming.hpp"

namespace framewire::test::cdi_program {
namespace {

struct Sent {
  std::uint64_t index;
  std::uint64_t user_data = index << 32U | 0xffff0000U | index << 8U;
  /// At 60000/1001, rounded down.
  std::uint64_t offset_ns = index * 16'683'333;
};

testing::AssertionResult receiver_of(const std::vector<Sent>& payloads, const std::string& flags,
                                     int status, const std::string& words) {
  Program receiver(receiving("TCP", "RAW") + "-rt 60000/1001 -S -psz 24 -pat INC -pst 7 " + flags);
  Sender sender =
      must(Sender::open(must(Engine::create()), {.to = {"tcp://127.0.0.1:" + receiver.port()},
                                                 .connection = patient_connection()}));
  Stream stream = must(sender.add_stream({.name = "raw", .format = RawFormat{24}}));
  for (const Sent& sent : payloads) {
    const std::array<std::uint64_t, 3> pattern{0xffULL << 56U | sent.index, 7, 8};
    Buffer buffer = must(stream.loan(kPatience));
    std::memcpy(buffer.bytes().data(), pattern.data(), sizeof pattern);
    const Metadata metadata = cdi::to_metadata({sent.user_data});
    must(stream.send(std::move(buffer), {.timestamp = Timestamp(Duration(1000 + sent.offset_ns)),
                                         .metadata = metadata.bytes()}));
  }
  return receiver.ends_with(status, words);
}

TEST(CdiTestReceiver, PassesASenderThatSkipsPeriods) {
  const std::uint64_t in_period_5 = 5ULL << 32U | 0xffff0200U;
  EXPECT_TRUE(receiver_of({{0}, {1}, {2, in_period_5, 83'416'665}}, "-tnum 3", 0, "PASSED"));
  EXPECT_TRUE(receiver_of({{0}, {1}, {2, in_period_5, 83'416'666}}, "-tnum 3", 0, "PASSED"));
}

TEST(CdiTestReceiver, HoldsASenderToTheRuleThatItBeganWith) {
  const Sent exact{.index = 3, .offset_ns = 50'050'000};
  const Sent drifting{3};
  const Sent exact_next{.index = 4, .offset_ns = 66'733'333};
  EXPECT_TRUE(receiver_of({{0}, {1}, {2}, exact, exact_next}, "-tnum 5 -ets", 0, "PASSED"));
  EXPECT_TRUE(receiver_of({{0}, {1}, {2}, exact, {4}}, "", 1, "4: its timestamp is off by -1 ns"));
  EXPECT_TRUE(receiver_of({{0}, {1}, {2}, drifting, exact_next}, "", 1, "off by 1 ns"));
}

TEST(CdiTestReceiver, ComparesTimestampsToTheNanosecond) {
  EXPECT_TRUE(receiver_of({{0}, {.index = 1, .offset_ns = 16'683'334}}, "", 1, "off by 1 ns"));
}

TEST(CdiTestClock, AudioFollowsEitherRule) {
  const AudioFormat audio{.sample_rate = 96000};
  cdi_test::StreamClock release({10000, 1001}, audio, cdi_test::StampRule::drifting);
  cdi_test::StreamClock exact({10000, 1001}, audio, cdi_test::StampRule::exact);
  // The first of each pair is what cdi_test 3.0.2 was seen to expect.
  const std::vector<std::pair<std::uint64_t, std::uint64_t>> offsets_ns{
      {0, 0}, {100'097'760, 10'427'083}, {200'195'520, 20'854'166}, {300'303'696, 31'281'250}};
  for (std::uint64_t period = 0; period < offsets_ns.size(); ++period) {
    EXPECT_EQ(release.next_offset_ns(period, 6006), offsets_ns[period].first);
    EXPECT_EQ(exact.next_offset_ns(period, 6006), offsets_ns[period].second);
  }
}

TEST(CdiTestClock, AudioIsStillCheckedAfterALossUnderEitherRule) {
  for (const auto rule : {cdi_test::StampRule::exact, cdi_test::StampRule::drifting}) {
    cdi_test::StreamClock sender({60, 1}, AudioFormat{}, rule);
    cdi_test::StampCheck receiver({60, 1}, AudioFormat{});
    for (std::uint64_t index = 0; index < 20; ++index) {
      const int fault_ns = index == 15 ? 5 : 0;
      const Timestamp stamp(Duration(sender.next_offset_ns(index, 6006) + fault_ns));
      if (index == 7) {
        receiver.skip();
      } else {
        EXPECT_EQ(receiver.error_ns(stamp, index, index, 6006) != 0, fault_ns != 0) << index;
      }
    }
  }
}

TEST(CdiTestEnds, AReceiverTakesEitherRuleUnaskedAndASenderIsExactUnlessTold) {
  const std::string flags = " -rt 60 -tnum 3 -S -id 1 -psz 6006 -pat INC --avm_audio ST 48kHz none";
  for (const std::string rule : {"", "--exact_timestamps", "--drifting_timestamps"}) {
    Program receiver("--log_timestamps " + receiving("TCP", "AVM") + flags);
    Program sender(sending("TCP", "AVM", receiver.port()).append(rule).append(flags));
    EXPECT_TRUE(receiver.passes(3)) << rule;
    // 1001 samples at 48 kHz, which is no number of periods.
    EXPECT_EQ(receiver.says("payload 2: timestamp step ") == "20854167 ns",
              rule != "--drifting_timestamps");
  }
}

TEST(CdiTestReceiver, ComparesItsFlagsWithAConfigOfAnEarlyRelease) {
  Program receiver(receiving("TCP", "AVM") +
                   "-rt 24 -tnum 1 -S -id 0 -psz 48 --avm_video 8 2 RGB Unused 8bit 24 1 ST2065-1 "
                   "false false ST428-1 Narrow 1 1 0 0 0 0");
  Sender sender =
      must(Sender::open(must(Engine::create()), {.to = {"tcp://127.0.0.1:" + receiver.port()},
                                                 .connection = patient_connection()}));
  Stream stream = must(sender.add_stream(
      {.name = "stream-0",
       .format = RawFormat{48},
       .attributes = {{"cdi.stream_id", "0"},
                      {"cdi.uri", "https://cdi.elemental.com/specs/baseline-video"},
                      {"cdi.config",
                       "cdi_profile_version=01.00; sampling=RGB; depth=8; width=8, height=2; "
                       "exactframerate=24; colorimetry=ST2065_1; TCS=ST428_1;"}}}));
  must(stream.send(must(stream.loan(kPatience))));
  EXPECT_TRUE(receiver.passes(1));
}

TEST(CdiTestReceiver, ComparesUserData) {
  EXPECT_TRUE(receiver_of({{0, 0x00050000}}, "", 1, "names stream 5 and index 0"));
  EXPECT_TRUE(receiver_of({{0, 0xffff0900}}, "", 1, "names stream 65535 and index 9"));
}

TEST(CdiTestReceiver, CountsALossOnceAndGoesOn) {
  EXPECT_TRUE(receiver_of({{0}, {3}, {4}}, "-tnum 5", 1, "payload 1: payload 3 came in its place"));
  EXPECT_TRUE(receiver_of({{0}, {3}, {4}}, "-tnum 5 -ka", 0,
                          "dropped    [2]\n  Number of payloads late       [0]\n"
                          "  Number of payload errors      [1]"));
}

TEST(CdiTestReceiver, NeverForgivesARepeatedPayload) {
  EXPECT_TRUE(receiver_of({{0}, {1}, {0}}, "-ka", 1, "payload 2: byte 0 is 0x00"));
}

}  // namespace
}  // namespace framewire::test::cdi_program
