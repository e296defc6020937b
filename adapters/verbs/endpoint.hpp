#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "adapter/adapter.hpp"
#include "adapters/verbs/cm_connector.hpp"
#include "adapters/verbs/lane_queues.hpp"
#include "adapters/verbs/port_finder.hpp"

namespace framewire::detail::verbs {

enum class Direction : std::uint8_t { sending, receiving };

/// What the two kinds of path have in common: the device, the queues, connecting, and failing.
///
/// It has a protection domain to itself, so a key that an earlier peer was given opens nothing
/// through it, even where both connections register the same memory.
class Endpoint : Pinned {
 public:
  static Result<std::unique_ptr<Endpoint>> open(Libraries& libraries, OpenPort port,
                                                const Options& options, const PathContext& context,
                                                Direction direction);
  Endpoint(Libraries& libraries, OpenPort port, ProtectionDomain domain, Options options,
           const PathContext& context);

  // As in DataPath.
  [[nodiscard]] const Capabilities& capabilities() const noexcept { return capabilities_; }
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::vector<std::byte> address() const { return own_.encode(); }
  Result<void> connect(std::span<const std::byte> peer_address);
  Result<bool> poll_connected();
  void watch(Worker* worker);
  Result<std::unique_ptr<Registration>> register_memory(std::span<std::byte> bytes, Access access);
  Instant next_poll(Instant now);
  void shut_down() noexcept;

  QueuePair& pair(Lane lane) { return queues_->pair(lane); }

  /// Passes a bounded batch of the lane's successful completions to `take`, which returns a Result.
  template <typename Take>
  Result<void> take_completions(Lane lane, Take take) {
    const Result<std::span<const ibv_wc>> batch = queues_->poll(lane);
    if (!batch) return batch.error();
    for (const ibv_wc& completion : *batch) {
      if (completion.status != IBV_WC_SUCCESS) return explain(completion);
      FRAMEWIRE_TRY(take(completion));
    }
    return {};
  }

  /// Handles the events of the device and of rdma_cm. Costs no system call while there are none.
  Result<void> poll_events();

 private:
  Result<void> open_queues(Direction direction);
  Result<void> open_connector();
  Result<void> listen();
  Result<void> connect_directly();
  Result<void> connect_lane(Lane lane, Route route);
  Result<void> poll_device();
  Error explain(const ibv_wc& failed);

  Libraries& libraries_;
  const PathContext context_;
  const Options options_;
  const LocalPort local_;
  Device device_;
  const Capabilities capabilities_;
  EventWatch device_events_;
  ProtectionDomain domain_;
  PathAddress own_;
  PathAddress peer_;
  std::unique_ptr<CmConnector> connector_;
  std::unique_ptr<LaneQueues> queues_;
  std::uint32_t mtu_bytes_ = 0;
  bool through_cm_ = false;
  std::optional<Error> sleep_failure_;  ///< From next_poll(), which cannot return it.
};

}  // namespace framewire::detail::verbs
