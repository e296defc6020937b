#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/pinned.hpp"
#include "framewire/source.hpp"
#include "receiver/stream_record.hpp"

namespace framewire::detail {

class RemoteSender;

/// What lasts of a sender when it is restarted. Its incarnations share it.
class LastingSource : Pinned {
 public:
  LastingSource(SourceId id, std::size_t most_names) noexcept : id_(id), most_names_(most_names) {}

  [[nodiscard]] SourceId id() const noexcept { return id_; }
  [[nodiscard]] std::uint64_t incarnation() const noexcept { return incarnation_; }
  void begin_incarnation() noexcept { ++incarnation_; }

  /// Keeps the record of the source's stream of this name, and returns the one before, or null.
  std::shared_ptr<const StreamRecord> adopt(const std::string& name,
                                            std::shared_ptr<const StreamRecord> record) {
    // A restarted relay may number its cameras' streams in another order.
    const auto carries_on = [&](const auto& entry) {
      const StreamRecord& old = *entry.second.record;
      return old.is_final && old.lineage.is_same_stream(record->lineage);
    };
    if (const auto own = streams_.find(name); own != streams_.end() && !carries_on(*own)) {
      const auto other = std::ranges::find_if(streams_, carries_on);
      if (other != streams_.end()) std::swap(own->second, other->second);
    }
    auto previous = std::exchange(streams_[name], {std::move(record), ++adoptions_}).record;
    if (streams_.size() > most_names_) {
      const auto worth = [](const auto& entry) {
        return std::pair(!entry.second.record->is_final, entry.second.adoption);
      };
      streams_.erase(std::ranges::min_element(streams_, {}, worth));
    }
    return previous;
  }

  Tally tally;
  RemoteSender* holder = nullptr;  ///< The sender that stands for it, or did when it left.

 private:
  struct Entry {
    std::shared_ptr<const StreamRecord> record;
    std::uint64_t adoption = 0;
  };

  const SourceId id_;
  const std::size_t most_names_;
  std::uint64_t incarnation_ = 0;
  std::uint64_t adoptions_ = 0;
  std::map<std::string, Entry> streams_;
};

}  // namespace framewire::detail
