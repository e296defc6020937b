#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/errors.hpp"
#include "common/settings.hpp"
#include "framewire/connection.hpp"
#include "framewire/engine.hpp"

namespace framewire::gst {

/// Warnings on their way to the bus. A bus's handlers may do anything, so they are run by a
/// streaming thread and never by the library's. Safe to call from any thread.
class Warnings {
 public:
  void add(std::string text);
  std::optional<std::string> take();

 private:
  std::mutex mutex_;
  std::deque<std::string> texts_;
};

/// What a shared sender or receiver is opened with.
struct Groundwork {
  /// The engine has one thread, and its warnings go to `warnings`.
  static Result<Groundwork> lay(const Settings& settings);

  Settings settings;
  std::shared_ptr<Warnings> warnings;
  Engine engine;
  ConnectionOptions connection;
};

/// Refuses an element whose settings for the connection are not those that it was opened with.
Result<void> check_agreement(const Settings& opened, const Settings& joining);

/// An element's share in the one `End` that the process has for a URL. An End has
/// `static Result<std::shared_ptr<End>> open(Groundwork)` and `groundwork()`.
template <typename End>
class Share {
 public:
  static Result<Share> join(const Settings& settings) {
    const std::lock_guard lock(mutex_);
    std::erase_if(ends_, [](const auto& entry) { return entry.second.expired(); });
    if (auto end = ends_[settings.url].lock()) {
      FRAMEWIRE_TRY(check_agreement(end->groundwork().settings, settings));
      return Share(std::move(end));
    }
    auto groundwork = Groundwork::lay(settings);
    FRAMEWIRE_TRY(groundwork);
    auto end = End::open(*std::move(groundwork));
    FRAMEWIRE_TRY(end);
    ends_[settings.url] = *end;
    return Share(*std::move(end));
  }

  Share(Share&&) noexcept = default;
  Share& operator=(Share&&) = delete;

  /// The last one closes the End under the lock, so that the next to join finds its port free.
  ~Share() {
    if (!end_) return;
    const std::lock_guard lock(mutex_);
    end_.reset();
  }

  End* operator->() const noexcept { return end_.get(); }

 private:
  explicit Share(std::shared_ptr<End> end) : end_(std::move(end)) {}

  static inline std::mutex mutex_;
  static inline std::map<std::string, std::weak_ptr<End>> ends_;
  std::shared_ptr<End> end_;
};

}  // namespace framewire::gst
