#pragma once

#include <cstdint>
#include <optional>

#include "cdi_avm_api.h"
#include "framewire/cdi_profile.hpp"
#include "framewire/sender.hpp"

namespace framewire::detail::cdi_api {

/// Keeps a Stream fit for what a CDI program sends, which declares neither streams nor sizes ahead.
///
/// The stream has the format of its baseline config, so that any Framewire receiver understands it.
/// CDI never checks a payload against its config: one that contradicts it makes the stream raw
/// until the config changes. Either way the config itself travels in the attributes.
class TxStream {
 public:
  /// Without an identifier it is a RAW connection's stream.
  TxStream(std::optional<std::uint16_t> identifier, std::uint32_t depth)
      : identifier_(identifier), depth_(depth) {}

  /// The stream for the next payload. Errc::full while one of another kind is still draining.
  Result<Stream*> prepare(Sender& sender, const CdiAvmConfig* config, std::uint64_t bytes);

 private:
  [[nodiscard]] Attributes attributes(const std::optional<cdi::Config>& config) const;
  Result<void> apply(Sender& sender, const Format& format, Attributes attributes);

  std::optional<std::uint16_t> identifier_;
  std::uint32_t depth_;
  std::optional<cdi::Config> config_;
  Format described_ = RawFormat{};  ///< By the config.
  Format format_;
  std::optional<Stream> stream_;
};

}  // namespace framewire::detail::cdi_api
