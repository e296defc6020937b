#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "framewire/export.hpp"
#include "framewire/result.hpp"

// The RIFF files of AWS CDI's cdi_test: payloads, one to a chunk, with no timestamps or format.
// One thread at a time may use a reader or a writer.
namespace framewire {

namespace detail {
struct RiffFile;
struct FRAMEWIRE_API RiffClose {
  void operator()(RiffFile* file) const noexcept;
};
}  // namespace detail

inline constexpr std::uint32_t kMaxRiffPayloadBytes = 64U << 20U;

class FRAMEWIRE_API RiffReader {
 public:
  /// It also reads a file whose writer never finished.
  static Result<RiffReader> open(const std::string& path);

  /// The next payload, which is good until the next call; nothing at the end of the file.
  Result<std::optional<std::span<const std::byte>>> next();

  /// Goes back to the first payload.
  Result<void> rewind();

 private:
  RiffReader() = default;
  std::unique_ptr<detail::RiffFile, detail::RiffClose> file_;
};

struct RiffWriterOptions {
  bool overwrite = false;  ///< Otherwise a file that exists is refused.
};

class FRAMEWIRE_API RiffWriter {
 public:
  static Result<RiffWriter> create(const std::string& path, const RiffWriterOptions& options = {});

  /// The payload is with the kernel when this returns, so it outlives a crash of the program.
  /// A file holds up to 4 GiB.
  Result<void> write(std::span<const std::byte> payload);

  /// Writes the file's size into its header, and closes it. The destructor does the same, but
  /// cannot report a failure.
  Result<void> finish();

 private:
  RiffWriter() = default;
  std::unique_ptr<detail::RiffFile, detail::RiffClose> file_;
};

}  // namespace framewire
