#include "settings.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace soft_efa {
namespace {

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : otherwise;
}

std::uint32_t number_in(const char* name, const char* otherwise) {
  const std::string text = variable(name, otherwise);
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != 0) die((std::string(name) + " must be a number").c_str());
  return number;
}

Generation generation_named(std::string_view name) {
  if (name == "send") return Generation::send;
  if (name == "read") return Generation::read;
  if (name == "write") return Generation::write;
  if (name == "unsolicited") return Generation::unsolicited;
  die("SOFT_EFA_GENERATION must be send, read, write or unsolicited");
}

}  // namespace

const Settings& settings() {
  // Never destroyed: the device's thread outlives main().
  static const Settings* const all = new Settings{
      .generation = generation_named(variable("SOFT_EFA_GENERATION", "write")),
      .host = variable("SOFT_EFA_HOST", ""),
      .sysfs_path = variable("SYSFS_PATH", "/sys"),
      .jitter = std::chrono::microseconds(number_in("SOFT_EFA_JITTER_US", "100")),
      .timeout = std::chrono::milliseconds(number_in("SOFT_EFA_TIMEOUT_MS", "5000")),
      .seed = number_in("SOFT_EFA_SEED", "1"),
      .has_interrupts = number_in("SOFT_EFA_INTERRUPTS", "1") != 0,
      .has_link = number_in("SOFT_EFA_LINK", "1") != 0,
      .limits_locked_memory = number_in("SOFT_EFA_MEMLOCK", "0") != 0,
      .prints_counters = number_in("SOFT_EFA_COUNTERS", "0") != 0,
      .is_tracing = number_in("SOFT_EFA_TRACE", "0") != 0,
  };
  return *all;
}

void trace(const char* format, ...) {
  if (!settings().is_tracing) return;
  std::array<char, 200> line{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line.data(), line.size(), format, arguments);
  va_end(arguments);
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  std::fprintf(stderr, "soft-efa[%d] %.6f %s\n", getpid(), now.count(), line.data());
}

void die(const char* reason) {
  std::fprintf(stderr, "soft-efa[%d]: %s\n", getpid(), reason);
  std::abort();
}

}  // namespace soft_efa
