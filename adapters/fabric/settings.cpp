#include "adapters/fabric/settings.hpp"

#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail::fabric {
namespace {

using OptionNames = std::array<std::string_view, 5>;
constexpr OptionNames kEfaOptions{"fabric", "device", "writes", "window", "packet"};
constexpr OptionNames kAnyOptions{"provider", "device", "writes", "window", "packet"};

Result<void> read_limits(const Url& url, Settings& settings) {
  const Result<std::uint64_t> writes = url.number("writes", 1, 0, 1);
  FRAMEWIRE_TRY(writes);
  settings.writes = *writes != 0;

  const Result<std::uint64_t> window = url.number("window", settings.window, 4, 1024);
  FRAMEWIRE_TRY(window);
  settings.window = static_cast<std::uint32_t>(*window);

  const Result<std::uint64_t> packet = url.number("packet", settings.packet_bytes, 1024, 65536);
  FRAMEWIRE_TRY(packet);
  settings.packet_bytes = static_cast<std::uint32_t>(*packet);
  return {};
}

}  // namespace

std::span<const std::string_view> Settings::option_names(Scheme scheme) {
  return scheme == Scheme::efa ? kEfaOptions : kAnyOptions;
}

Result<Settings> Settings::read(Scheme scheme, const Url& url) {
  Settings settings;
  settings.provider =
      scheme == Scheme::efa ? "efa" : lower_case(url.option("provider").value_or("tcp"));
  if (settings.provider.empty()) {
    return fail(Errc::invalid_argument, "provider= is empty; name one, such as tcp or shm");
  }
  if (settings.provider == "efa") {
    // Always named, since libfabric lists efa-direct first whenever it fits the hints.
    settings.fabric = lower_case(url.option("fabric").value_or("efa"));
    if (settings.fabric != "efa" && settings.fabric != "efa-direct") {
      return fail(Errc::invalid_argument, "fabric={} is neither efa nor efa-direct",
                  printable(settings.fabric));
    }
  }
  settings.device = url.option("device").value_or("");
  FRAMEWIRE_TRY(read_limits(url, settings));
  return settings;
}

}  // namespace framewire::detail::fabric
