#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "framewire/connection.hpp"
#include "log.hpp"
#include "plan.hpp"

namespace framewire::cdi_test {

/// One connection's counts, its statistics table and its verdict.
class Tally {
 public:
  Tally(const ConnectionPlan& plan, const Log& log);

  void count_payload(Duration latency, bool is_late);
  void count_dropped(std::uint64_t payloads) { dropped_ += payloads; }
  /// Payloads that were transferred or dropped.
  [[nodiscard]] std::uint64_t settled() const { return transferred_ + dropped_; }

  void on_connection(const ConnectionEvent& event);
  [[nodiscard]] std::size_t connected_peers() const { return connected_.size(); }

  /// Fails the test, unless it has --keep_alive.
  void payload_error(std::string_view problem);
  void fatal(std::string_view problem);
  [[nodiscard]] bool has_failed() const { return failed_; }

  void print_row_if_due(Instant now);
  void print_summary();

 private:
  struct Span {
    std::int64_t least = 0;
    std::int64_t most = 0;
  };

  void print_row(Instant now);
  [[nodiscard]] std::int64_t percentile(std::uint64_t percent) const;

  const ConnectionPlan& plan_;
  const Log& log_;
  std::uint64_t transferred_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t late_ = 0;
  std::uint64_t errors_ = 0;
  bool failed_ = false;

  std::set<PeerId> connected_;
  std::uint64_t peers_lost_ = 0;
  std::uint64_t peers_back_ = 0;

  std::optional<Span> overall_us_;
  std::map<std::int64_t, std::uint64_t> recent_us_;  // How often each latency was seen.
  std::uint64_t recent_count_ = 0;
  std::uint64_t rows_ = 0;
  Instant last_row_;
  Duration cpu_at_last_row_;
};

}  // namespace framewire::cdi_test
