// Each directory holds one file, as several editors and shells save it.

#include <gtest/gtest.h>

#include <filesystem>

#include "framewire/graph/graph_file.hpp"
#include "framewire/key.hpp"
#include "support/process.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

Words saved_files(const std::string& kind) {
  Words paths;
  for (const auto& file : std::filesystem::directory_iterator(FRAMEWIRE_SAVED_FILES "/" + kind)) {
    paths.push_back(file.path());
  }
  EXPECT_FALSE(paths.empty());
  return paths;
}

TEST(SavedFiles, AGraphIsTheSame) {
  for (const std::string& path : saved_files("graphs")) {
    const auto file = graph::GraphFile::load(path);
    ASSERT_TRUE(file.problems().empty()) << path << ": " << file.problems()[0].text;
    EXPECT_EQ(file.plan().nodes.at(0).name, "caméra") << path;
    EXPECT_EQ(file.plan().links.size(), 1U) << path;
  }
}

// In UTF-16, the comment's 上 and č each have a byte that would end a line.
TEST(SavedFiles, AKeyIsTheSame) {
  for (const std::string& path : saved_files("keys")) {
    SCOPED_TRACE(path);
    const TemporaryDirectory directory;
    must(must(Key::load(path)).save(directory / "key"));
    EXPECT_EQ(read_file(directory / "key"),
              "framewire-key-1 000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f\n");
  }
}

// The last argument is wrong, so the error shows it as it was read.
TEST(SavedFiles, ArgumentsAreTheSame) {
  for (const std::string& path : saved_files("arguments")) {
    Process program({FRAMEWIRE_CDI_TEST, "@" + path});
    EXPECT_EQ(program.wait(), 1);
    EXPECT_TRUE(contains(program.errors(), "not 'caméra #1'")) << path;
  }
}

TEST(SavedFiles, BrokenUtf16IsRefusedWithItsLine) {
  using namespace std::string_view_literals;
  const auto file = graph::GraphFile::parse("\xff\xfe{\0\n\0\0\xdc}\0"sv, "");
  EXPECT_EQ(file.problems().at(0).text,
            "the file starts as UTF-16 or UTF-32 text, but line 2 is not");
}

}  // namespace
}  // namespace framewire::test
