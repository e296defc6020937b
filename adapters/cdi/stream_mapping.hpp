#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "framewire/cdi_profile.hpp"
#include "framewire/stream_info.hpp"

// Streams to and from CDI's terms, as framewire/cdi_profile.hpp describes it.

namespace framewire::detail::cdi_wire {

/// How a stream is sent.
struct Labelling {
  bool is_avm = false;
  std::optional<std::uint16_t> stream_id;  ///< If the application chose one.
  std::optional<cdi::Config> config;
  std::size_t group_bytes = 1;  ///< What a packet should not cut in two.
};

/// Refuses a stream that CDI cannot carry.
Result<Labelling> labelling_of(const Format& format, const Attributes& attributes);

/// How a stream arrives.
struct Description {
  Format format;
  Attributes attributes;
};

/// Its format takes a payload of `payload_bytes`, and where sizes may vary has room for
/// `room_bytes`, which is no less. A RAW connection has no stream identifier.
Description description_of(std::optional<std::uint16_t> stream_id,
                           const std::optional<cdi::Config>& config, std::uint64_t payload_bytes,
                           std::uint64_t room_bytes);

}  // namespace framewire::detail::cdi_wire
