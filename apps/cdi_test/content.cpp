#include "content.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "failure.hpp"
#include "file.hpp"
#include "framewire/riff.hpp"
#include "pattern.hpp"

namespace framewire::cdi_test {
namespace {

class PatternContent final : public Content {
 public:
  explicit PatternContent(const StreamPlan& stream) : stream_(stream) {}

  Result<std::uint64_t> write(std::uint64_t index, std::span<std::byte> memory,
                              bool is_reused) override {
    const std::span payload = memory.first(stream_.payload_bytes);
    if (!is_reused) write_pattern(stream_, payload);
    write_first_word(stream_, index, payload);
    return payload.size();
  }

 private:
  const StreamPlan& stream_;
};

class FileContent final : public Content {
 public:
  explicit FileContent(const StreamPlan& stream) : stream_(stream) {}

  Result<void> open() {
    struct stat status{};
    if (::stat(stream_.file_read.c_str(), &status) != 0) return failure("open");
    const auto bytes = static_cast<std::uint64_t>(status.st_size);
    if (!S_ISREG(status.st_mode)) {
      return wrong_call("--file_read: '{}' is not a regular file", stream_.file_read);
    }
    if (bytes == 0 || bytes % stream_.payload_bytes != 0) {
      return wrong_call("--file_read: the {} bytes of '{}' are not whole payloads of {} bytes",
                        bytes, stream_.file_read, stream_.payload_bytes);
    }
    count_ = bytes / stream_.payload_bytes;
    file_ = open_file(stream_.file_read, "rbe");
    return file_ ? Result<void>() : failure("open");
  }

  Result<std::uint64_t> write(std::uint64_t index, std::span<std::byte> memory,
                              bool /*is_reused*/) override {
    const std::uint64_t bytes = stream_.payload_bytes;
    errno = ENODATA;  // For a file that has been cut short meanwhile.
    if (::fseeko(file_.get(), static_cast<off_t>(index % count_ * bytes), SEEK_SET) != 0 ||
        std::fread(memory.data(), 1, bytes, file_.get()) != bytes) {
      return failure("read");
    }
    return bytes;
  }

 private:
  [[nodiscard]] Error failure(std::string_view verb) const {
    return file_error("--file_read", verb, stream_.file_read);
  }

  const StreamPlan& stream_;
  File file_;
  std::uint64_t count_ = 0;
};

class RiffContent final : public Content {
 public:
  explicit RiffContent(const StreamPlan& stream) : stream_(stream) {}

  Result<void> open() {
    auto reader = RiffReader::open(stream_.file_read);
    if (!reader) return reader.error().within("--file_read");
    reader_ = *std::move(reader);
    for (;;) {
      const auto payload = read_next();
      FRAMEWIRE_TRY(payload);
      if (!*payload) break;
    }
    count_ = next_;
    if (count_ == 0) return wrong_call("--file_read: '{}' holds no payload", stream_.file_read);
    return {};
  }

  Result<std::uint64_t> write(std::uint64_t index, std::span<std::byte> memory,
                              bool /*is_reused*/) override {
    const std::uint64_t wanted = index % count_;
    if (wanted < next_) {
      FRAMEWIRE_TRY(reader_->rewind());
      next_ = 0;
    }
    for (;;) {
      const auto payload = read_next();
      FRAMEWIRE_TRY(payload);
      if (!*payload) return fail(Errc::io, "--file_read: '{}' has shrunk", stream_.file_read);
      if (next_ <= wanted) continue;
      std::copy((*payload)->begin(), (*payload)->end(), memory.begin());
      return (*payload)->size();
    }
  }

 private:
  Result<std::optional<std::span<const std::byte>>> read_next() {
    auto payload = reader_->next();
    if (!payload) return payload.error().within("--file_read");
    if (!*payload) return payload;
    if ((*payload)->size() > stream_.payload_bytes) {
      return wrong_call("--payload_size is {}, but payload {} of '{}' has {} bytes",
                        stream_.payload_bytes, next_, stream_.file_read, (*payload)->size());
    }
    ++next_;
    return payload;
  }

  const StreamPlan& stream_;
  std::optional<RiffReader> reader_;
  std::uint64_t count_ = 0;
  std::uint64_t next_ = 0;
};

template <typename Kind>
Result<std::unique_ptr<Content>> open_content(const StreamPlan& stream) {
  auto content = std::make_unique<Kind>(stream);
  FRAMEWIRE_TRY(content->open());
  return std::unique_ptr<Content>(std::move(content));
}

}  // namespace

Result<std::unique_ptr<Content>> Content::open(const StreamPlan& stream) {
  if (stream.file_read.empty()) {
    return std::unique_ptr<Content>(std::make_unique<PatternContent>(stream));
  }
  return stream.riff ? open_content<RiffContent>(stream) : open_content<FileContent>(stream);
}

}  // namespace framewire::cdi_test
