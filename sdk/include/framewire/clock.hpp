#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/result.hpp"
#include "framewire/time.hpp"

namespace framewire {

enum class ClockSource : std::uint8_t {
  kernel_tai,  ///< CLOCK_TAI, whose offset a time daemon has set.
  system_utc,  ///< The system's UTC and 37 leap seconds, since the kernel has no offset.
  house,       ///< The application's own.
};

FRAMEWIRE_API std::string_view to_string(ClockSource source) noexcept;

/// Tells the time in TAI. Hosts agree as well as NTP or PTP holds their clocks together.
class FRAMEWIRE_API Clock {
 public:
  /// The host's clock. Safe to call from any thread.
  Clock() = default;

  /// A house clock, such as a PTP device or a genlocked card. `read` runs on the caller's thread.
  explicit Clock(std::function<Timestamp()> read) : house_(std::move(read)) {}

  [[nodiscard]] Timestamp now() const;

  /// Where now() comes from at present: a daemon may set the kernel's offset at any time.
  [[nodiscard]] ClockSource source() const noexcept;

  /// When this clock will read `time`, as SendOptions::send_at wants it.
  [[nodiscard]] Instant instant_of(Timestamp time) const;

 private:
  std::function<Timestamp()> house_;
};

/// One frame's turn.
struct Tick {
  std::int64_t frame = 0;  ///< Counted from the epoch, as by frame_at().
  Timestamp timestamp{};
  Instant due{};
  /// Frames passed over just before this one; negative if the clock was set back.
  std::int64_t skipped = 0;
};

struct PacerOptions {
  Rational rate{};
  Clock clock{};
  /// A caller that is behind catches up frame by frame, unless by more than this: then the pacer
  /// skips to the present. It does the same if the clock is set back by more.
  Duration max_lag = std::chrono::seconds(1);
};

/// Deals out frame times on the grid of SMPTE ST 2059, so pacers with one rate and clock are in
/// phase on every host, and stay so. One thread at a time may use it.
class FRAMEWIRE_API Pacer {
 public:
  static Result<Pacer> create(PacerOptions options);

  /// The next frame, without waiting for it. The first is the next to start after the first call.
  Tick next();

  /// next(), and a sleep until it is due.
  Tick wait();

 private:
  explicit Pacer(PacerOptions options) noexcept : options_(std::move(options)) {}

  PacerOptions options_;
  std::optional<std::int64_t> next_frame_;
  Timestamp last_reading_{};
};

}  // namespace framewire
