#include "adapters/fabric/queues.hpp"

#include <rdma/fi_errno.h>

#include <array>
#include <string>
#include <system_error>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail::fabric {
namespace {

/// What one of the EFA device's codes means. Releases disagree on the errno that goes with it.
struct EfaFault {
  bool is_peers_absence = false;
  std::string_view advice{};
};

constexpr std::string_view kGone = "; the peer has gone or stopped answering";

EfaFault efa_fault(int code) {
  switch (code) {
    case 1: return {true};
    case 7: return {false, "; the peer has withdrawn the memory that was written to"};
    case 8:
    case 9:
    case 13:
    case 4124:
    case 4126: return {true, kGone};
    case 14: return {true, "; the peer does not know this endpoint"};
    case 15:
      return {true,
              "; the peer never answered: check that both hosts are in one Availability Zone, "
              "and that their security group admits all traffic to and from itself"};
    case 12:
    case 18:
      return {false,
              "; the two hosts' devices have different features: install the same EFA "
              "software on both, or set writes=0"};
    default: return {};
  }
}

/// Before 1.16 the provider passes on the ibv_wc_status that rdma-core has made of the code.
EfaFault efa_fault_of_verbs_status(int status) {
  switch (status) {
    case 5: return efa_fault(1);
    case 10: return efa_fault(7);
    case 11: return efa_fault(14);
    case 15:
    case 16: return efa_fault(9);
    case 20:
      return {true,
              "; the peer has stopped answering, or their security group does not admit all "
              "traffic to and from itself"};
    default: return {};
  }
}

Error queued_error(const Domain& domain, std::string_view what, int number, int provider_code,
                   const char* provider_words) {
  const Info& info = domain.info();
  const std::string action = fmt::format("{} on {}", what, info.domain());
  if (provider_code == 0) return domain.library().error(action, number);
  if (info.is_efa() && domain.library().version() < FI_VERSION(1, 16)) {
    const EfaFault fault = efa_fault_of_verbs_status(provider_code);
    return fail(fault.is_peers_absence ? Errc::disconnected : Errc::io, "{} (efa status {}){}",
                action, provider_code, fault.advice);
  }
  const Error error = domain.library().error(action, number);
  const EfaFault fault = info.is_efa() ? efa_fault(provider_code) : EfaFault{};
  return fail(fault.is_peers_absence ? Errc::disconnected : error.code(), "{} ({} code {}: {}){}",
              error.message(), info.provider(), provider_code,
              printable(provider_words == nullptr ? "unknown" : provider_words), fault.advice);
}

}  // namespace

Result<CompletionQueue> CompletionQueue::open(const Domain& domain, std::size_t entries,
                                              bool waitable) {
  if (waitable) {
    Result<CompletionQueue> queue = open_with(domain, entries, FI_WAIT_FD);
    int descriptor = -1;
    if (queue && fi_control(&queue->get()->fid, FI_GETWAIT, &descriptor) == 0 && descriptor >= 0) {
      queue->descriptor_ = descriptor;
      return queue;
    }
  }
  return open_with(domain, entries, FI_WAIT_NONE);
}

Result<CompletionQueue> CompletionQueue::open_with(const Domain& domain, std::size_t entries,
                                                   fi_wait_obj wait) {
  fi_cq_attr attributes{};
  attributes.size = entries;
  attributes.format = FI_CQ_FORMAT_DATA;
  attributes.wait_obj = wait;
  fid_cq* queue = nullptr;
  const int status = fi_cq_open(domain.get(), &attributes, &queue, nullptr);
  if (status != 0) return pinning_error(domain.library(), "cannot open a completion queue", status);
  return CompletionQueue(domain, queue, entries);
}

Result<std::span<const Completion>> CompletionQueue::read(std::span<Completion> room) {
  ssize_t count = waiter_ ? waiter_->take(room) : 0;
  if (count == 0) count = fi_cq_read(get(), room.data(), room.size());
  if (count >= 0) return std::span<const Completion>(room.first(static_cast<std::size_t>(count)));
  if (count == -FI_EAGAIN) return std::span<const Completion>();
  if (count == -FI_EAVAIL) return take_error();
  return domain_->library().error("cannot read a completion queue", count);
}

int CompletionQueue::start_waiting() {
  if (!is_waitable() || !domain_->info().is_efa_protocol()) return descriptor_;
  Result<EventFlag> flag = EventFlag::create();
  if (!flag) return -1;
  try {
    waiter_flag_ = *std::move(flag);
    waiter_ = std::make_unique<CompletionWaiter>(get(), entries_, *waiter_flag_);
  } catch (const std::system_error&) {
    return -1;
  }
  return waiter_flag_->descriptor();
}

bool CompletionQueue::arm() {
  if (waiter_) return !waiter_->has_news();
  fid* queue = &get()->fid;
  return fi_trywait(domain_->fabric(), &queue, 1) != -FI_EAGAIN;
}

Error CompletionQueue::take_error() {
  // Later releases have lengthened the entry, and not every provider heeds the version asked for.
  struct {
    fi_cq_err_entry entry;
    std::array<std::uint64_t, 4> spare;
  } padded{};
  const fi_cq_err_entry& entry = padded.entry;
  // The provider's own room for the details would be freed by the waiter's next read.
  alignas(std::max_align_t) std::array<char, 1025> details{};
  padded.entry.err_data = details.data();
  padded.entry.err_data_size = details.size() - 1;
  const ssize_t status = fi_cq_readerr(get(), &padded.entry, 0);
  if (status < 0) return domain_->library().error("cannot read why a transfer failed", status);
  std::array<char, 256> words{};
  return queued_error(
      *domain_, "a transfer failed", entry.err, entry.prov_errno,
      fi_cq_strerror(get(), entry.prov_errno, entry.err_data_size != 0 ? entry.err_data : nullptr,
                     words.data(), words.size() - 1));
}

Result<EventQueue> EventQueue::open(const Domain& domain) {
  fi_eq_attr attributes{};
  attributes.size = 16;
  attributes.wait_obj = FI_WAIT_NONE;
  fid_eq* queue = nullptr;
  FRAMEWIRE_TRY(domain.library().check("cannot open an event queue",
                                       fi_eq_open(domain.fabric(), &attributes, &queue, nullptr)));
  return EventQueue(domain, queue);
}

Result<void> EventQueue::check() {
  std::uint32_t kind = 0;
  std::array<std::uint64_t, 32> event{};
  if (fi_eq_read(get(), &kind, event.data(), sizeof event, 0) != -FI_EAVAIL) return {};
  fi_eq_err_entry entry{};
  FRAMEWIRE_TRY(domain_->library().check("cannot read why an endpoint failed",
                                         fi_eq_readerr(get(), &entry, 0)));
  std::array<char, 256> words{};
  return queued_error(
      *domain_, "an endpoint failed", entry.err, entry.prov_errno,
      fi_eq_strerror(get(), entry.prov_errno, entry.err_data, words.data(), words.size() - 1));
}

}  // namespace framewire::detail::fabric
