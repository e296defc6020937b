#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine_core.hpp"

namespace framewire::detail {

/// Closing waits this long, all told, for a device to let go. It has promised to take under 1 s.
inline constexpr Duration kLongestClose = std::chrono::milliseconds(900);

/// The part of a sender or receiver that lives on an I/O thread, as other threads reach it.
template <typename Object>
class LoopHandle : Pinned {
 public:
  explicit LoopHandle(std::shared_ptr<EngineCore> engine)
      : engine_(std::move(engine)),
        loop_(engine_->next_loop()),
        background_(engine_->make_background()) {}

  [[nodiscard]] EngineCore& engine() const noexcept { return *engine_; }
  [[nodiscard]] Loop& loop() const noexcept { return loop_; }

  template <typename... Args>
  void start(Args&... args) {
    loop_.call([&] { object_ = std::make_shared<Object>(*engine_, loop_, background_, args...); });
  }

  /// Runs `task` on the loop, unless the object is leaving or gone.
  template <typename T, typename Task>
  Result<T> ask(Task task) const {
    std::optional<Result<T>> result;
    loop_.call([&] {
      if (object_ && !leaving_) result.emplace(task(*object_));
    });
    if (!result) return Error::fixed(Errc::closed, "it is closed");
    return *std::move(result);
  }

  [[nodiscard]] std::vector<std::string> listening_urls() const {
    auto urls = ask<std::vector<std::string>>([](Object& object) { return object.listening(); });
    return urls ? *std::move(urls) : std::vector<std::string>{};
  }

  [[nodiscard]] Status status() const {
    Status result;
    loop_.call([&] { result = object_ ? object_->status() : last_status_; });
    return result;
  }

  /// Says goodbye and destroys the object, then runs `last` on the loop. Any number of threads
  /// may do so at once; none returns before it is done. `began` is when the caller began to close.
  template <typename Last>
  void stop(Instant began, Last last) {
    std::shared_ptr<Object> leaving;
    loop_.call([&] {
      if (object_ && !std::exchange(leaving_, true)) object_->leave();
      leaving = object_;
    });
    if (leaving) leaving->leaving_ports().wait();
    Instant deadline;
    loop_.call([&] {
      if (object_) last_status_ = object_->status();
      object_.reset();
      leaving.reset();
      closed_by_ = std::min(closed_by_, began + kLongestClose);
      deadline = closed_by_;
      last();
    });
    background_.wait_until(deadline);
  }

 private:
  std::shared_ptr<EngineCore> engine_;
  Loop& loop_;
  Background background_;
  // These belong to the loop.
  std::shared_ptr<Object> object_;
  bool leaving_ = false;
  Instant closed_by_ = kNever;
  Status last_status_;
};

}  // namespace framewire::detail
