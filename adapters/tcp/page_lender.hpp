#pragma once

#include <cstddef>
#include <optional>

#include "base/descriptor.hpp"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"

namespace framewire::detail::tcp {

/// Passes pages to a socket by reference, through a pipe, so that the sender copies nothing.
class PageLender {
 public:
  /// Nothing where the system gives no pipe that is large enough to pay off.
  static std::optional<PageLender> create();

  /// Puts the first of `bytes` into the empty pipe, and returns how many. Nothing means that the
  /// system refuses to lend; no byte has moved then.
  std::optional<std::size_t> load(Segment bytes);

  /// Moves what it can from the pipe to the socket, and returns how much.
  Result<std::size_t> unload(int socket);

  [[nodiscard]] bool is_loaded() const noexcept { return loaded_bytes_ != 0; }

 private:
  PageLender(Descriptor read_end, Descriptor write_end)
      : read_end_(std::move(read_end)), write_end_(std::move(write_end)) {}

  Descriptor read_end_;
  Descriptor write_end_;
  std::size_t loaded_bytes_ = 0;
};

}  // namespace framewire::detail::tcp
