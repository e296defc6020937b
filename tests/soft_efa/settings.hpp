// What the environment says about the device, and the device's messages.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "control.hpp"

namespace soft_efa {

/// docs/testing.md describes each variable.
struct Settings {
  Generation generation = Generation::write;
  std::string host;
  std::string sysfs_path;
  std::chrono::microseconds jitter{};
  std::chrono::milliseconds timeout{};
  std::uint64_t seed = 0;
  bool has_interrupts = true;
  bool has_link = true;
  bool limits_locked_memory = false;
  bool prints_counters = false;
  bool is_tracing = false;
};

const Settings& settings();
inline bool can(Generation needed) { return settings().generation >= needed; }

[[gnu::format(printf, 1, 2)]] void trace(const char* format, ...);
/// For a misuse that would hang or corrupt a process on hardware.
[[noreturn]] void die(const char* reason);

}  // namespace soft_efa
