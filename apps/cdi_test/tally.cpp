#include "tally.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/text.hpp"

namespace framewire::cdi_test {
namespace {

constexpr std::uint64_t kRowsUnderAHeading = 30;
constexpr std::string_view kTableHeading =
    "|      Payload Counts     | Overall (us)  |          Latency since the last row (us)      |"
    "         |      Connection      |\n"
    "| Success | Errors | Late |  Min  |  Max  |  Min  |  P50  |  P90  |  P99  |  Max  | Count |"
    "  CPU%   | Drop Count | Retries |\n";

Duration cpu_time() {
  timespec used{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

}  // namespace

Tally::Tally(const ConnectionPlan& plan, const Log& log)
    : plan_(plan), log_(log), last_row_(Instant::clock::now()), cpu_at_last_row_(cpu_time()) {}

void Tally::count_payload(Duration latency, bool is_late) {
  ++transferred_;
  if (is_late) ++late_;
  const std::int64_t microseconds = std::max<std::int64_t>(latency.count() / 1000, 0);
  const Span before = overall_us_.value_or(Span{microseconds, microseconds});
  overall_us_ = {std::min(before.least, microseconds), std::max(before.most, microseconds)};
  ++recent_us_[microseconds];
  ++recent_count_;
}

void Tally::on_connection(const ConnectionEvent& event) {
  Severity severity = Severity::info;
  if (event.state == ConnectionState::connected) {
    if (connected_.insert(event.peer).second && peers_back_ < peers_lost_) ++peers_back_;
  } else if (connected_.erase(event.peer) != 0 && event.state != ConnectionState::finished) {
    ++peers_lost_;
    severity = Severity::warning;
  }
  log_.write(severity, "{}{}{}{}{}", to_string(event.state),
             event.peer_name.empty() ? "" : ", peer ", event.peer_name,
             event.reason.empty() ? "" : ": ", event.reason);
}

void Tally::payload_error(std::string_view problem) {
  ++errors_;
  failed_ |= !plan_.keep_alive;
  log_.write(Severity::error, "{}", problem);
}

void Tally::fatal(std::string_view problem) {
  failed_ = true;
  log_.write(Severity::fatal, "{}", problem);
}

std::int64_t Tally::percentile(std::uint64_t percent) const {
  std::uint64_t seen = 0;
  for (const auto& [microseconds, count] : recent_us_) {
    seen += count;
    if (seen * 100 >= percent * recent_count_) return microseconds;
  }
  return 0;
}

void Tally::print_row_if_due(Instant now) {
  if (plan_.stats_period != Duration{} && now - last_row_ >= plan_.stats_period) print_row(now);
}

void Tally::print_row(Instant now) {
  const Duration cpu = cpu_time();
  const Duration elapsed = std::max(now - std::exchange(last_row_, now), Duration(1));
  const auto load = 100 * (cpu - std::exchange(cpu_at_last_row_, cpu)) / elapsed;
  const Span overall = overall_us_.value_or(Span{});
  log_.print(
      fmt::format("{}|{:8} |{:7} |{:5} |{:6} |{:6} |{:6} |{:6} |{:6} |{:6} |{:6} |{:6} |{:8} "
                  "|{:11} |{:8} | {}\n",
                  rows_++ % kRowsUnderAHeading == 0 ? kTableHeading : "", transferred_, errors_,
                  late_, overall.least, overall.most, percentile(0), percentile(50), percentile(90),
                  percentile(99), percentile(100), recent_count_, load, peers_lost_, peers_back_,
                  detail::printable(plan_.name)));
  recent_us_.clear();
  recent_count_ = 0;
}

void Tally::print_summary() {
  print_row(Instant::clock::now());
  log_.print(
      fmt::format("Connection[{}] {} Stats:\n"
                  "  Number of payloads transferred[{}]\n"
                  "  Number of payloads dropped    [{}]\n"
                  "  Number of payloads late       [{}]\n"
                  "  Number of payload errors      [{}]\n",
                  detail::printable(plan_.name), plan_.sends() ? "Tx" : "Rx", transferred_,
                  dropped_, late_, errors_));
}

}  // namespace framewire::cdi_test
