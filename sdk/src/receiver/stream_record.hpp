#pragma once

#include <array>
#include <cstdint>

#include "connection/verdict.hpp"
#include "framewire/source.hpp"

namespace framewire::detail {

/// How far a stream has got, and what became of its payloads. The stream that carries on from it
/// after a relay's restart starts with a copy.
class StreamRecord {
 public:
  /// Payloads that did not simply arrive in time.
  void note(std::uint64_t first, std::uint64_t count, const Verdict& verdict) {
    exceptions_[exception_count_++ % exceptions_.size()] = {first, count, verdict};
  }

  /// What became of a payload that has come again.
  [[nodiscard]] Verdict recall(std::uint64_t sequence, Duration latency) const {
    if (sequence >= expected) return Verdict::dropped(DropReason::closed);
    for (const Exception& exception : exceptions_) {
      if (sequence - exception.first < exception.count) return exception.verdict;
    }
    // The oldest exception that is remembered bounds what can be known.
    const bool is_forgotten = exception_count_ > exceptions_.size() &&
                              sequence < exceptions_[exception_count_ % exceptions_.size()].first;
    return is_forgotten || sequence < lineage.first_sequence ? Verdict{}
                                                             : Verdict::arrived(latency, {});
  }

  Lineage lineage{};
  std::uint64_t expected = 0;
  /// With StreamIntake::confirms, the first payload that the application has yet to confirm.
  std::uint64_t first_unconfirmed = 0;
  bool is_discontinuous = false;  ///< Until the next payload.
  bool is_final = false;          ///< Its stream has ended, or been superseded.

 private:
  struct Exception {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    Verdict verdict;
  };

  std::array<Exception, 64> exceptions_{};
  std::size_t exception_count_ = 0;
};

}  // namespace framewire::detail
