#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framewire/export.hpp"
#include "framewire/result.hpp"

namespace framewire {

namespace detail {
class EngineCore;
struct EngineAccess;
}  // namespace detail

enum class LogLevel : std::uint8_t { debug, info, warning, error };

FRAMEWIRE_API std::string_view to_string(LogLevel level) noexcept;

/// Where to load vendor libraries from. Empty means the system's. None is loaded until its
/// adapter is chosen.
struct LibraryPaths {
  std::string libfabric{};
  std::string libibverbs{};
  std::string librdmacm{};
};

struct EngineOptions {
  /// I/O threads. Each sender or receiver lives on one of them, taken in turn.
  std::uint32_t threads = 1;
  /// Spin instead of sleeping: lower latency, for a whole core a thread.
  bool busy_poll = false;
  /// The cores that the threads are pinned to, in turn. Empty leaves them free.
  std::vector<std::uint32_t> cores{};
  /// A SCHED_FIFO priority from 1 to 99; 0 keeps the normal scheduler.
  std::uint32_t realtime_priority = 0;
  /// Gets one printable line at a time, on any thread. It must not block or call the library.
  std::function<void(LogLevel, std::string_view)> log{};
  LogLevel log_level = LogLevel::info;
  LibraryPaths libraries{};
};

/// Owns the I/O threads. Copies share them, and they end with the last copy, sender and receiver.
class FRAMEWIRE_API Engine {
 public:
  static Result<Engine> create(EngineOptions options = {});

 private:
  friend struct detail::EngineAccess;
  explicit Engine(std::shared_ptr<detail::EngineCore> core) noexcept;
  std::shared_ptr<detail::EngineCore> core_;
};

}  // namespace framewire
