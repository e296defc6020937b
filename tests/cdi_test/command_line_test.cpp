#include "cdi_test/program.hpp"

namespace framewire::test::cdi_program {
namespace {

const std::string kRawSender = sending("TCP", "RAW", "9") + "--rate 60 ";
const std::string kAvmStream = sending("TCP", "AVM", "9") + "--rate 60 -S -psz 8 ";
const std::string kRawReceiver = receiving("TCP", "RAW") + "--rate 60 ";

TEST(CdiTestCommandLine, AWrongOrMissingValueNamesItsFlag) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "--adapter is missing"},
      {"-ad IB", "--adapter needs an adapter (EFA, SOCKET_LIBFABRIC, SOCKET, TCP"},
      {"-ad TCP", "--new_conn (-X) is missing"},
      {"-lip 1.2.3", "--local_ip needs an IP address, not '1.2.3'"},
      {"-ct -5", "--conn_timeout needs seconds from 1 to 2147483647, not '-5'"},
      {"-ll LOUD", "--log_level needs a level"},
      {"-lc \"PROBE NOISE\"", "--log_component needs a component"},
      {"-l a -L b", "--logs cannot follow another --log"},
      {"--Local-IP=127.0.0.1", "is not a flag: write --local_ip IP"},
      {"--rate 60", "--rate belongs to a connection"},
      {"-X -psz 5", "--payload_size belongs to a stream"},
      {"-X -rt 59.94", "--rate needs payloads a second as N or N/D"},
      {"-X -rt 60/0", "--rate needs"},
      {"-X -rt 60 1", "--rate has a value too many: '1'"},
      {"-X -dpt 65536", "--dest_port needs a port from 0 to 65535, not '65536'"},
      {"-X -S -dpt 5", "--dest_port comes before the first -S"},
      {"-XS -rip 127.0.0.1", "--remote_ip follows -S"},
      {"-X -rbd 101", "--rx_buffer_delay needs automatic, disabled or milliseconds from 0 to 100"},
      {"-X -tnum", "--num_transactions needs a count"},
      {"-X -tx RAW -rx RAW", "--rx cannot follow another"},
      {"-X -S -pst 10000000000000000", "--pat_start needs up to 16 hexadecimal digits"},
      {"-X -S -psz 0", "--payload_size needs a size in bytes from 1"},
      {"-X -S -vid 1920 1080 YCbCr420", "--avm_video needs sampling (YCbCr444, YCbCr422 or RGB)"},
      {"-X -S -vid 1920 1080 RGB Unused 8bit", "--avm_video needs a rate numerator"},
      {"-X -S -aud ST 44kHz none", "--avm_audio needs sample rate (48kHz or 96kHz), not '44kHz'"},
      {"-X -S -aud ST 48kHz english", "--avm_audio needs a language of up to three letters"},
      {"-X -S -anc 03.00", "--avm_anc needs a profile version (01.00 or 02.00)"},
      {"-ad TCP -XS -rx AVM", "--new_conns (-XS) needs --tx AVM"},
      {"-ad TCP -X -tx RAW -dpt 9", "connection 1: --remote_ip is missing"},
      {kRawSender + "-S -psz 8 -S", "connection 1: stream 2: --payload_size is missing"},
      {kRawSender + "-S -psz 8 -id 1", "--id is only for AVM"},
      {kRawSender + "-S -psz 8 -riff", "--riff needs --file_read"},
      {kRawSender + "-S -psz 8 -pat INC -fr a", "--pattern and --file_read exclude each other"},
      {kRawSender + "-S -psz 8 -fr /nonexistent", "--file_read: cannot open '/nonexistent'"},
      {kAvmStream + "-anc", "--id is missing"},
      {kAvmStream + "-id 1 -arx", "--avm_autorx is only for --rx"},
      {kAvmStream + "-id 1 -anc -S -psz 8 -id 1 -anc", "--id 1 is given twice"},
      {kRawReceiver + "-S -psz 8 -fr a -fw a",
       "--file_write 'a' is a file that the test also uses"},
      {kRawReceiver + "-S -psz 8 -fw /nonexistent/a", "--file_write: cannot create"},
      {kRawReceiver + "-core 99999 -S -psz 8", "--core: "},
      {kRawReceiver + "-S -psz 8 -l /nonexistent/a", "--log: cannot create"},
      {"@/nonexistent", "@FILE: cannot read '/nonexistent'"},
      {"@a -X", "an @FILE is the only argument"},
  };
  for (const auto& [line, words] : cases) EXPECT_TRUE(Program(line).ends_with(1, words)) << line;
}

TEST(CdiTestCommandLine, HelpAndVersionSucceed) {
  EXPECT_TRUE(Program("-h").ends_with(0, "-rbd   --rx_buffer_delay MS"));
  EXPECT_TRUE(Program("--help_video 02.00").ends_with(0, "YCbCr-4:2:2"));
  EXPECT_TRUE(Program("-ha").ends_with(0, "M, DM, ST, LtRt"));
  EXPECT_TRUE(Program("-hr").ends_with(0, "\"CDI \""));
  EXPECT_TRUE(Program("-hs").ends_with(0, "Drop Count"));
  EXPECT_TRUE(Program("-v").ends_with(0, "framewire-cdi-test " FRAMEWIRE_PROJECT_VERSION));
}

TEST(CdiTestCommandLine, AnArgumentFileReadsTheSameHoweverItWasSaved) {
  const TemporaryDirectory directory;
  // The error comes last, and shows a quoted word as it was read.
  const std::string plain = "# a \"comment\n-ad tcp -X # another\n-rt \"6 #0\"\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : plain) utf16 += {letter, '\0'};
  for (const std::string& text :
       {plain, utf16, "\xef\xbb\xbf" + plain, std::string("-ad\tTCP \\\r\n-X\r-rt \"6 #0\"")}) {
    write_file(directory / "é args", text);
    EXPECT_TRUE(Program("\"@" + directory / "é args" + '"').ends_with(1, "not '6 #0'")) << text;
  }
}

TEST(CdiTestCommandLine, ABrokenArgumentFileIsRefused) {
  const TemporaryDirectory directory;
  for (const auto& [text, words] : {std::pair{"-X\n-name \"open\n", "line 2 has a quote"},
                                    {"# nothing\n", "holds no arguments"},
                                    {"@other", "holds no other"}}) {
    write_file(directory / "args", text);
    EXPECT_TRUE(Program("@" + directory / "args").ends_with(1, words));
  }
  EXPECT_TRUE(Program("@/dev/zero").ends_with(1, "longer than 1 MiB"));
}

TEST(CdiTestCommandLine, AFileOfPartPayloadsIsRefused) {
  const TemporaryDirectory directory;
  write_file(directory / "in", "123456789");
  EXPECT_TRUE(Program(kRawSender + "-S -psz 4 -fr " + directory / "in")
                  .ends_with(1, "are not whole payloads of 4 bytes"));
}

}  // namespace
}  // namespace framewire::test::cdi_program
