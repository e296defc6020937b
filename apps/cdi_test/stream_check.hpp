#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "content.hpp"
#include "end.hpp"
#include "framewire/receiver_events.hpp"
#include "recording.hpp"
#include "stamp_check.hpp"

namespace framewire::cdi_test {

/// Compares what arrives on one stream with what its flags say, and records it.
class StreamCheck {
 public:
  static Result<StreamCheck> open(const Setting& setting, const StreamPlan& plan);

  [[nodiscard]] const StreamPlan& plan() const { return plan_; }
  /// How many payloads the payloads themselves have shown to be missing.
  [[nodiscard]] std::uint64_t missing() const { return missing_; }

  /// Payload errors go to the tally; what is returned is fatal.
  Result<void> check(const Arrival& arrival, Tally& tally);

  /// The next payload may be the first of a sender that has started over.
  void expect_restart() { may_restart_ = true; }

  Result<void> finish() { return recording_ ? recording_->finish() : Result<void>(); }

 private:
  StreamCheck(const Setting& setting, const StreamPlan& plan);

  [[nodiscard]] bool has_pattern() const { return *plan_.pattern < Pattern::none; }
  [[nodiscard]] bool checks_stamps() const;
  [[nodiscard]] std::string about(std::string_view problem) const;

  Result<void> inspect(const Arrival& arrival, Tally& tally);
  void follow_index(const Payload& payload, UserData user_data, Tally& tally);
  Result<void> check_size(std::uint64_t bytes) const;
  Result<void> check_config(const StreamRef& stream, bool without_config);
  Result<void> take_config(const cdi::Config& config);
  void check_stamps(const Arrival& arrival, UserData user_data, Tally& tally);
  Result<void> check_bytes(const Payload& payload);
  Result<void> record(const Payload& payload, Tally& tally);

  const Setting& setting_;
  const StreamPlan& plan_;
  std::unique_ptr<Content> content_;
  std::vector<std::byte> expected_;
  std::optional<Recording> recording_;
  std::vector<std::byte> gathered_;

  std::uint64_t index_ = 0;
  std::uint64_t missing_ = 0;
  bool may_restart_ = false;
  StreamRef configured_;  // The stream as it was when its config was last checked.
  Format format_;
  std::optional<StampCheck> stamps_;
  std::uint64_t last_timestamp_ns_ = 0;
};

}  // namespace framewire::cdi_test
