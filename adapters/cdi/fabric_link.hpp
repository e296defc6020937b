#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "adapters/cdi/packet_link.hpp"
#include "adapters/fabric/endpoint.hpp"

namespace framewire::detail::cdi_wire {

/// How packets lie in a provider's messages.
struct PacketShape {
  /// Every buffer starts with this many bytes of the provider's own, and lengths include them.
  std::size_t prefix_bytes = 0;
  std::size_t send_bytes = 0;     ///< The largest packet to send, without the prefix.
  std::size_t receive_bytes = 0;  ///< A receive buffer, with the prefix.
  std::size_t receives = 0;       ///< How many are posted.
  /// Whether only registered memory can be sent.
  bool needs_registration = false;
  /// Whether packets travel in order on one socket, so that a payload's last speaks for them all.
  bool is_on_tcp = false;
};

/// An endpoint and a pool of equal, registered buffers, in the order in which they must close.
class FabricPort {
 public:
  static Result<FabricPort> open(fabric::Info offer, std::size_t buffers, std::size_t buffer_bytes);

  [[nodiscard]] fabric::Domain& domain() const noexcept { return *domain_; }
  [[nodiscard]] fabric::Endpoint& endpoint() const noexcept { return *endpoint_; }
  [[nodiscard]] wire::Gid gid() const;

  [[nodiscard]] std::span<std::byte> buffer(std::size_t index) const noexcept {
    return pool_->bytes.subspan(index * stride_bytes_, buffer_bytes_);
  }
  [[nodiscard]] void* pool_descriptor() const noexcept { return pool_registration_->descriptor(); }
  [[nodiscard]] fi_context2* context(std::size_t index) noexcept { return &contexts_[index]; }
  /// The buffer that a completion is for.
  [[nodiscard]] std::size_t index_of(const fabric::Completion& completion) const noexcept {
    return static_cast<std::size_t>(static_cast<const fi_context2*>(completion.op_context) -
                                    contexts_.data());
  }

  /// Registers other memory to send from, once, and for as long as anyone uses it.
  Result<void*> descriptor_for(const std::shared_ptr<Region>& region);

 private:
  struct Source {
    std::weak_ptr<Region> region;
    MemoryOwner mapping;
    fabric::Region registration;
  };

  std::unique_ptr<fabric::Domain> domain_;
  std::shared_ptr<Region> pool_;
  std::size_t buffer_bytes_ = 0;
  std::size_t stride_bytes_ = 0;
  std::optional<fabric::Region> pool_registration_;
  std::list<Source> sources_;
  std::vector<fi_context2> contexts_;
  std::unique_ptr<fabric::Endpoint> endpoint_;
};

/// When to poll a provider that cannot wake us, which neither of CDI's can: at once while packets
/// move, and then less and less often.
class PollPace {
 public:
  void on_progress(Instant now) noexcept { progress_at_ = now; }

  [[nodiscard]] Instant next(Instant now) const noexcept {
    using namespace std::chrono_literals;
    const Duration quiet = now - progress_at_;
    if (quiet < 50us) return now;
    return now + (quiet > 1s ? Duration(4ms) : std::min<Duration>(quiet, 1ms));
  }

 private:
  Instant progress_at_;
};

/// The provider's first offer for the SDK's hints, at `local` if its addresses are IP ones.
Result<fabric::Info> find_offer(const fabric::Library& library, const std::string& provider,
                                const std::optional<SocketAddress>& local);

/// The SDK's sizes on EFA, where they follow from the link's MTU and libfabric's release.
PacketShape efa_shape(std::size_t mtu_bytes, std::size_t prefix_bytes, std::size_t queue_entries);

Result<Opened<PacketWriter>> open_fabric_writer(fabric::Info offer, const PacketShape& shape,
                                                const wire::Gid& peer);
Result<Opened<PacketReader>> open_fabric_reader(fabric::Info offer, const PacketShape& shape);

}  // namespace framewire::detail::cdi_wire
