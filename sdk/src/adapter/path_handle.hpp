#pragma once

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "adapter/adapter.hpp"
#include "adapter/registrations.hpp"
#include "io/background.hpp"

namespace framewire::detail {

/// Owns a data path from its opening to its close. If its adapter blocks, it makes those calls in
/// the background, so that no other connection of the I/O thread waits for them. The worker is
/// woken whenever there is a reason to poll again.
class PathHandle : Pinned {
 public:
  /// Starts opening.
  PathHandle(std::shared_ptr<Adapter> adapter, bool sends, PathContext context, Worker& worker,
             Background& background);
  ~PathHandle();

  /// Nothing below may be called until this has said yes.
  Result<bool> poll_opened();

  Result<void> connect(std::span<const std::byte> peer_address);
  Result<bool> poll_connected(Instant now);
  /// When poll_connected() is due again.
  Instant next_connect_poll(Instant now);

  [[nodiscard]] DataPath& path() const noexcept { return *opened_->path; }
  [[nodiscard]] SendPath& sender() const noexcept { return static_cast<SendPath&>(path()); }
  [[nodiscard]] ReceivePath& receiver() const noexcept { return static_cast<ReceivePath&>(path()); }
  Registrations& registrations() noexcept { return *registrations_; }

  /// Ends the traffic, at once unless closes_late(). Only destruction may follow, and keep().
  void shut_down() noexcept;
  /// Whether the device may go on reading and writing for a while after shut_down().
  [[nodiscard]] bool closes_late() const noexcept { return queue_.has_value(); }
  /// Keeps `memory` until the device has let go of it. Registered memory is kept anyway.
  void keep(MemoryOwner memory) { kept_.push_back(std::move(memory)); }

 private:
  /// The adapter holds the libraries that its path calls.
  struct Opened {
    std::shared_ptr<Adapter> adapter;
    std::unique_ptr<DataPath> path;

    Result<bool> open(bool sends, const PathContext& context);
  };

  /// False while the call is under way.
  Result<bool> take_outcome();

  Worker& worker_;
  std::optional<BackgroundQueue> queue_;
  std::shared_ptr<Opened> opened_;
  std::future<Result<bool>> call_;
  Instant next_connect_poll_ = kNever;
  bool is_watched_ = false;
  std::optional<Registrations> registrations_;
  std::vector<MemoryOwner> kept_;
};

}  // namespace framewire::detail
