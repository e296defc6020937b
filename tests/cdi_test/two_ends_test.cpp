#include <array>

#include "cdi_test/program.hpp"
#include "framewire/ancillary.hpp"
#include "framewire/riff.hpp"

namespace framewire::test::cdi_program {
namespace {

const std::string kFive = "--rate 60000/1001 --num_transactions 5 ";

/// SHM takes the port as a name, so it needs one that no other test has.
std::string any_port(const std::string& adapter) {
  return adapter == "SHM" ? std::to_string(getpid() % 65535 + 1) : "0";
}

class CdiTestOver : public testing::TestWithParam<std::string> {
 protected:
  static void expect_to_pass(const std::string& kind, const std::string& flags, int payloads) {
    Program receiver(receiving(GetParam(), kind, any_port(GetParam())) + flags);
    Program sender(sending(GetParam(), kind, receiver.port()) + flags);
    EXPECT_TRUE(receiver.passes(payloads));
    EXPECT_TRUE(sender.passes(payloads));
  }
};

TEST_P(CdiTestOver, RawStreamsTakeTurns) {
  expect_to_pass("raw", kFive + "-bt SGL -S -psz 9001 -pat INC -S -psz 5 -pat shl -pst f", 10);
}

TEST_P(CdiTestOver, MixedMediaPassEveryCheck) { expect_to_pass("AVM", kFive + kMixedStreams, 15); }

INSTANTIATE_TEST_SUITE_P(Each, CdiTestOver,
                         testing::Values(
#ifdef FRAMEWIRE_CDI_TEST_HAS_LIBFABRIC
                             "SOCKET_LIBFABRIC",
#endif
                             "SOCKET", "TCP", "SHM", "AUTO"),
                         [](const auto& adapter) { return adapter.param; });

TEST(CdiTestEnds, FullFramesPassThroughAReceiveDelay) {
  const std::string stream = "-S -id 1 -psz 5184000 -pat INC" + kVideo1080;
  Program receiver(receiving("TCP", "AVM") + kFive + "-rbd automatic " + stream);
  Program sender(sending("TCP", "AVM", receiver.port()) + kFive + stream);
  EXPECT_TRUE(receiver.passes(5));
  EXPECT_TRUE(sender.passes(5));
  // The row's fifth figure is the greatest latency, and the first payload waits for all the delay.
  std::istringstream row(receiver.output().substr(receiver.output().rfind("\n|")));
  std::array<long, 5> figures{};
  for (long& figure : figures) row.ignore(3, '|') >> figure;
  EXPECT_EQ(figures[0], 5);
  EXPECT_GE(figures[4], 67000);
}

TEST(CdiTestEnds, PatternsAreThoseOfCdiTest) {
  const TemporaryDirectory directory;
  const std::string flags = "--rate 100 -tnum 2 -S -id 1 -psz 28 -anc ";
  Program receiver(receiving("TCP", "AVM") + flags + "-fw " + directory / "out");
  Program sender(sending("TCP", "AVM", receiver.port()) + flags + "-pat SHR -pst 0123456789ABCDEF");
  EXPECT_TRUE(receiver.passes(2));
  const std::string rest =
      "\xef\xcd\xab\x89\x67\x45\x23\x01\xf7\xe6\xd5\xc4\xb3\xa2\x91\x80\x7b\xf3\x6a\xe2";
  EXPECT_EQ(read_file(directory / "out"),
            std::string("\0\0\0\0\0\0\0\1", 8) + rest + std::string("\1\0\0\0\0\0\0\1", 8) + rest);
}

TEST(CdiTestEnds, AReceiverFailsForWhatDiffersFromItsFlags) {
  const std::string sent = "-rt 100 -tnum 3 -S -id 1 -psz 600 -pat INC -aud ST 48kHz none";
  const std::string head = "AVM -rt 100 -S ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {head + "-id 1 -psz 600 -pat SAME -arx",
       "payload 0: byte 16 is 0x01, but --pattern has 0x00"},
      {head + "-id 1 -psz 500 -arx", "it has 600 bytes, but --payload_size is 500"},
      {head + "-id 2 -psz 600 -arx", "stream 1, which no --id names"},
      {head + "-id 1 -psz 600 -anc", "unlike the stream's --avm_ flag"},
      {head + "-id 1 -psz 600 -aud ST 48kHz fra", "its config has language=none, not fra"},
      {head + "-id 1 -psz 600 -aud 02.00 ST 48kHz none", "cdi_profile_version=01.00, not 02.00"},
      {head + "-id 1 -psz 600 -cskp 1 -aud ST 48kHz none", "payload 1: it has a config"},
      {"RAW -rt 100 -S -psz 600", "the payloads are AVM, unlike --rx"},
  };
  for (const auto& [flags, words] : cases) {
    Program receiver("-ad TCP -X -bip 127.0.0.1 -dpt 0 -ka -rx " + flags);
    Program sender(sending("TCP", "AVM", receiver.port()) + sent);
    EXPECT_TRUE(receiver.ends_with(1, words)) << flags;
  }
}

