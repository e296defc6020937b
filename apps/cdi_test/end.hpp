#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/pinned.hpp"
#include "framewire/engine.hpp"
#include "log.hpp"
#include "plan.hpp"
#include "tally.hpp"

namespace framewire::cdi_test {

/// The longest that an end sleeps, and so how soon it sees a signal or prints a row that is due.
inline constexpr Duration kLongestSleep = std::chrono::milliseconds(50);
/// As long on every adapter as on AWS CDI's wire, where a peer outlasts a stall of a few seconds.
inline constexpr Duration kSilenceTimeout = std::chrono::seconds(7);

/// What one connection works with. All of it outlives the connection's ends.
struct Setting {
  const TestPlan& test;
  const ConnectionPlan& connection;
  const std::atomic<int>& signal;  ///< Not 0 once the test has to stop.
  Engine engine;
  Log log;

  /// Where to listen or to dial.
  [[nodiscard]] std::string url_of(const Place& place) const;
};

/// The sending or receiving end of one connection, for one run of the test.
class End : detail::Pinned {
 public:
  virtual ~End() = default;

  /// Opens files and ports, so that what is wrong with them shows before any connection runs.
  virtual Result<void> open() = 0;

  /// Returns closed, with the payloads done, the tally failed, or a signal caught.
  virtual void run(Tally& tally) = 0;
};

std::unique_ptr<End> make_sending_end(const Setting& setting);
std::unique_ptr<End> make_receiving_end(const Setting& setting);

}  // namespace framewire::cdi_test
