#include "adapter/path_handle.hpp"

#include "base/errors.hpp"

namespace framewire::detail {
namespace {

/// Until a path that blocks is connected, nothing watches its descriptors.
constexpr Duration kConnectPollInterval = std::chrono::milliseconds(1);

}  // namespace

Result<bool> PathHandle::Opened::open(bool sends, const PathContext& context) {
  const auto keep = [&](auto made) -> Result<bool> {
    FRAMEWIRE_TRY(made);
    path = *std::move(made);
    return true;
  };
  return sends ? keep(adapter->open_sender(context)) : keep(adapter->open_receiver(context));
}

PathHandle::PathHandle(std::shared_ptr<Adapter> adapter, bool sends, PathContext context,
                       Worker& worker, Background& background)
    : worker_(worker), opened_(std::make_shared<Opened>(Opened{std::move(adapter), nullptr})) {
  if (opened_->adapter->blocks()) {
    context.worker = nullptr;
    context.lane_sockets = nullptr;
    call_ = queue_.emplace(background, worker).run([opened = opened_, sends, context] {
      return opened->open(sends, context);
    });
  } else {
    std::promise<Result<bool>> outcome;
    call_ = outcome.get_future();
    outcome.set_value(opened_->open(sends, context));
  }
}

PathHandle::~PathHandle() {
  if (!queue_) return;
  // The device stops before any memory is let go.
  queue_->run([opened = opened_] {
    if (opened->path) opened->path->shut_down();
  });
  queue_->dispose(std::exchange(registrations_, std::nullopt));
  queue_->dispose(std::move(opened_));
  queue_->dispose(std::move(kept_));
}

Result<bool> PathHandle::take_outcome() { return is_ready(call_) ? call_.get() : false; }

Result<bool> PathHandle::poll_opened() {
  Result<bool> done = take_outcome();
  if (!done || !*done) return done;
  const bool pins = queue_ && path().capabilities().needs_registration;
  registrations_.emplace(std::shared_ptr<DataPath>(opened_, &path()), pins ? &*queue_ : nullptr);
  return true;
}

Result<void> PathHandle::connect(std::span<const std::byte> peer_address) {
  if (!queue_) return path().connect(peer_address);
  call_ =
      queue_->run([opened = opened_, address = std::vector(peer_address.begin(),
                                                           peer_address.end())]() -> Result<bool> {
        FRAMEWIRE_TRY(opened->path->connect(address));
        return opened->path->poll_connected();
      });
  return {};
}

Result<bool> PathHandle::poll_connected(Instant now) {
  if (!queue_) return path().poll_connected();
  if (now >= next_connect_poll_) {
    next_connect_poll_ = kNever;
    call_ = queue_->run([opened = opened_] { return opened->path->poll_connected(); });
  }
  if (!call_.valid()) return false;
  Result<bool> connected = take_outcome();
  FRAMEWIRE_TRY(connected);
  if (*connected) {
    is_watched_ = true;
    path().watch(&worker_);
  } else if (!call_.valid()) {
    next_connect_poll_ = now + kConnectPollInterval;
  }
  return connected;
}

Instant PathHandle::next_connect_poll(Instant now) {
  return queue_ ? next_connect_poll_ : path().next_poll(now);
}

void PathHandle::shut_down() noexcept {
  if (!queue_) path().shut_down();
  if (is_watched_) path().watch(nullptr);
}

}  // namespace framewire::detail