TEST(CdiTestEnds, AnotherRateIsAPayloadErrorThatFlagsCanExcuse) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"", 1, "is --rate the sender's?"},
      {"--keep_alive", 0, "payload errors      [2]"},
      {"-nopud", 0, "payload errors      [0]"},
      {"-pat IGNORE", 0, "payload errors      [0]"}};
  for (const auto& [flags, status, words] : cases) {
    Program receiver(receiving("TCP", "RAW") + "-rt 99 -tnum 3 -S -psz 64 " + flags);
    Program sender(sending("TCP", "RAW", receiver.port()) + "-rt 100 -tnum 3 -S -psz 64");
    EXPECT_TRUE(receiver.ends_with(status, words)) << flags;
  }
}

TEST(CdiTestEnds, ALatePayloadFailsASenderButNotAReceiver) {
  const std::string flags = "-rt 1 -tnum 1 -to 1 -S -psz 5184000";
  Program receiver(receiving("TCP", "RAW") + flags);
  Program sender("-ad TCP -err -X -tx RAW -rip 127.0.0.1 -dpt " + receiver.port() + ' ' + flags);
  EXPECT_TRUE(sender.ends_with(1, "** Tests FAILED **"));
  EXPECT_TRUE(contains(sender.errors(), "past the --tx_timeout of 1 us"));
  EXPECT_TRUE(receiver.ends_with(0, "payloads late       [1]"));
}

TEST(CdiTestEnds, FilesStartOverWhenTheyEnd) {
  const TemporaryDirectory directory;
  write_file(directory / "in", "one two ");
  const std::string flags = kFive + "-S -psz 4 -fr " + directory / "in";
  Program receiver(receiving("TCP", "RAW") + flags + " -fw " + directory / "out");
  Program sender(sending("TCP", "RAW", receiver.port()) + flags);
  EXPECT_TRUE(receiver.passes(5));
  EXPECT_EQ(read_file(directory / "out"), "one two one two one ");
}

/// Captions of growing size, the last of them damaged if asked.
void write_captions(const std::string& path, bool damaged) {
  RiffWriter writer = must(RiffWriter::create(path));
  for (std::size_t index = 1; index <= 5; ++index) {
    const AncillaryData data{
        .packets = {{kCea708Packet, std::vector(index * 7, with_parity(0x96))}}};
    std::vector<std::byte> bytes(packed_bytes(data));
    must(pack_ancillary(data, bytes));
    if (damaged && index == 5) bytes[20] ^= std::byte{4};
    must(writer.write(bytes));
  }
}

TEST(CdiTestEnds, RiffFilesCrossUnchangedAndTheirAncillaryDataIsChecked) {
  for (const bool damaged : {false, true}) {
    const TemporaryDirectory directory;
    write_captions(directory / "in", damaged);
    const std::string flags = kFive + "-S -id 3 -psz 100 -anc -riff -fr " + directory / "in";
    Program receiver(receiving("TCP", "AVM") + flags + " -fw " + directory / "out");
    Program sender(sending("TCP", "AVM", receiver.port()) + flags);
    EXPECT_TRUE(damaged ? receiver.ends_with(1, "payload 4: its ancillary data is damaged")
                        : receiver.passes(5));
    EXPECT_EQ(read_file(directory / "out"), read_file(directory / "in"));
    EXPECT_TRUE(Program("-hr " + directory / "out").ends_with(0, "61/01 (CEA-708 captions)"));
  }
}

