#include "framewire/cdi_profile.hpp"
#include "fuzz/targets.hpp"

namespace framewire::fuzz {

// The input is a URI, a line break and the config's data.
void cdi_config(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  const std::string_view uri = text.substr(0, text.find('\n'));
  const std::string_view data = text.substr(std::min(uri.size() + 1, text.size()));
  const auto baseline = cdi::to_baseline({std::string(uri), std::string(data)});
  if (!baseline) return FUZZ_REQUIRE(is_one_line(baseline.error().message()));
  FUZZ_REQUIRE(validate(baseline->format));

  // A config cannot say that a label is unknown, so the first writing may fill in defaults.
  const auto config = cdi::to_config(*baseline);
  if (!config) return FUZZ_REQUIRE(is_one_line(config.error().message()));
  const auto again = cdi::to_baseline(*config);
  FUZZ_REQUIRE(again && max_payload_bytes(again->format) == max_payload_bytes(baseline->format));
  const auto rewritten = cdi::to_config(*again);
  FUZZ_REQUIRE(rewritten);
  const auto settled = cdi::to_baseline(*rewritten);
  FUZZ_REQUIRE(settled && *settled == *again);
}

}  // namespace framewire::fuzz
