#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framewire/result.hpp"
#include "net/url.hpp"

namespace framewire::detail::verbs {

inline constexpr std::array<std::string_view, 8> kOptionNames{
    "device", "port", "gid", "cm", "mtu", "sl", "ack_timeout", "retries"};

/// What the user says about the port. The rest follows from the IP address.
struct PortChoice {
  std::string device{};
  std::optional<std::uint8_t> port{};
  std::optional<std::uint8_t> gid_index{};
};

/// How long a queue pair bears with an unanswered packet.
struct RetryPolicy {
  std::uint8_t ack_timeout = 14;  ///< 4.096 us times two to this power: 67 ms.
  /// Not the 7 that the field allows, which Soft-RoCE takes to mean for ever.
  std::uint8_t retries = 6;
};

struct Options {
  PortChoice choice{};
  bool use_cm = false;
  std::uint32_t max_mtu_bytes = 4096;
  std::optional<std::uint8_t> service_level{};
  std::optional<std::uint8_t> traffic_class{};
  RetryPolicy retry{};

  static Result<Options> of(const Url& url);
};

constexpr bool is_valid_mtu(std::uint64_t bytes) noexcept {
  return bytes == 256 || bytes == 512 || bytes == 1024 || bytes == 2048 || bytes == 4096;
}

}  // namespace framewire::detail::verbs
