#pragma once

#include <atomic>
#include <memory>

#include "base/histogram.hpp"
#include "framewire/receiver_events.hpp"

namespace framewire::detail {

/// How many of one sender's events, payloads aside, the application has yet to take.
using Backlog = std::atomic<std::uint32_t>;

/// An event, and what is to be counted when the application takes it.
struct Notice {
  ReceiverEvent event;
  std::shared_ptr<Histogram> latency;
  std::shared_ptr<Backlog> backlog;

  ReceiverEvent take(Instant now) && {
    if (latency) latency->record(now - std::get<Arrival>(event).sent_at);
    if (backlog) --*backlog;
    return std::move(event);
  }
};

}  // namespace framewire::detail
