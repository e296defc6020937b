#include "adapters/fabric/endpoint.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "adapters/fabric/option_numbers.hpp"
#include "adapters/fabric/signal_guard.hpp"
#include "base/errors.hpp"
#include "base/locked_memory.hpp"

namespace framewire::detail::fabric {
namespace {

constexpr std::size_t kLongestName = 256;
constexpr std::size_t kRetryForEver = 7;
/// For the efa fabric's own packets: handshakes, receipts, and a round of an emulated transfer.
constexpr std::size_t kProtocolPackets = 32;

/// fi_av_insert() takes no length, and trusts the name to be as long as its format says.
bool has_form_of(std::span<const std::byte> name, std::span<const std::byte> own,
                 const Info& info) {
  if (info->addr_format == FI_ADDR_STR) {
    const auto scheme_end = std::find(own.begin(), own.end(), std::byte{':'});
    const auto scheme_bytes = static_cast<std::size_t>(scheme_end - own.begin());
    return name.size() > scheme_bytes && name.size() <= kLongestName &&
           name.back() == std::byte{0} && std::equal(own.begin(), scheme_end, name.begin());
  }
  if (name.size() != own.size()) return false;
  return !info.uses_ip() || std::memcmp(name.data(), own.data(), sizeof(sa_family_t)) == 0;
}

}  // namespace

std::uint64_t provider_buffer_bytes(const Info& offer, const EndpointOptions& options) {
  // A packet's bookkeeping lies beside it.
  constexpr std::size_t kEntryBytes = 128;
  if (!offer.is_efa_protocol()) return 0;
  return (options.sends + options.receives + 2 * kProtocolPackets) *
         (offer.mtu_bytes() + kEntryBytes);
}

Result<std::unique_ptr<Endpoint>> Endpoint::open(const Domain& domain,
                                                 const EndpointOptions& options) {
  Result<EventQueue> events = EventQueue::open(domain);
  FRAMEWIRE_TRY(events);
  Result<CompletionQueue> completions = CompletionQueue::open(
      domain, options.sends + options.receives + options.immediates, options.waitable);
  FRAMEWIRE_TRY(completions);
  auto endpoint = std::make_unique<Endpoint>(domain, *std::move(events), *std::move(completions));
  FRAMEWIRE_TRY(endpoint->enable(options));
  if (domain.info().is_efa_protocol()) FRAMEWIRE_TRY(endpoint->pin_provider_buffers());
  FRAMEWIRE_TRY(endpoint->read_name());
  return endpoint;
}

Endpoint::Endpoint(const Domain& domain, EventQueue events, CompletionQueue completions) noexcept
    : domain_(domain), events_(std::move(events)), completions_(std::move(completions)) {}

Endpoint::~Endpoint() { completions_.stop_waiting(); }

bool Endpoint::close_awaits_sends() const {
  return domain_.info().is_efa_protocol() && domain_.library().version() < FI_VERSION(2, 3);
}

Result<void> Endpoint::enable(const EndpointOptions& options) {
  const SignalGuard guard;
  const Info info = domain_.info().copy();
  if (info.is_efa()) {
    info->tx_attr->size = std::min(info->tx_attr->size, options.sends + kProtocolPackets);
    info->rx_attr->size = std::min(info->rx_attr->size, options.receives + kProtocolPackets);
  }
  const auto step = [&](int status) -> Result<void> {
    if (status == 0) return {};
    return pinning_error(
        info.library(),
        fmt::format("cannot open an endpoint on {} of {}", info.domain(), info.provider()), status);
  };

  fi_av_attr attributes{};
  attributes.type = FI_AV_TABLE;
  attributes.count = 1;
  fid_av* addresses = nullptr;
  FRAMEWIRE_TRY(step(fi_av_open(domain_.get(), &attributes, &addresses, nullptr)));
  addresses_.reset(addresses);

  fid_ep* endpoint = nullptr;
  FRAMEWIRE_TRY(step(fi_endpoint(domain_.get(), info.get(), &endpoint, nullptr)));
  endpoint_.reset(endpoint);
  FRAMEWIRE_TRY(step(fi_ep_bind(endpoint, &addresses->fid, 0)));
  FRAMEWIRE_TRY(step(fi_ep_bind(endpoint, &completions_.get()->fid, FI_TRANSMIT | FI_RECV)));
  FRAMEWIRE_TRY(step(fi_ep_bind(endpoint, &events_.get()->fid, 0)));
  if (info.is_efa_protocol()) {
    // From 2.3 a close drops the sends that the device has given up, so it should give up. An
    // earlier release would repeat them itself for as long, with pauses of up to a second.
    const std::size_t retries = close_awaits_sends() ? kRetryForEver : kRetryForEver - 1;
    // It fails on a device that cannot be told, which then retries for ever.
    fi_setopt(&endpoint->fid, FI_OPT_ENDPOINT, kOptionEfaRnrRetry, &retries, sizeof retries);
  }
  return step(fi_enable(endpoint));
}

/// The provider leaves that to its first poll, which would be the I/O thread's.
Result<void> Endpoint::pin_provider_buffers() {
  std::array<Completion, 1> room{};
  FRAMEWIRE_TRY(completions_.read(room));
  Result<void> pinned = events_.check();
  if (pinned || !is_locked_memory_failure(ENOMEM)) return pinned;
  return detail::pinning_error(
      fmt::format("cannot open an endpoint on {}", domain_.info().domain()), 0, ENOMEM);
}

std::uint64_t Endpoint::flags_of(const Transfer& transfer) const {
  // The efa fabric queues operations and replays them with their flags, and may refuse the one that
  // was to end a batch. Either way its doorbell would never ring.
  const bool defers = transfer.more_follow && !domain_.info().is_efa_protocol();
  return FI_COMPLETION | (transfer.immediate ? FI_REMOTE_CQ_DATA : 0) | (defers ? FI_MORE : 0) |
         (transfer.unacknowledged ? FI_INJECT_COMPLETE : 0) |
         (transfer.placed ? FI_DELIVERY_COMPLETE : 0);
}

Result<void> Endpoint::read_name() {
  name_.resize(kLongestName);
  std::size_t size = name_.size();
  FRAMEWIRE_TRY(domain_.library().check("cannot read an endpoint's address",
                                        fi_getname(&endpoint_->fid, name_.data(), &size)));
  name_.resize(size);
  return {};
}

Result<void> Endpoint::set_peer(std::span<const std::byte> peer_name) {
  const Info& info = domain_.info();
  if (!has_form_of(peer_name, name_, info)) {
    return fail(Errc::malformed, "the peer's address of {} bytes is not one of provider {}",
                peer_name.size(), info.provider());
  }
  // Providers cast the name to their own structure, so it needs that alignment.
  alignas(std::max_align_t) std::array<std::byte, kLongestName> aligned{};
  std::copy(peer_name.begin(), peer_name.end(), aligned.begin());
  const int inserted = fi_av_insert(addresses_.get(), aligned.data(), 1, &peer_, 0, nullptr);
  if (inserted == 1) return {};
  return info.library().error(fmt::format("{} refuses the peer's address", info.domain()),
                              inserted < 0 ? inserted : FI_EADDRNOTAVAIL);
}

Result<void> Endpoint::prepare_to_send() {
  if (!domain_.info().is_efa_protocol() || domain_.library().version() >= FI_VERSION(2, 5))
    return {};
  // With a tag, it matches none of the peer's receives.
  const ssize_t status = fi_tinject(endpoint_.get(), "", 0, peer_, 0);
  if (status == 0) return {};
  // Its queue is empty, so only the pool can be what it lacks.
  return pinning_error(domain_.library(), fmt::format("cannot send on {}", domain_.info().domain()),
                       status == -FI_EAGAIN ? -FI_ENOMEM : status);
}

Result<bool> Endpoint::send(const Transfer& transfer) {
  const fi_msg message{.msg_iov = transfer.buffers.data(),
                       .desc = transfer.descriptors.data(),
                       .iov_count = transfer.buffers.size(),
                       .addr = peer_,
                       .context = transfer.context,
                       .data = transfer.immediate.value_or(0)};
  return accepted("cannot send", fi_sendmsg(endpoint_.get(), &message, flags_of(transfer)));
}

Result<bool> Endpoint::write(const Transfer& transfer, std::uint64_t address, std::uint64_t key) {
  fi_rma_iov target{.addr = address, .len = 0, .key = key};
  for (const iovec& buffer : transfer.buffers) target.len += buffer.iov_len;
  const fi_msg_rma message{.msg_iov = transfer.buffers.data(),
                           .desc = transfer.descriptors.data(),
                           .iov_count = transfer.buffers.size(),
                           .addr = peer_,
                           .rma_iov = &target,
                           .rma_iov_count = 1,
                           .context = transfer.context,
                           .data = transfer.immediate.value_or(0)};
  return accepted("cannot write", fi_writemsg(endpoint_.get(), &message, flags_of(transfer)));
}

Result<bool> Endpoint::receive(std::span<std::byte> buffer, void* descriptor, fi_context2* context,
                               bool more_follow) {
  const iovec room{.iov_base = buffer.data(), .iov_len = buffer.size()};
  const fi_msg message{.msg_iov = &room,
                       .desc = &descriptor,
                       .iov_count = 1,
                       .addr = FI_ADDR_UNSPEC,
                       .context = context,
                       .data = 0};
  const std::uint64_t flags = FI_COMPLETION | (more_follow ? FI_MORE : 0);
  return accepted("cannot post a receive", fi_recvmsg(endpoint_.get(), &message, flags));
}

Result<bool> Endpoint::accepted(std::string_view action, ssize_t status) const {
  if (status == 0) return true;
  if (status == -FI_EAGAIN) return false;
  return domain_.library().error(fmt::format("{} on {}", action, domain_.info().domain()), status);
}

}  // namespace framewire::detail::fabric