TEST(CdiTestEnds, EachStreamOfOneConnectionCanHaveItsOwnDestination) {
  const std::string first = " -S -id 1 -psz 400 -pat INC -anc ";
  const std::string second = " -S -id 2 -psz 600 -pat SHL -aud M 48kHz none ";
  Program one(receiving("TCP", "AVM") + kFive + first);
  Program two(receiving("TCP", "AVM") + kFive + second);
  Program sender("-ad TCP -XS -tx AVM -ka " + kFive + first + "-rip 127.0.0.1 -dpt " + one.port() +
                 second + "-rip 127.0.0.1 -dpt " + two.port());
  EXPECT_TRUE(sender.passes(10));
  EXPECT_TRUE(one.passes(5));
  EXPECT_TRUE(two.passes(5));
}

TEST(CdiTestEnds, ConnectionsLoopAndLogApart) {
  const TemporaryDirectory directory;
  const std::string flags =
      " RAW -dpt " + any_port("SHM") + " -tc 1 " + kFive + "-S -psz 99 -pat INC";
  Program both("-ad SHM -nl 2 -lt -mwin -st NULL NULL d -L " + directory / "log" +
               " -X -name in/1 -rx" + flags + " -X -ka -rip 127.0.0.1 -tx" + flags);
  EXPECT_TRUE(both.passes(5));
  const std::string log = read_file(directory / "log");
  for (const char* words : {"--multiwindow does nothing", "--stats_cloudwatch does", "loop 2"}) {
    EXPECT_TRUE(contains(log, words));
  }
  EXPECT_TRUE(contains(read_file(directory / "log_in_1.log"), "in/1: payload 4: timestamp step"));
  EXPECT_TRUE(std::filesystem::exists(directory / "SDK_log_tx1.log"));
}

TEST(CdiTestEnds, ConnectionsWithOneNumberShareAThread) {
  const auto threads_with = [](const std::string& second_number) {
    const std::string connection = " -X -rx RAW -bip 127.0.0.1 -dpt 0 -rt 1 -S -psz 8 -tc ";
    Program program("-ad TCP" + connection + "1" + connection + second_number);
    program.says("rx0: listening");
    program.says("rx1: listening");
    const std::filesystem::directory_iterator tasks("/proc/" + std::to_string(program.pid()) +
                                                    "/task");
    return std::distance(begin(tasks), end(tasks));
  };
  EXPECT_EQ(threads_with("1") + 1, threads_with("2"));
}

TEST(CdiTestEnds, AReceiverTakesASenderThatStartsOver) {
  const std::string stream = "-rt 100 -S -id 1 -psz 600 -pat INC -cskp 3 -aud ST 48kHz none";
  Program receiver(receiving("TCP", "AVM") + "-tnum 6 " + stream);
  for (int run = 0; run < 2; ++run) {
    EXPECT_TRUE(Program(sending("TCP", "AVM", receiver.port()) + "-tnum 3 " + stream).passes(3));
  }
  EXPECT_TRUE(receiver.passes(6));
  EXPECT_TRUE(contains(receiver.output(), "the sender has started over"));
}

TEST(CdiTestEnds, EitherEndGivesUpOnAMissingPeer) {
  const std::string flags = "-ct 1 -rt 60 -S -psz 8";
  Program receiver(receiving("TCP", "RAW") + flags);
  Program sender(sending("SHM", "RAW", any_port("SHM")) + flags);
  EXPECT_TRUE(receiver.ends_with(1, "no sender came within the --conn_timeout of 1 s"));
  EXPECT_TRUE(sender.ends_with(1, "nothing listens"));
}

TEST(CdiTestEnds, AnInterruptPrintsTheSummaryAndThenEndsTheProgram) {
  Program receiver(receiving("TCP", "RAW") + "-rt 60 -tnum 9 -S -psz 8");
  receiver.port();
  receiver.signal(SIGINT);
  EXPECT_TRUE(receiver.ends_with(128 + SIGINT, "** Tests FAILED **"));
}

}  // namespace
}  // namespace framewire::test::cdi_program
