#include "framewire/riff.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

// "RIFF", the size of the rest, "CDI ", and then chunks: "ANC ", a length, and that many bytes.
// Numbers are little-endian. Unlike standard RIFF, an odd length is not padded.
namespace framewire::detail {

struct RiffFile {
  std::FILE* stream = nullptr;
  std::string name;  ///< Safe to print.
  bool writing = false;
  std::uint64_t offset = 0;      ///< The end of the last whole chunk.
  std::uint64_t stated_end = 0;  ///< As the header has it, when reading.
  std::vector<std::byte> payload;
  std::optional<Error> failure;  ///< After one, the position in the file means nothing.
};

namespace riff {
namespace {

using Handle = std::unique_ptr<RiffFile, RiffClose>;
using ChunkHeader = std::array<unsigned char, 8>;

constexpr std::string_view kFileTag = "RIFF";
constexpr std::string_view kFormTag = "CDI ";
constexpr std::string_view kChunkTag = "ANC ";
constexpr std::size_t kTagBytes = 4;
constexpr long kFileHeaderBytes = 12;

ChunkHeader make_header(std::string_view tag, std::uint64_t length) {
  ChunkHeader header{};
  std::memcpy(header.data(), tag.data(), kTagBytes);
  for (std::size_t byte = kTagBytes; byte < header.size(); ++byte, length >>= 8U) {
    header[byte] = static_cast<unsigned char>(length);
  }
  return header;
}

bool has_tag(const void* bytes, std::string_view tag) {
  return std::memcmp(bytes, tag.data(), kTagBytes) == 0;
}

std::uint32_t length_in(const ChunkHeader& header) {
  std::uint32_t length = 0;
  for (std::size_t byte = header.size(); byte-- > kTagBytes;) length = length << 8U | header[byte];
  return length;
}

Error failure_to(std::string_view action, const RiffFile& file) {
  const int number = errno;
  return system_error(fmt::format("{} {}", action, file.name), number);
}

Result<Handle> open_file(const std::string& path, const char* mode) {
  Handle file(new RiffFile);
  file->name = printable(path);
  file->offset = kFileHeaderBytes;
  file->stream = std::fopen(path.c_str(), mode);
  if (file->stream == nullptr) return failure_to("opening", *file);
  return file;
}

bool read_bytes(RiffFile& file, void* target, std::size_t bytes) {
  return bytes == 0 || std::fread(target, 1, bytes, file.stream) == bytes;
}

bool write_bytes(RiffFile& file, const void* source, std::size_t bytes) {
  return bytes == 0 || std::fwrite(source, 1, bytes, file.stream) == bytes;
}

Error cut_short(const RiffFile& file) {
  if (std::ferror(file.stream) != 0) return failure_to("reading", file);
  return fail(Errc::malformed, "{} is cut short in the chunk at byte {}", file.name, file.offset);
}

/// Fills `payload`, or returns false at the end.
Result<bool> read_chunk(RiffFile& file) {
  ChunkHeader header{};
  const std::size_t got = std::fread(header.data(), 1, header.size(), file.stream);
  if (got == 0 && std::feof(file.stream) != 0 && file.offset >= file.stated_end) return false;
  if (got < header.size()) return cut_short(file);
  if (!has_tag(header.data(), kChunkTag)) {
    return fail(Errc::malformed, "{} has no \"ANC \" chunk at byte {}", file.name, file.offset);
  }
  if (length_in(header) > kMaxRiffPayloadBytes) {
    return fail(Errc::limit_exceeded, "{} has a chunk of {} bytes at byte {}; the limit is {}",
                file.name, length_in(header), file.offset, describe_bytes(kMaxRiffPayloadBytes));
  }
  file.payload.resize(length_in(header));
  if (!read_bytes(file, file.payload.data(), file.payload.size())) return cut_short(file);
  file.offset += header.size() + file.payload.size();
  return true;
}

/// A pipe, or a file whose writing failed, keeps the size 0, which stands for unfinished.
Result<void> close_file(RiffFile& file) {
  if (file.writing && !file.failure && std::fseek(file.stream, 0, SEEK_SET) == 0) {
    const ChunkHeader header = make_header(kFileTag, file.offset - sizeof(ChunkHeader));
    if (!write_bytes(file, &header, sizeof header)) file.failure = failure_to("writing", file);
  }
  if (std::fclose(std::exchange(file.stream, nullptr)) != 0 && !file.failure) {
    file.failure = failure_to("writing", file);
  }
  return file.failure ? Result<void>(*file.failure) : Result<void>();
}

Result<void> check_usable(const Handle& file) {
  if (!file) return Error::fixed(Errc::closed, "the RIFF file is closed");
  return file->failure ? Result<void>(*file->failure) : Result<void>();
}

}  // namespace
}  // namespace riff

void RiffClose::operator()(RiffFile* file) const noexcept {
  if (file->stream != nullptr) static_cast<void>(riff::close_file(*file));
  delete file;
}

}  // namespace framewire::detail

