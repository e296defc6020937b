#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.hpp"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"

namespace framewire::detail {

/// Where a recording goes. It is claimed at once, so that a wrong path shows before anything is on
/// air; but until the first write an old file keeps its bytes, and a new one does not outlive this.
class OutputFile {
 public:
  OutputFile() = default;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { (void)close(); }

  /// "-" is standard output. Pipes and devices need no `overwrite`.
  Result<void> open(const std::string& path, bool overwrite);

  Result<void> write(Segment bytes);
  /// As lseek().
  std::int64_t seek(std::int64_t offset, int whence);
  Result<void> close();
  /// For a writer that opens the file by itself: returns its path, and counts it as written.
  const std::string& hand_over() noexcept {
    written_ = true;
    return path_;
  }

  [[nodiscard]] bool seekable() const noexcept { return regular_; }
  /// For messages.
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  [[nodiscard]] Error write_error() const;

  std::string path_;
  std::string name_;
  Descriptor descriptor_;
  bool regular_ = false;
  bool created_ = false;
  bool written_ = false;
};

}  // namespace framewire::detail
