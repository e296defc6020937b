#include "framewire/riff.hpp"

#include <unistd.h>

#include <fstream>

#include "media/random.hpp"
#include "support/results.hpp"

namespace framewire::test::media {
namespace {

using namespace std::string_literals;

const std::string kTwoChunks = "RIFF\x17\0\0\0CDI ANC \3\0\0\0abcANC \0\0\0\0"s;

struct Riff : testing::Test {
  ~Riff() override { ::unlink(path.c_str()); }

  RiffReader reader_of(const std::string& text) const {
    std::ofstream(path) << text;
    return must(RiffReader::open(path));
  }

  std::string contents() const {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::string path = testing::TempDir() + "légendes " + std::to_string(::getpid()) + ".riff";
};

TEST_F(Riff, WritesChunksWithoutPaddingAndTheSizeAtTheEnd) {
  RiffWriter writer = must(RiffWriter::create(path));
  must(writer.write(bytes_of({'a', 'b', 'c'})));
  must(writer.write({}));
  EXPECT_EQ(contents(), std::string(kTwoChunks).replace(4, 1, 1, '\0'));
  EXPECT_EQ(must(must(RiffReader::open(path)).next())->size(), 3U);
  must(writer.finish());
  EXPECT_EQ(contents(), kTwoChunks);
  EXPECT_TRUE(fails_with(writer.write({}), Errc::closed, "closed"));
}

TEST_F(Riff, ReadsEveryChunkAndStartsAgain) {
  RiffReader reader = reader_of(kTwoChunks);
  for (int pass = 0; pass < 2; ++pass) {
    const auto first = must(reader.next()).value();
    EXPECT_EQ(Bytes(first.begin(), first.end()), bytes_of({'a', 'b', 'c'}));
    EXPECT_TRUE(must(reader.next()).value().empty());
    EXPECT_FALSE(must(reader.next()));
    must(reader.rewind());
  }
}

TEST_F(Riff, AFileCutAnywhereSaysSoAfterItsWholeChunks) {
  for (std::size_t size = 12; size < kTwoChunks.size(); ++size) {
    RiffReader reader = reader_of(kTwoChunks.substr(0, size));
    if (size >= 23) must(reader.next());
    EXPECT_TRUE(fails_with(reader.next(), Errc::malformed, "cut short")) << size;
  }
}

TEST_F(Riff, RefusesOtherFilesAndHugeChunks) {
  EXPECT_TRUE(contains(RiffReader::open(path).error().message(), "légendes"));
  EXPECT_TRUE(fails_with(reader_of("RIFF\0\0\0\0CDI ANC \xff\xff\xff\xff"s).next(),
                         Errc::limit_exceeded, "64 MiB"));
  EXPECT_TRUE(fails_with(reader_of("RIFF\0\0\0\0CDI data\0\0\0\0"s).next(), Errc::malformed, "12"));
  std::ofstream(path) << "RIFF\0\0\0\0WAVE"s;
  EXPECT_TRUE(fails_with(RiffReader::open(path), Errc::malformed, "not a RIFF file"));
}

TEST_F(Riff, OverwritesOnlyWhenToldAndFinishesWhenDropped) {
  std::ofstream(path) << "precious";
  EXPECT_TRUE(contains(RiffWriter::create(path).error().message(), "exists"));
  EXPECT_EQ(contents(), "precious");
  must(RiffWriter::create(path, {.overwrite = true}));
  EXPECT_EQ(contents(), "RIFF\4\0\0\0CDI "s);
}

}  // namespace
}  // namespace framewire::test::media