namespace framewire {

namespace riff = detail::riff;

Result<RiffReader> RiffReader::open(const std::string& path) {
  auto opened = riff::open_file(path, "rbe");
  FRAMEWIRE_TRY(opened);
  detail::RiffFile& file = **opened;
  riff::ChunkHeader header{};
  std::array<char, riff::kTagBytes> form{};
  if (!riff::read_bytes(file, &header, sizeof header) ||
      !riff::read_bytes(file, &form, sizeof form) || !riff::has_tag(&header, riff::kFileTag) ||
      !riff::has_tag(&form, riff::kFormTag)) {
    if (std::ferror(file.stream) != 0) return riff::failure_to("reading", file);
    return detail::fail(Errc::malformed, "{} is not a RIFF file of the form \"CDI \"", file.name);
  }
  file.stated_end = sizeof header + riff::length_in(header);
  RiffReader reader;
  reader.file_ = *std::move(opened);
  return reader;
}

Result<std::optional<std::span<const std::byte>>> RiffReader::next() {
  using Chunk = std::optional<std::span<const std::byte>>;
  FRAMEWIRE_TRY(riff::check_usable(file_));
  const auto more = riff::read_chunk(*file_);
  if (!more) return file_->failure.emplace(more.error());
  return *more ? Chunk(file_->payload) : Chunk();
}

Result<void> RiffReader::rewind() {
  if (file_) file_->failure.reset();
  FRAMEWIRE_TRY(riff::check_usable(file_));
  std::clearerr(file_->stream);
  if (std::fseek(file_->stream, riff::kFileHeaderBytes, SEEK_SET) != 0) {
    return file_->failure.emplace(riff::failure_to("rewinding", *file_));
  }
  file_->offset = riff::kFileHeaderBytes;
  return {};
}

Result<RiffWriter> RiffWriter::create(const std::string& path, const RiffWriterOptions& options) {
  auto opened = riff::open_file(path, options.overwrite ? "wbe" : "wbxe");
  FRAMEWIRE_TRY(opened);
  detail::RiffFile& file = **opened;
  const riff::ChunkHeader header = riff::make_header(riff::kFileTag, 0);
  if (!riff::write_bytes(file, &header, sizeof header) ||
      !riff::write_bytes(file, riff::kFormTag.data(), riff::kTagBytes) ||
      std::fflush(file.stream) != 0) {
    return riff::failure_to("writing", file);
  }
  file.writing = true;
  RiffWriter writer;
  writer.file_ = *std::move(opened);
  return writer;
}

Result<void> RiffWriter::write(std::span<const std::byte> payload) {
  FRAMEWIRE_TRY(riff::check_usable(file_));
  const riff::ChunkHeader header = riff::make_header(riff::kChunkTag, payload.size());
  const std::uint64_t end = file_->offset + sizeof header + payload.size();
  if (payload.size() > kMaxRiffPayloadBytes || end > UINT32_MAX) {
    return detail::fail(
        Errc::limit_exceeded,
        "{} cannot take {} bytes more: the limits are {} a payload and 4 GiB in all", file_->name,
        payload.size(), detail::describe_bytes(kMaxRiffPayloadBytes));
  }
  if (!riff::write_bytes(*file_, &header, sizeof header) ||
      !riff::write_bytes(*file_, payload.data(), payload.size()) ||
      std::fflush(file_->stream) != 0) {
    return file_->failure.emplace(riff::failure_to("writing", *file_));
  }
  file_->offset = end;
  return {};
}

Result<void> RiffWriter::finish() {
  const riff::Handle file = std::move(file_);
  return file ? riff::close_file(*file) : Result<void>();
}

}  // namespace framewire
