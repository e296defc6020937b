#pragma once

#include <atomic>
#include <memory>

#include "base/histogram.hpp"
#include "framewire/receiver.hpp"
#include "io/mailbox.hpp"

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

/// What a receiver's I/O thread shares with the application's threads.
struct ReceiverDesk {
  ReceiverDesk(ReceiverOptions settings, EventFlag flag)
      : options(std::move(settings)), notices(std::move(flag)) {}

  const ReceiverOptions options;
  Mailbox<Notice> notices;
};

/// Posts the events of one sender.
class Notifier {
 public:
  explicit Notifier(Mailbox<Notice>& notices) : notices_(notices) {}

  void post(Arrival arrival, std::shared_ptr<Histogram> latency) const {
    notices_.push({std::move(arrival), std::move(latency), nullptr});
  }

  void post(ReceiverEvent event) const {
    ++*backlog_;
    notices_.push({std::move(event), nullptr, backlog_});
  }

  [[nodiscard]] std::uint32_t backlog() const noexcept { return *backlog_; }

 private:
  Mailbox<Notice>& notices_;
  std::shared_ptr<Backlog> backlog_ = std::make_shared<Backlog>(0);
};

}  // namespace framewire::detail
