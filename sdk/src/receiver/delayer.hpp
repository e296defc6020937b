#pragma once

#include "io/loop.hpp"
#include "io/mailbox.hpp"
#include "receiver/delay_line.hpp"

namespace framewire::detail {

/// Runs a delay line on a loop, in front of the application's mailbox.
class Delayer final : public Worker {
 public:
  Delayer(Loop& loop, Duration delay, Mailbox<Notice>& notices)
      : Worker(loop), line_(delay), notices_(notices) {}

  void push(Notice notice) {
    line_.push(std::move(notice), loop().now());
    wake();
  }

  Instant step(Instant now) override {
    while (auto notice = line_.pop(now)) notices_.push(*std::move(notice));
    return line_.next_deadline().value_or(kNever);
  }

 private:
  DelayLine line_;
  Mailbox<Notice>& notices_;
};

}  // namespace framewire::detail
