#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "framewire/source.hpp"
#include "receiver/inbound_stream.hpp"

namespace framewire::detail {

/// What lasts of a sender when it is restarted. Its incarnations share it.
class LastingSource : Pinned {
 public:
  LastingSource(SourceId id, std::size_t most_names) noexcept : id_(id), most_names_(most_names) {}

  [[nodiscard]] SourceId id() const noexcept { return id_; }
  [[nodiscard]] std::uint64_t incarnation() const noexcept { return incarnation_; }
  void begin_incarnation() noexcept { ++incarnation_; }

  /// Makes `stream` the source's stream of its name, and returns the one that was, or null.
  std::shared_ptr<const InboundStream> adopt(const std::shared_ptr<const InboundStream>& stream) {
    auto previous = std::exchange(streams_[stream->name()], stream);
    if (streams_.size() > most_names_) {
      const auto age = [](const auto& entry) {
        return std::pair(entry.second->is_current(), entry.second->id());
      };
      streams_.erase(std::ranges::min_element(streams_, {}, age));
    }
    return previous;
  }

  Tally tally;

 private:
  const SourceId id_;
  const std::size_t most_names_;
  std::uint64_t incarnation_ = 0;
  std::map<std::string, std::shared_ptr<const InboundStream>> streams_;
};

}  // namespace framewire::detail
