#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/pinned.hpp"
#include "framewire/engine.hpp"
#include "framewire/result.hpp"
#include "framewire/time.hpp"
#include "net/socket_address.hpp"
#include "probe/cdi/control_packet.hpp"
#include "probe/cdi/packetizer.hpp"

// What AWS CDI's data packets travel on. A link serves one connection, and any error ends it.

namespace framewire::detail::cdi_wire {

namespace wire = probe::cdi;

/// Only poll() reads a payload's bytes: neither a device nor closing does.
class PacketWriter : Pinned {
 public:
  virtual ~PacketWriter() = default;

  [[nodiscard]] virtual wire::PacketLimits limits() const = 0;

  /// Where the next packet's header goes: wire::kMaxHeaderBytes, or none while the link is full.
  virtual std::span<std::byte> header_room() = 0;

  /// Takes a packet whose header lies at header_room(), and returns how many bytes it had to copy.
  /// The rest must stay as they are until it has finished.
  virtual std::size_t queue(const wire::PacketParts& packet) = 0;

  /// Makes a bounded amount of progress.
  virtual Result<void> poll(Instant now) = 0;
  [[nodiscard]] virtual Instant next_poll(Instant now) const = 0;

  [[nodiscard]] std::uint64_t queued() const noexcept { return queued_; }
  /// How many packets have left, counted from the first without a gap.
  [[nodiscard]] std::uint64_t finished() const noexcept { return finished_; }

 protected:
  std::uint64_t queued_ = 0;
  std::uint64_t finished_ = 0;
};

class PacketReader : Pinned {
 public:
  virtual ~PacketReader() = default;

  /// Some of the messages that have come. They last until the next call.
  virtual Result<std::span<const wire::Bytes>> read(Instant now) = 0;
  [[nodiscard]] virtual Instant next_poll(Instant now) const = 0;
};

template <typename Link>
struct Opened {
  std::unique_ptr<Link> link;
  wire::Gid gid{};
};

/// A libfabric provider, set up to talk to the AWS CDI SDK's. `local` picks the device.
class Provider : Pinned {
 public:
  /// Loads libfabric and looks for a device. It may block.
  static Result<std::shared_ptr<const Provider>> load(const std::string& name,
                                                      const std::string& library_path);
  virtual ~Provider() = default;

  /// "sockets, libfabric 1.17".
  [[nodiscard]] virtual std::string describe() const = 0;
  /// The newest version whose peers use a libfabric that can talk to this one.
  [[nodiscard]] virtual wire::Version version() const = 0;
  /// Whether it is safe to exchange packets with the libfabric that the SDK uses at this version.
  /// On EFA, 1.9 and later releases have different protocols, and each may abort at the other's.
  [[nodiscard]] virtual bool can_reach(wire::Version agreed) const = 0;

  /// These may block, as may a writer's first poll and the destruction of either link.
  virtual Result<Opened<PacketWriter>> open_writer(const SocketAddress& local,
                                                   const wire::Gid& peer) const = 0;
  virtual Result<Opened<PacketReader>> open_reader(const SocketAddress& local) const = 0;
};

}  // namespace framewire::detail::cdi_wire
