// Whole programs: our own in C and, where CDI_SDK names a checkout of the AWS CDI SDK, its own.

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "cdi/ports.hpp"
#include "support/process.hpp"

namespace framewire::test {
namespace {

Words with_adapter(const std::string& adapter, const Words& command) {
  return Words{"env", "FRAMEWIRE_CDI_ADAPTER=" + adapter} + command;
}

void expect_loopback(const std::string& adapter, const std::string& type,
                     const std::string& lines) {
  Process program(
      with_adapter(adapter, {FRAMEWIRE_CDI_LOOPBACK, type, std::to_string(offered_port()), lines}));
  EXPECT_EQ(program.wait(), 0) << program.output() << program.errors();
  EXPECT_NE(program.output().find("12 frames checked"), std::string::npos);
}

TEST(CdiProgram, SpeaksCdisWireOverLibfabricByDefault) {
  expect_loopback("", "SOCKET_LIBFABRIC", "1080");
}
TEST(CdiProgram, SpeaksCdisPlainUdp) { expect_loopback("", "SOCKET", "4"); }
TEST(CdiProgram, IsMovedFromEfaToTcpByTheEnvironment) { expect_loopback("tcp", "EFA", "1080"); }

TEST(CdiProgram, IsToldOfAnAdapterThatDoesNotExist) {
  Process program(
      with_adapter("pigeon", {FRAMEWIRE_CDI_LOOPBACK, "EFA", std::to_string(offered_port()), "4"}));
  EXPECT_EQ(program.wait(), 1);
  EXPECT_NE(program.output().find("pigeon"), std::string::npos) << program.output();
}

class CdiSdkSources : public testing::Test {
 protected:
  void SetUp() override {
    const char* const checkout = std::getenv("CDI_SDK");
    if (checkout == nullptr) GTEST_SKIP() << "CDI_SDK does not name a checkout of the AWS CDI SDK";
    sdk = checkout;
  }

  /// In the dialect of the SDK's own build.
  std::string compile(const std::string& name, const std::string& headers, Words arguments) {
    if (!std::string_view(FRAMEWIRE_SANITIZE).empty())
      arguments.emplace_back("-fsanitize=" FRAMEWIRE_SANITIZE);
    output_of(Words{FRAMEWIRE_C_COMPILER, "-std=c99", "-D_LINUX", "-D_POSIX_C_SOURCE=200112L",
                    "-Wall", "-Wextra", "-Werror", "-I" + headers, "-o", directory / name} +
              arguments);
    return directory / name;
  }

  std::string compile_minimal(const std::string& name) {
    const std::filesystem::path library = FRAMEWIRE_CDI_LIBRARY;
    return compile(
        name, FRAMEWIRE_CDI_HEADERS,
        {sdk + "/src/test_minimal/test_minimal_" + name + ".c",
         sdk + "/src/test_common/src/test_common.c", "-I" + sdk + "/src/test_common/include",
         library, "-Wl,-rpath," + library.parent_path().string()});
  }

  std::string sdk;
  TemporaryDirectory directory;
};

TEST_F(CdiSdkSources, ItsMinimalProgramsCompileUnchangedAndStream1080pOverTcp) {
  const std::string receiver = compile_minimal("receiver");
  const std::string transmitter = compile_minimal("transmitter");
  for (const std::string protocol : {"RAW", "AVM"}) {
    const Words common{"--local_ip",         "127.0.0.1",
                       "--dest_port",        std::to_string(offered_port()),
                       "--num_transactions", "4"};
    // The transmitter gives up if it is ever held up for a frame's time, so its rate here is low.
    // The cdi benchmark runs it at 60 frames a second.
    Process rx(with_adapter("tcp", Words{receiver, "--rx", protocol} + common));
    Process tx(with_adapter("tcp", Words{transmitter, "--tx", protocol, "--remote_ip", "127.0.0.1",
                                         "--rate", "2", "--tx_timeout", "60000000"} +
                                       common));
    EXPECT_EQ(tx.wait() + rx.wait(), 0);
    EXPECT_NE(tx.output().find("Sent [4] payloads"), std::string::npos) << tx.output();
    EXPECT_NE(rx.output().find("Received [4] payloads"), std::string::npos) << rx.output();
    EXPECT_EQ((tx.output() + rx.output()).find("[ERROR]"), std::string::npos)
        << tx.output() << rx.output();
  }
}

/// The text of our headers, without comments and with the C preprocessor's lines set apart.
struct HeaderText {
  HeaderText() {
    for (const auto& header : std::filesystem::directory_iterator(FRAMEWIRE_CDI_HEADERS)) {
      std::istringstream lines(read_file(header.path()));
      bool continues = false;
      for (std::string line; std::getline(lines, line); continues = line.ends_with('\\')) {
        if (line.starts_with('#') || continues) {
          directives.push_back(line);
        } else {
          code += line.substr(0, line.find("//")) + ' ';
        }
      }
    }
  }

