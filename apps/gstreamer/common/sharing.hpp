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
struct Setup {
  /// The engine has one thread, and its warnings go to `warnings`.
  static Result<Setup> create(const Settings& settings);

  Settings settings;
  std::shared_ptr<Warnings> warnings;
  Engine engine;
  ConnectionOptions connection;
};

/// Refuses an element whose settings for the connection are not those that it was opened with.
Result<void> check_agreement(const Settings& opened, const Settings& joining);

/// An element's share in the one `End` that the process has for a key. An End has `static
/// std::string key_of(Settings)`, `static Result<std::shared_ptr<End>> open(Setup)`, `setup()` and
/// `close()`.
template <typename End>
class Share {
 public:
  static Result<Share> join(const Settings& settings) {
    const std::lock_guard lock(mutex_);
    auto entry = ends_.find(End::key_of(settings));
    if (entry == ends_.end()) {
      auto setup = Setup::create(settings);
      FRAMEWIRE_TRY(setup);
      auto end = End::open(*std::move(setup));
      FRAMEWIRE_TRY(end);
      entry = ends_.emplace(End::key_of(settings), Entry{*std::move(end)}).first;
    }
    FRAMEWIRE_TRY(check_agreement(entry->second.end->setup().settings, settings));
    ++entry->second.members;
    return Share(entry->second.end);
  }

  Share(Share&&) noexcept = default;
  Share& operator=(Share&&) = delete;
  ~Share() { leave(); }

  /// Returns whether this was the last, which closes the End. That is done under the lock, so that
  /// the next to join finds its port free. The End can still be read afterwards.
  bool leave() {
    if (!end_ || std::exchange(has_left_, true)) return false;
    const std::lock_guard lock(mutex_);
    const auto entry = ends_.find(End::key_of(end_->setup().settings));
    if (--entry->second.members != 0) return false;
    ends_.erase(entry);
    end_->close();
    return true;
  }

  End* operator->() const noexcept { return end_.get(); }

 private:
  struct Entry {
    std::shared_ptr<End> end;
    std::size_t members = 0;
  };

  explicit Share(std::shared_ptr<End> end) : end_(std::move(end)) {}

  static inline std::mutex mutex_;
  static inline std::map<std::string, Entry> ends_;
  std::shared_ptr<End> end_;
  bool has_left_ = false;
};

}  // namespace framewire::gst
