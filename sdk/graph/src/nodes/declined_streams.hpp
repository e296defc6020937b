#pragma once

#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framewire/receiver.hpp"

namespace framewire::detail {

/// Finds the streams that a receiver could not take, of which it has no event. Its status costs
/// allocations, so that is due a look only for a while after something has changed. Thread-safe.
class DeclinedStreams {
 public:
  struct Findings {
    std::vector<std::pair<StreamStatus, std::string>> fresh{};  ///< With their senders' names.
    std::string trouble{};  ///< Empty unless a sender that is there has such a stream.
  };

  /// What the application's own `admit` turns down is no loss.
  void observe(ReceiverOptions& options);
  void note_change();
  [[nodiscard]] bool is_look_due();
  Findings look(const Status& receiver);

 private:
  std::mutex mutex_;
  std::set<StreamId> counted_;
  std::set<StreamId> unwanted_;
  Instant next_look_{};
  Instant last_look_{};
};

}  // namespace framewire::detail
