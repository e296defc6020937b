#include "framewire/statistics.hpp"

namespace framewire {

std::uint64_t& DropCounts::operator[](DropReason reason) noexcept {
  switch (reason) {
    case DropReason::slow_receiver: return slow_receiver;
    case DropReason::disconnected: return disconnected;
    case DropReason::deadline: return deadline;
    case DropReason::declined: return declined;
    case DropReason::abandoned: return abandoned;
    case DropReason::corrupt: return corrupt;
    case DropReason::closed: break;
  }
  return closed;
}

DropCounts& DropCounts::operator+=(const DropCounts& other) noexcept {
  for (int number = 0; number <= static_cast<int>(DropReason::closed); ++number) {
    const auto reason = static_cast<DropReason>(number);
    (*this)[reason] += other[reason];
  }
  return *this;
}

std::uint64_t DropCounts::total() const noexcept {
  return slow_receiver + disconnected + deadline + declined + abandoned + corrupt + closed;
}

}  // namespace framewire
