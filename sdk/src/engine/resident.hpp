#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine_core.hpp"

namespace framewire::detail {

/// The part of a sender or receiver that lives on an I/O thread, as other threads reach it.
template <typename Inside>
class Resident : Pinned {
 public:
  explicit Resident(std::shared_ptr<EngineCore> engine)
      : engine_(std::move(engine)), loop_(engine_->next_loop()) {}

  [[nodiscard]] EngineCore& engine() const noexcept { return *engine_; }
  [[nodiscard]] Loop& loop() const noexcept { return loop_; }

  template <typename... Args>
  void start(Args&... args) {
    loop_.call([&] { inside_ = std::make_shared<Inside>(*engine_, loop_, args...); });
  }

  /// Runs `task` on the loop, unless the inside is leaving or gone.
  template <typename T, typename Task>
  Result<T> ask(Task task) const {
    std::optional<Result<T>> result;
    loop_.call([&] {
      if (inside_ && !leaving_) result.emplace(task(*inside_));
    });
    if (!result) return Error::fixed(Errc::closed, "it is closed");
    return *std::move(result);
  }

  [[nodiscard]] std::vector<std::string> listening_urls() const {
    auto urls = ask<std::vector<std::string>>([](Inside& inside) { return inside.listening(); });
    return urls ? *std::move(urls) : std::vector<std::string>{};
  }

  [[nodiscard]] Status status() const {
    Status result;
    loop_.call([&] { result = inside_ ? inside_->status() : last_status_; });
    return result;
  }

  /// Says goodbye and destroys the inside, then runs `last` on the loop. Any number of threads
  /// may do so at once; none returns before it is done.
  template <typename Last>
  void stop(Last last) {
    std::shared_ptr<Inside> leaving;
    loop_.call([&] {
      if (inside_ && !std::exchange(leaving_, true)) inside_->leave();
      leaving = inside_;
    });
    if (leaving) leaving->leaving_ports().wait();
    loop_.call([&] {
      if (inside_) last_status_ = inside_->status();
      inside_.reset();
      leaving.reset();
      last();
    });
  }

 private:
  std::shared_ptr<EngineCore> engine_;
  Loop& loop_;
  // These belong to the loop.
  std::shared_ptr<Inside> inside_;
  bool leaving_ = false;
  Status last_status_;
};

}  // namespace framewire::detail
