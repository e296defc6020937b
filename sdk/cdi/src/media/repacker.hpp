#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "framewire/format.hpp"
#include "framewire/packing.hpp"

namespace framewire::detail::cdi_api {

/// The layout of CDI's that holds the samples of `format`, or `format` itself if none does: pixel
/// groups without padding, or interleaved s24be. No sample is filtered or resampled to get there.
Format repacked_format(Format format);

/// Moves the samples of one stream's payloads into their repacked_format().
class Repacker {
 public:
  explicit Repacker(Format from) : from_(std::move(from)), to_(repacked_format(from_)) {}

  [[nodiscard]] std::uint64_t repacked_bytes(std::uint64_t source_bytes) const;
  Result<void> repack(Segment source, std::span<std::byte> target);

 private:
  Result<ConstPlanes> planes_to_pack(Segment source);
  Planes scratch_planes();

  Format from_;
  Format to_;
  std::vector<std::byte> scratch_;
};

}  // namespace framewire::detail::cdi_api
