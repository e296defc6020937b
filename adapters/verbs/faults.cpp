#include "adapters/verbs/faults.hpp"

#include <algorithm>
#include <system_error>

#include "adapters/verbs/selection.hpp"

namespace framewire::detail::verbs {
namespace {

/// An event's status is a negative errno value, or a code of the fabric's.
std::string describe_cm_status(int status) {
  return status < 0 ? std::generic_category().message(-status) : fmt::format("reason {}", status);
}

}  // namespace

Error completion_error(const Verbs& verbs, const ibv_wc& completion, const LocalPort& local,
                       const Gid& peer) {
  switch (completion.status) {
    case IBV_WC_RETRY_EXC_ERR:
      return fail(Errc::disconnected,
                  "{} does not answer {} {}; if the peer is running, check that the network "
                  "between them passes {} packets of this MTU without loss",
                  peer.to_string(), local.port.name(), local.entry.describe(),
                  to_string(local.entry.fabric));
    case IBV_WC_REM_ACCESS_ERR:
      return fail(Errc::disconnected, "{} refused a write to memory that it no longer grants",
                  peer.to_string());
    case IBV_WC_LOC_LEN_ERR:
      return fail(Errc::malformed, "a message between {} and {} was longer than agreed",
                  local.port.name(), peer.to_string());
    case IBV_WC_WR_FLUSH_ERR:
      return fail(Errc::disconnected, "{} ended its connection to {}", local.port.name(),
                  peer.to_string());
    default:
      return fail(Errc::io, "a transfer between {} and {} failed: {} (vendor code {:#x})",
                  local.port.name(), peer.to_string(), verbs.wc_status_str(completion.status),
                  completion.vendor_err);
  }
}

Result<void> require_unchanged(const Device& device, const LocalPort& local) {
  const Result<std::vector<Port>> ports = device.ports();
  if (!ports) return ports.error();
  const Port& port = ports->at(local.port.number - 1U);
  FRAMEWIRE_TRY(require_active(port));
  const bool has_gid = std::any_of(port.gids.begin(), port.gids.end(), [&](const GidEntry& entry) {
    return entry.index == local.entry.index && entry.gid == local.entry.gid;
  });
  if (!has_gid) {
    return fail(Errc::disconnected, "{} has lost {}", port.name(), local.entry.describe());
  }
  if (port.lid != local.port.lid) {
    return fail(Errc::disconnected, "the subnet manager gave {} a new LID", port.name());
  }
  return {};
}

Result<void> judge_device_event(const Device& device, const DeviceEvent& event,
                                const LocalPort& local) {
  if (event.port == local.port.number) return require_unchanged(device, local);
  const char* const words = device.verbs().event_type_str(event.type);
  switch (event.type) {
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_REQ_ERR:
      return fail(Errc::malformed, "{} refused a request from the peer: {}", device.name(), words);
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_CQ_ERR:
    case IBV_EVENT_DEVICE_FATAL:
      return fail(Errc::io, "{} has failed or been removed: {}; see the kernel's log",
                  device.name(), words);
    default: return {};
  }
}

Result<void> judge_cm_event(rdma_cm_event_type type, int status, const Gid& peer) {
  const auto failed = [&](Errc code, std::string_view what, std::string_view remedy) {
    return fail(code, "rdma_cm {} {} ({}); {}", what, peer.to_string(), describe_cm_status(status),
                remedy);
  };
  switch (type) {
    case RDMA_CM_EVENT_ADDR_ERROR:
      return failed(Errc::disconnected, "cannot find", "check that this port can ping it");
    case RDMA_CM_EVENT_ROUTE_ERROR:
      return failed(Errc::disconnected, "has no route to", "check the subnet and its partitions");
    case RDMA_CM_EVENT_UNREACHABLE:
      return failed(Errc::disconnected, "gets no answer from", "check the network between them");
    case RDMA_CM_EVENT_CONNECT_ERROR:
      return failed(Errc::disconnected, "cannot connect to", "see the kernel's log");
    case RDMA_CM_EVENT_REJECTED:
      return failed(Errc::disconnected, "was turned away by", "the peer's log has its reason");
    case RDMA_CM_EVENT_DISCONNECTED:
    case RDMA_CM_EVENT_TIMEWAIT_EXIT:
      return Error::fixed(Errc::disconnected, "the peer closed its RDMA connection");
    case RDMA_CM_EVENT_ADDR_CHANGE:
      return Error::fixed(Errc::disconnected, "the interface has moved to another RDMA port");
    case RDMA_CM_EVENT_DEVICE_REMOVAL:
      return Error::fixed(Errc::unavailable, "the RDMA device has been removed");
    case RDMA_CM_EVENT_ADDR_RESOLVED:
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
    case RDMA_CM_EVENT_CONNECT_REQUEST:
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
    case RDMA_CM_EVENT_ESTABLISHED:
    default: return {};
  }
}

}  // namespace framewire::detail::verbs
