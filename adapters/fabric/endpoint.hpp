#pragma once

#include <rdma/fi_endpoint.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "adapters/fabric/queues.hpp"

namespace framewire::detail::fabric {

/// One send or write. The lists are read during the call; the bytes, until it completes.
struct Transfer {
  std::span<const iovec> buffers;
  std::span<void*> descriptors;  ///< Region::descriptor() for each buffer.
  /// Its own, and the provider's to write in until its completion returns it.
  fi_context2* context = nullptr;
  std::optional<std::uint32_t> immediate{};
  bool more_follow = false;  ///< Another is posted straight after, so the doorbell can wait.
  /// It may complete as soon as its buffers are free, without a word from the peer.
  bool unacknowledged = false;
  /// It completes only when its bytes are in the peer's memory.
  bool placed = false;
};

struct EndpointOptions {
  /// The most of each that are posted at once. The efa provider pins a buffer for each, and left
  /// to itself would pin over 100 MB.
  std::size_t sends = 0;
  std::size_t receives = 0;
  /// Completions that no posted operation stands for: the immediates of the peer's writes.
  std::size_t immediates = 0;
  bool waitable = false;
};

/// About how much an endpoint has its provider pin.
std::uint64_t provider_buffer_bytes(const Info& offer, const EndpointOptions& options);

/// An enabled FI_EP_RDM endpoint with one peer, and queues and an address vector of its own.
/// Destroying it drops what is in flight without completions, and ends the provider's use of
/// those buffers and contexts. Opening, set_peer() and destroying may all block: the last for as
/// long as the device takes to give up on a silent peer.
class Endpoint : Pinned {
 public:
  static Result<std::unique_ptr<Endpoint>> open(const Domain& domain,
                                                const EndpointOptions& options);

  Endpoint(const Domain& domain, EventQueue events, CompletionQueue completions) noexcept;
  ~Endpoint();

  /// Whether the provider's close spins until the peer has taken every send, as efa's does before
  /// 2.3. A frozen peer's device takes as many as there are receives posted.
  [[nodiscard]] bool close_awaits_sends() const;

  /// Its address, in the provider's format.
  [[nodiscard]] std::span<const std::byte> name() const noexcept { return name_; }

  /// Sets where sends and writes go, once. It checks that `peer_name` has the form of name().
  Result<void> set_peer(std::span<const std::byte> peer_name);

  /// Sends the peer an empty message that it never sees, if that is what it takes to have the
  /// provider pin its buffers for sending. The efa fabric leaves that to its first send before 2.5.
  Result<void> prepare_to_send();

  /// Each returns false if the provider has no room now: read completions, then try again.
  Result<bool> send(const Transfer& transfer);
  Result<bool> write(const Transfer& transfer, std::uint64_t address, std::uint64_t key);
  Result<bool> receive(std::span<std::byte> buffer, void* descriptor, fi_context2* context,
                       bool more_follow = false);

  [[nodiscard]] CompletionQueue& completions() noexcept { return completions_; }
  [[nodiscard]] EventQueue& events() noexcept { return events_; }
  [[nodiscard]] fid_av* addresses() const noexcept { return addresses_.get(); }
  [[nodiscard]] fid_ep* get() const noexcept { return endpoint_.get(); }

  /// An FI_OPT_ENDPOINT option, if the provider has it.
  template <typename T>
  [[nodiscard]] std::optional<T> option(int name) const {
    T value{};
    std::size_t size = sizeof value;
    if (fi_getopt(&endpoint_->fid, FI_OPT_ENDPOINT, name, &value, &size) != 0) return std::nullopt;
    return value;
  }

 private:
  Result<void> enable(const EndpointOptions& options);
  Result<void> pin_provider_buffers();
  [[nodiscard]] std::uint64_t flags_of(const Transfer& transfer) const;
  Result<void> read_name();
  Result<bool> accepted(std::string_view action, ssize_t status) const;

  const Domain& domain_;
  EventQueue events_;
  CompletionQueue completions_;
  Handle<fid_av> addresses_;
  Handle<fid_ep> endpoint_;
  std::vector<std::byte> name_;
  fi_addr_t peer_ = FI_ADDR_NOTAVAIL;
};

}  // namespace framewire::detail::fabric
