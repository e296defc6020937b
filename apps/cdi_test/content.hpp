#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/pinned.hpp"
#include "framewire/result.hpp"
#include "plan.hpp"

namespace framewire::cdi_test {

/// The bytes of a stream's payloads, to send or to expect. A file starts over when it ends.
class Content : detail::Pinned {
 public:
  /// Reads a file's layout, so that a wrong one is refused before the test begins.
  static Result<std::unique_ptr<Content>> open(const StreamPlan& stream);

  virtual ~Content() = default;

  /// Writes a payload into `memory`, which has room for the largest, and returns its size.
  /// `is_reused` says that the memory still holds another payload of this content.
  virtual Result<std::uint64_t> write(std::uint64_t index, std::span<std::byte> memory,
                                      bool is_reused) = 0;
};

}  // namespace framewire::cdi_test