  std::string code;
  Words directives;
};

Words names_in(std::string text) {
  for (char& letter : text) letter = std::isalnum(letter) != 0 || letter == '_' ? letter : ' ';
  Words names;
  std::istringstream words(text);
  for (std::string word; words >> word;) names.push_back(word);
  return names;
}

/// C expressions for the size of a structure, and the place and size of each of its members.
Words measures_of(const std::string& type, const std::string& body) {
  Words measures{"sizeof(" + type + ")"};
  std::istringstream members(body);
  for (std::string member; std::getline(members, member, ';');) {
    const Words names = names_in(member.substr(0, member.find('[')));
    if (names.empty() || member.find(':') != std::string::npos) continue;
    measures.push_back("offsetof(" + type + ", " + names.back() + ")");
    measures.push_back("sizeof(((" + type + "*)0)->" + names.back() + ")");
  }
  return measures;
}

/// Every enumerator, numeric macro and structure.
Words measures_of(const HeaderText& text) {
  Words measures{"sizeof(CdiLogMethodData)", "sizeof(CdiAvmBaselineConfig)"};
  for (const std::string& name : names_in(text.code)) {
    if (name.starts_with('k') && name.size() > 4 && std::isupper(name[1]) != 0)
      measures.push_back(name);
  }
  for (const std::string& line : text.directives) {
    const Words names = names_in(line);
    if (names.size() == 3 && names[0] == "define" && std::isdigit(names[2][0]) != 0)
      measures.push_back(names[1]);
  }
  const std::string& code = text.code;
  for (auto at = code.find("typedef struct"); at != std::string::npos;
       at = code.find("typedef struct", at + 1)) {
    const auto open = code.find_first_of("{;", at);
    const auto close = code.find('}', open);
    if (code[open] == ';') continue;
    measures = measures + measures_of(names_in(code.substr(close, 64)).front(),
                                      code.substr(open, close - open));
  }
  return measures;
}

TEST_F(CdiSdkSources, EveryValueLayoutAndPrototypeOfOursIsTheSameInItsHeaders) {
  const HeaderText text;
  std::string program = "#include <stddef.h>\n";
  for (const char* name : {"avm_payloads", "baseline_profile_02_00", "logger", "pool", "queue"}) {
    program += std::string("#include \"cdi_") + name + "_api.h\"\n";
  }
  // A prototype that differs from theirs does not compile.
  for (auto at = text.code.find("CDI_INTERFACE"); at != std::string::npos;
       at = text.code.find("CDI_INTERFACE", at + 1)) {
    program += text.code.substr(at, text.code.find(';', at) - at) + ";\n";
  }
  const Words measures = measures_of(text);
  EXPECT_GT(measures.size(), 400U);
  program +=
      "#define SHOW(value) printf(\"%s %lld\\n\", #value, (long long)(value))\nint main(void) {\n";
  for (const std::string& measure : measures) program += "SHOW(" + measure + ");\n";
  write_file(directory / "measure.c", program + "}\n");
  EXPECT_EQ(output_of({compile("ours", FRAMEWIRE_CDI_HEADERS, {directory / "measure.c"})}),
            output_of({compile("theirs", sdk + "/include", {directory / "measure.c"})}));
}

}  // namespace
}  // namespace framewire::test
