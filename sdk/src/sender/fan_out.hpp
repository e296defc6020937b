#pragma once

#include <list>
#include <memory>

#include "base/logger.hpp"
#include "sender/outbound_stream.hpp"
#include "sender/route.hpp"

namespace framewire::detail {

/// What a stream needs of its sender on the I/O thread.
class FanOutOwner {
 public:
  [[nodiscard]] virtual std::shared_ptr<Region> user_region_of(Segment segment) const = 0;
  virtual void report(SenderEvent event) = 0;
  /// Asks for FanOut::attend().
  virtual void on_attention(StreamId stream) = 0;
  virtual void on_last_payload(StreamEnding ending) = 0;
  virtual void on_route_ended(StreamStatus status) = 0;

 protected:
  ~FanOutOwner() = default;
};

/// The I/O thread's side of a stream: it gives each payload, when its time has come, to a route
/// for every destination.
class FanOut final : RouteOwner, Pinned {
 public:
  FanOut(std::shared_ptr<OutboundStream> stream, FanOutOwner& owner, const Logger& logger);

  /// Acts on the application's requests and on the time. Returns when it is next due.
  Instant attend(Instant now);

  void add_route(PeerId peer);
  void remove_route(PeerId peer);
  /// Null once the stream has ended for that destination.
  [[nodiscard]] Route* route_to(PeerId peer);

  /// Ends the stream at once, and completes all that is left of it.
  void abort();

  [[nodiscard]] bool has_ended() const noexcept { return ended_; }
  [[nodiscard]] Instant due() const noexcept { return due_; }
  [[nodiscard]] const std::shared_ptr<OutboundStream>& stream() const noexcept { return stream_; }
  void add_status(Status& status) const;

 private:
  [[nodiscard]] const StreamTraits& traits() const override { return stream_->traits(); }
  [[nodiscard]] const std::shared_ptr<const Revision>& revision() const override {
    return revision_;
  }
  [[nodiscard]] std::uint64_t next_sequence() const override { return next_sequence_; }
  [[nodiscard]] std::vector<std::shared_ptr<Region>> pool_regions() const override {
    return stream_->pool()->regions();
  }
  [[nodiscard]] std::shared_ptr<Region> user_region_of(Segment segment) const override {
    return owner_.user_region_of(segment);
  }
  void on_progress() override;
  void on_demand() override;
  void report(SenderEvent event) override { owner_.report(std::move(event)); }

  void collect();
  void apply(const SliceNote& slice);
  void route_due_parcels(Instant now);
  void end_route(Route& route);

  std::shared_ptr<OutboundStream> stream_;
  FanOutOwner& owner_;
  const Logger& logger_;
  StreamRequests requests_;
  Ring<Parcel> held_;  // Accepted, and not yet given to the routes.
  std::shared_ptr<const Revision> revision_;
  std::uint64_t next_sequence_ = 0;
  std::uint64_t routed_ = 0;  // Trails next_sequence_ while a payload is being handed round.
  std::list<Route> routes_;
  Instant due_ = kNever;
  bool all_routed_ = false;
  bool ended_ = false;
};

}  // namespace framewire::detail
