#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framewire/cdi_profile.hpp"
#include "framewire/engine.hpp"
#include "framewire/time.hpp"
#include "stamps.hpp"

// What a command line asks for.
namespace framewire::cdi_test {

/// A value of --adapter, and the URL that it stands for.
struct Transport {
  std::string_view name;
  std::string_view scheme;  ///< With its "://".
  std::string_view options{};

  /// Whether the peer is AWS CDI's kind, which never says what it has received.
  [[nodiscard]] bool is_cdi() const { return scheme == "cdi://"; }
  [[nodiscard]] bool is_local() const { return scheme == "shm://"; }
};

inline constexpr std::array<Transport, 9> kTransports{{
    {"EFA", "cdi://"},
    {"SOCKET_LIBFABRIC", "cdi://", "provider=sockets"},
    {"SOCKET", "cdi://", "provider=udp"},
    {"TCP", "tcp://"},
    {"VERBS", "verbs://"},
    {"NATIVE_EFA", "efa://"},
    {"FABRIC", "fabric://"},
    {"SHM", "shm://"},
    {"AUTO", ""},
}};

enum class Severity : std::uint8_t { fatal, critical, error, warning, info, verbose, debug };
enum class Pattern : std::uint8_t { same, inc, shl, shr, none, ignore };
enum class Direction : std::uint8_t { tx, rx };

struct Place {
  std::string ip;
  std::optional<std::uint16_t> port;

  friend auto operator<=>(const Place&, const Place&) = default;
};

struct StreamPlan {
  std::uint64_t payload_bytes = 0;
  std::optional<std::uint16_t> id;  ///< Nothing for RAW.
  std::optional<Pattern> pattern;
  std::uint64_t seed = 0;
  std::string file_read;
  std::string file_write;
  bool riff = false;
  std::uint64_t config_skip = 0;
  std::optional<cdi::Config> config;
  bool any_config = false;  ///< --avm_autorx
  Place destination;        ///< With -XS.

  /// The identifier as patterns and user data hold it.
  [[nodiscard]] std::uint16_t wire_id() const { return id.value_or(0xffff); }
  [[nodiscard]] bool has_config_at(std::uint64_t index) const {
    return index % (config_skip + 1) == 0;
  }
};

struct ConnectionPlan {
  std::size_t position = 0;  ///< On the command line, from 0.
  std::string name;
  bool many_destinations = false;  ///< -XS
  std::optional<Direction> direction;
  bool avm = false;
  Place place;
  std::string bind_ip;
  Rational rate;
  std::uint64_t payloads = 0;  ///< For each stream; 0 is endless.
  std::optional<Duration> tx_timeout;
  bool scatter_gather = false;
  Duration rx_delay{};
  bool keep_alive = false;
  std::optional<std::uint32_t> core;
  std::optional<std::uint32_t> thread;
  Duration stats_period = std::chrono::seconds(1);
  std::vector<StreamPlan> streams;

  [[nodiscard]] bool sends() const { return direction == Direction::tx; }
};

struct LogPlan {
  std::string path;
  bool per_connection = false;
  bool errors_to_stderr = false;
  Severity level = Severity::debug;
  bool configs = false;
  bool library_detail = false;
  bool timestamps = false;
};

struct TestPlan {
  /// Help or the version, which is printed in place of a test.
  std::optional<std::string> answer;
  std::vector<std::string> notices;

  const Transport* transport = nullptr;
  std::string url_options;
  LibraryPaths libraries;
  Duration connect_timeout = std::chrono::seconds(600);
  std::uint64_t loops = 1;  ///< 0 is endless.
  bool checks_user_data = true;
  StampRule stamp_rule = StampRule::exact;  ///< Of senders.
  LogPlan log;
  std::vector<ConnectionPlan> connections;
};

}  // namespace framewire::cdi_test
