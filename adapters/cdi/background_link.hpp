#pragma once

#include <future>
#include <memory>
#include <utility>

#include "adapters/cdi/packet_link.hpp"
#include "base/errors.hpp"
#include "io/background.hpp"

namespace framewire::detail::cdi_wire {

/// A provider's link, which is opened and closed off the I/O thread, since either can block.
template <typename Link>
class BackgroundLink : Pinned {
 public:
  /// Starts `open(*provider)`, which owns all that it uses, and wakes `worker` when that returns.
  /// `ticket` is held until the link has closed.
  template <typename Open>
  BackgroundLink(Background& background, Worker& worker, std::shared_ptr<const Provider> provider,
                 Open open, std::shared_ptr<const void> ticket = {})
      : queue_(background, worker),
        shared_(std::make_shared<Shared>(Shared{std::move(ticket), std::move(provider)})),
        opening_(queue_.run([shared = shared_, open = std::move(open)]() -> Result<void> {
          Result<Opened<Link>> opened = open(*shared->provider);
          FRAMEWIRE_TRY(opened);
          shared->opened = *std::move(opened);
          return {};
        })) {}

  ~BackgroundLink() { queue_.dispose(std::move(shared_)); }

  /// Whether it has opened since the last call. After an error it can only be destroyed.
  Result<bool> finish_opening() {
    if (!opening_.valid() || !is_ready(opening_)) return false;
    FRAMEWIRE_TRY(opening_.get());
    link_ = shared_->opened.link.get();
    return true;
  }

  /// Null until finish_opening() has returned true.
  [[nodiscard]] Link* get() const noexcept { return link_; }
  /// Once it has opened.
  [[nodiscard]] const wire::Gid& gid() const noexcept { return shared_->opened.gid; }

 private:
  struct Shared {
    std::shared_ptr<const void> ticket;
    std::shared_ptr<const Provider> provider;  // It keeps libfabric loaded.
    Opened<Link> opened{};
  };

  BackgroundQueue queue_;
  std::shared_ptr<Shared> shared_;
  std::future<Result<void>> opening_;
  Link* link_ = nullptr;
};

}  // namespace framewire::detail::cdi_wire
