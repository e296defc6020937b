#pragma once

#include <optional>
#include <string>

#include "file.hpp"
#include "framewire/payload.hpp"
#include "framewire/riff.hpp"
#include "plan.hpp"

namespace framewire::cdi_test {

/// The file of --file_write: payloads end to end, or with --riff one to a chunk.
class Recording {
 public:
  /// Replaces a file that exists, as cdi_test does.
  static Result<Recording> create(const StreamPlan& stream);

  /// The payload is with the kernel when this returns.
  Result<void> write(Segment payload);
  Result<void> finish();

 private:
  std::string path_;
  File file_;
  std::optional<RiffWriter> riff_;
};

}  // namespace framewire::cdi_test
