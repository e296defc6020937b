#include "adapters/verbs/options.hpp"

#include "base/errors.hpp"

namespace framewire::detail::verbs {
namespace {

/// Leaves `value` alone if the option is absent.
template <typename Value>
Result<void> read_byte(const Url& url, std::string_view name, std::uint8_t least, std::uint8_t most,
                       Value& value) {
  if (!url.option(name)) return {};
  const Result<std::uint64_t> number = url.number(name, least, least, most);
  if (!number) return number.error();
  value = static_cast<std::uint8_t>(*number);
  return {};
}

}  // namespace

Result<Options> Options::of(const Url& url) {
  Options options;
  options.choice.device = url.option("device").value_or("");
  FRAMEWIRE_TRY(read_byte(url, "port", 1, 255, options.choice.port));
  FRAMEWIRE_TRY(read_byte(url, "gid", 0, 255, options.choice.gid_index));
  FRAMEWIRE_TRY(read_byte(url, "cm", 0, 1, options.use_cm));
  FRAMEWIRE_TRY(read_byte(url, "sl", 0, 15, options.service_level));
  FRAMEWIRE_TRY(read_byte(url, "ack_timeout", 1, 31, options.retry.ack_timeout));
  FRAMEWIRE_TRY(read_byte(url, "retries", 0, 7, options.retry.retries));

  const Result<std::uint64_t> mtu = url.number("mtu", options.max_mtu_bytes, 256, 4096);
  if (!mtu || !is_valid_mtu(*mtu)) {
    return fail(Errc::invalid_argument, "mtu={} is not one of 256, 512, 1024, 2048 and 4096",
                *url.option("mtu"));
  }
  options.max_mtu_bytes = static_cast<std::uint32_t>(*mtu);
  // The two low bits of the traffic class belong to congestion notification.
  if (url.dscp) options.traffic_class = static_cast<std::uint8_t>(*url.dscp << 2U);
  return options;
}

}  // namespace framewire::detail::verbs
