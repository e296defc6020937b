#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "adapters/cdi/packet_link.hpp"
#include "adapters/fabric/endpoint.hpp"
#include "memory/region.hpp"

namespace framewire::detail::cdi_wire {

/// The largest packet that any sender makes: a jumbo frame, less the headers of IP and TCP.
inline constexpr std::size_t kLargestPacketBytes = 8961;

/// An endpoint and a pool of equal, registered buffers, in the order in which they must close.
class FabricPort {
 public:
  /// `access` is FI_SEND or FI_RECV. Each buffer has kLargestPacketBytes.
  static Result<FabricPort> open(fabric::Info offer, std::size_t buffers, std::uint64_t access,
                                 const fabric::EndpointOptions& options);

  [[nodiscard]] fabric::Domain& domain() const noexcept { return *domain_; }
  [[nodiscard]] fabric::Endpoint& endpoint() const noexcept { return *endpoint_; }
  [[nodiscard]] wire::Gid gid() const;

  [[nodiscard]] std::span<std::byte> buffer(std::size_t index) const noexcept {
    return pool_->bytes.subspan(index * kStrideBytes, kLargestPacketBytes);
  }
  [[nodiscard]] void* pool_descriptor() const noexcept { return pool_registration_->descriptor(); }
  [[nodiscard]] fi_context2* context(std::size_t index) noexcept { return &contexts_[index]; }
  /// The buffer that a completion is for.
  [[nodiscard]] std::size_t index_of(const fabric::Completion& completion) const noexcept {
    return static_cast<std::size_t>(static_cast<const fi_context2*>(completion.op_context) -
                                    contexts_.data());
  }

 private:
  static constexpr std::size_t kStrideBytes = round_up(kLargestPacketBytes, 64);

  std::unique_ptr<fabric::Domain> domain_;
  std::shared_ptr<Region> pool_;
  std::optional<fabric::Region> pool_registration_;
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

/// The provider's first offer for plain messages, at `local` if its addresses are IP ones.
Result<fabric::Info> find_offer(const fabric::Library& library, const std::string& provider,
                                const std::optional<SocketAddress>& local);

Result<Opened<PacketWriter>> open_fabric_writer(fabric::Info offer, const wire::Gid& peer);
Result<Opened<PacketReader>> open_fabric_reader(fabric::Info offer);

}  // namespace framewire::detail::cdi_wire
