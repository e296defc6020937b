#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "adapters/verbs/handle.hpp"
#include "adapters/verbs/libraries.hpp"
#include "adapters/verbs/queue_pair.hpp"

namespace framewire::detail::verbs {

using CmId = Handle<rdma_cm_id>;

/// A copy of an event, which can be acknowledged at once: until then its id cannot be destroyed.
struct CmEvent {
  rdma_cm_event_type type{};
  int status = 0;
  rdma_cm_id* id = nullptr;
  std::optional<CmId> caller{};  ///< Owns `id` if the event is a request, which makes a new one.
  std::vector<std::byte> private_data{};
};

/// Makes rdma_cm ids, and hears what happens to them. They have to go before it does.
class CmChannel {
 public:
  static Result<CmChannel> create(const Cm& cm);

  /// Readable while next_event() has something.
  [[nodiscard]] int descriptor() const noexcept { return channel_->fd; }

  Result<CmId> create_id();
  std::optional<CmEvent> next_event();

  /// The route that rdma_cm has found for an id with a request or its answer.
  Result<Route> route_of(rdma_cm_id* id) const;

 private:
  CmChannel(const Cm& cm, Handle<rdma_event_channel, void> channel) noexcept;

  const Cm* cm_;
  Handle<rdma_event_channel, void> channel_;
};

/// Turns the status of a librdmacm call into a result.
Result<void> cm_result(int status, std::string_view action);

}  // namespace framewire::detail::verbs
