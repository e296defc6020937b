#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "adapter/adapter.hpp"
#include "adapters/fabric/abilities.hpp"
#include "adapters/fabric/pacer.hpp"
#include "adapters/fabric/path_address.hpp"
#include "adapters/fabric/station.hpp"

namespace framewire::detail::fabric {

/// No packet of the core's is so short.
inline constexpr std::size_t kTagPacketBytes = 1;

/// What the two ends of a path have in common: a domain with an endpoint for each lane.
///
/// Nothing is shared between connections, so no key outlives the connection that it was made for.
class Link : Pinned {
 public:
  static Result<std::unique_ptr<Link>> open(std::shared_ptr<const Library> library,
                                            const Settings& settings, const PathContext& context,
                                            bool sends);

  Link(std::shared_ptr<Station> station, const SocketAddress& peer_host);

  [[nodiscard]] const Capabilities& capabilities() const noexcept { return capabilities_; }
  [[nodiscard]] const PathAddress& address() const noexcept { return own_; }
  [[nodiscard]] std::uint32_t peer_token() const noexcept { return peer_.token; }
  /// If not, a write goes without one, and once it has landed a packet of one byte brings its tag.
  [[nodiscard]] bool writes_carry_immediates() const { return writes_carry_immediates_; }
  [[nodiscard]] PathCounters counters() const noexcept { return counters_; }
  [[nodiscard]] std::string describe() const;

  Result<void> connect(std::span<const std::byte> peer_address);
  void watch(Worker* worker);
  Result<std::unique_ptr<Registration>> register_memory(MemoryRange memory, Access access);
  /// The provider's descriptor for a result of register_memory(), or for null.
  static void* descriptor_of(const Registration* registration) noexcept;

  [[nodiscard]] Endpoint& endpoint(Lane lane) noexcept { return *station_->endpoints[lane]; }
  [[nodiscard]] Pacer& pacer() noexcept { return pacer_; }
  void note_posted() noexcept;
  /// A batch of the lane's completions, valid until the next call.
  Result<std::span<const Completion>> read_completions(Lane lane);

  Instant next_poll(Instant now, bool expects_traffic);
  void shut_down() noexcept;

 private:
  Result<void> open_lanes(const Settings& settings, bool sends);
  Result<void> check_peer_host(std::span<const std::byte> name) const;
  [[nodiscard]] bool is_shm() const noexcept { return own_.kind == "shm"; }
  [[nodiscard]] Domain& domain() const noexcept { return *station_->domain; }

  std::shared_ptr<Station> station_;
  PerLane<std::shared_ptr<Station>> peer_in_process_;
  PerLane<std::optional<Watch>> watches_;
  bool is_waitable_ = false;  ///< Both lanes can be watched.
  bool spins_ = false;        ///< The I/O thread never sleeps, and so polls without a pause.

  SocketAddress peer_host_;
  Capabilities capabilities_;
  PathAddress own_;
  PathAddress peer_;
  Carriage carriage_ = Carriage::packets;
  bool writes_carry_immediates_ = true;

  Pacer pacer_;
  Instant next_event_check_;
  PerLane<bool> event_check_due_{};
  PathCounters counters_;
  std::array<Completion, 64> batch_{};
};

/// The calls of a SendPath or ReceivePath that its Link answers.
template <typename Path>
class LinkedPath : public Path {
 public:
  explicit LinkedPath(std::unique_ptr<Link> link) noexcept : link_(std::move(link)) {}

  [[nodiscard]] Capabilities capabilities() const final { return link_->capabilities(); }
  [[nodiscard]] std::string describe() const final { return link_->describe(); }
  [[nodiscard]] PathCounters counters() const final { return link_->counters(); }
  [[nodiscard]] std::vector<std::byte> address() const final { return link_->address().encode(); }

  Result<void> connect(std::span<const std::byte> peer) final { return link_->connect(peer); }
  /// RDM endpoints connect with their first operation, which is the core's probe packet.
  Result<bool> poll_connected() final { return true; }
  void watch(Worker* worker) final { link_->watch(worker); }

  Result<std::unique_ptr<Registration>> register_memory(MemoryRange memory, Access access) final {
    return link_->register_memory(memory, access);
  }
  void shut_down() noexcept final { link_->shut_down(); }

 protected:
  [[nodiscard]] Link& link() const noexcept { return *link_; }

 private:
  std::unique_ptr<Link> link_;
};

std::unique_ptr<SendPath> make_send_path(std::unique_ptr<Link> link);
std::unique_ptr<ReceivePath> make_receive_path(std::unique_ptr<Link> link);

}  // namespace framewire::detail::fabric
