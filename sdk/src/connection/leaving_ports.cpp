#include "connection/leaving_ports.hpp"

#include "base/waiting.hpp"
#include "io/loop.hpp"

namespace framewire::detail {
namespace {

constexpr Duration kLeavingTime = std::chrono::milliseconds(200);
constexpr Duration kLeavingCheckInterval = std::chrono::milliseconds(1);

}  // namespace

void LeavingPorts::add(OpenPort open) {
  open.port->leave();
  const std::lock_guard lock(mutex_);
  entries_.push_back({std::move(open), loop().now() + kLeavingTime});
  wake();
}

void LeavingPorts::wait() {
  if (!loop().can_be_waited_for()) return;
  std::unique_lock lock(mutex_);
  wait_for(emptied_, lock, kLeavingTime, [&] { return entries_.empty(); });
}

Instant LeavingPorts::step(Instant now) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    if (now >= entry.deadline || entry.open.port->has_left()) entry.open.port.reset();
  }
  std::erase_if(entries_, [](const Entry& entry) { return !entry.open.port; });
  if (!entries_.empty()) return now + kLeavingCheckInterval;
  emptied_.notify_all();
  return kNever;
}

}  // namespace framewire::detail
