#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "adapter/adapter.hpp"
#include "adapters/verbs/cm_channel.hpp"
#include "adapters/verbs/event_watch.hpp"
#include "adapters/verbs/path_address.hpp"

namespace framewire::detail::verbs {

/// Connects the lanes of one path through rdma_cm. Each lane goes:
///
///   caller:    idle -> resolving its address -> resolving its route -> calling -> established
///   listener:  idle -> answering -> established
///
/// The queue pairs are not rdma_cm's own, which would live on a device opening that the whole
/// process shares, with timers that we cannot set. It only finds their routes.
class CmConnector : Pinned {
 public:
  /// Brings a lane's queue pair up.
  using RouteSink = std::function<Result<void>(Lane, const Route&)>;

  /// All but `on_route` must outlive it.
  static Result<std::unique_ptr<CmConnector>> create(const Cm& cm, const PathContext& context,
                                                     const LocalPort& local, const PathAddress& own,
                                                     RouteSink on_route);
  CmConnector(const Cm& cm, CmChannel channel, const PathContext& context, const LocalPort& local,
              const PathAddress& own, RouteSink on_route);

  /// Starts listening at the local address, and returns the port that the system picked.
  Result<std::uint16_t> listen();

  /// One of these follows, once the peer is known.
  void expect(const PathAddress& peer);
  Result<void> call(const PathAddress& peer, std::optional<std::uint8_t> traffic_class);

  void watch(Worker* worker) { events_.watch(worker); }
  /// Handles the events that are waiting. It also reports the end of an established connection.
  Result<void> poll();
  [[nodiscard]] bool established() const noexcept;

 private:
  enum class State : std::uint8_t { idle, address, route, calling, answering, established };
  struct Link {
    std::optional<CmId> id;
    State state = State::idle;
  };

  Result<void> handle(CmEvent& event);
  Result<void> answer(CmEvent& request);
  Result<void> advance(Lane lane, const CmEvent& event);
  Result<void> send_greeting(Lane lane, decltype(Cm::connect) send, std::string_view action);
  Result<void> use_route(Lane lane);
  Result<void> require_own_port(const rdma_cm_id& id) const;
  [[nodiscard]] SocketAddress local_address() const;
  void enter(Lane lane, State state);

  const Cm& cm_;
  const Logger& logger_;
  const LocalPort& local_;
  const PathAddress& own_;
  PathAddress peer_;
  RouteSink on_route_;
  CmChannel channel_;
  EventWatch events_;
  std::optional<CmId> listener_;
  PerLane<Link> links_;
};

}  // namespace framewire::detail::verbs
