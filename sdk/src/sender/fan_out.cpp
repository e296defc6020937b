#include "sender/fan_out.hpp"

#include <algorithm>

namespace framewire::detail {

FanOut::FanOut(std::shared_ptr<OutboundStream> stream, FanOutOwner& owner, const Logger& logger)
    : stream_(std::move(stream)), owner_(owner), logger_(logger), revision_(stream_->revision()) {}

Instant FanOut::attend(Instant now) {
  collect();
  route_due_parcels(now);
  due_ = held_.empty() ? kNever : held_.front().sent_at;
  for (Route& route : routes_) due_ = std::min(due_, route.weed(now));

  if (requests_.closed && held_.empty()) {
    if (!std::exchange(all_routed_, true)) {
      owner_.on_last_payload({static_cast<std::uint64_t>(traits().id), next_sequence_});
    }
    routes_.remove_if([&](Route& route) {
      if (route.queued() != 0 || route.holds_blocks()) return false;
      end_route(route);
      return true;
    });
    ended_ = routes_.empty();
    if (ended_) stream_->detach(false);
  }
  return due_;
}

void FanOut::collect() {
  stream_->collect(requests_);
  for (Parcel& parcel : requests_.parcels) held_.push(std::move(parcel));
  for (const SliceNote& slice : requests_.slices) apply(slice);
  requests_.parcels.clear();
  requests_.slices.clear();
}

void FanOut::apply(const SliceNote& slice) {
  const auto update = [&](Parcel& parcel) {
    parcel.abandoned = !slice.lines;
    if (slice.lines) parcel.lines = slice.lines;
    if (slice.lines >= std::get<VideoFormat>(parcel.revision->format).height) parcel.lines.reset();
  };
  if (slice.sequence >= next_sequence_) return update(held_[slice.sequence - next_sequence_]);
  for (Route& route : routes_) {
    Parcel* const parcel = route.find(slice.sequence);
    if (parcel == nullptr) continue;
    update(*parcel);
    route.notify();
  }
}

void FanOut::route_due_parcels(Instant now) {
  while (!held_.empty() && held_.front().sent_at <= now) {
    Parcel parcel = held_.pop();
    revision_ = parcel.revision;
    next_sequence_ = parcel.sequence + 1;
    for (Route& route : routes_) route.add(parcel);
    parcel.block.reset();
    routed_ = next_sequence_;
    on_progress();
  }
  if (held_.empty() && revision_ != requests_.revision) {
    revision_ = requests_.revision;
    for (Route& route : routes_) route.notify();
  }
}

void FanOut::on_progress() {
  std::size_t longest = 0;
  bool holds_blocks = false;
  for (const Route& route : routes_) {
    longest = std::max(longest, route.queued());
    holds_blocks |= route.holds_blocks();
  }
  stream_->publish(routed_, longest, holds_blocks);
  if (requests_.closed) owner_.on_attention(traits().id);
}

void FanOut::on_demand() {
  std::uint32_t buffers = 0;
  bool shareable = false;
  for (const Route& route : routes_) {
    // Routes that wait all hold the same payloads.
    const bool shares_queue = buffers != 0 && traits().slow_receiver == SlowReceiver::wait;
    buffers += route.demand() - (shares_queue ? traits().depth : 0);
    shareable |= route.by_reference();
  }
  const auto grown =
      stream_->reserve(std::max(buffers, traits().depth) - traits().depth, shareable);
  if (!grown) {
    logger_.write(LogLevel::warning, "stream {}: {}", traits().name, grown.error().message());
  }
}

void FanOut::add_route(PeerId peer) {
  if (!requests_.closed) routes_.emplace_back(static_cast<RouteOwner&>(*this), peer);
}

void FanOut::remove_route(PeerId peer) {
  if (Route* const route = route_to(peer)) end_route(*route);
  routes_.remove_if([&](const Route& route) { return route.peer() == peer; });
  on_progress();
}

Route* FanOut::route_to(PeerId peer) {
  const auto found = std::find_if(routes_.begin(), routes_.end(),
                                  [&](const Route& route) { return route.peer() == peer; });
  return found == routes_.end() ? nullptr : &*found;
}

void FanOut::end_route(Route& route) {
  route.finish();
  owner_.on_route_ended(route.status());
}

void FanOut::abort() {
  stream_->close();
  collect();
  route_due_parcels(kNever);
  const bool lost = std::any_of(routes_.begin(), routes_.end(),
                                [](const Route& route) { return route.queued() != 0; });
  stream_->detach(lost);
  for (Route& route : routes_) end_route(route);
  routes_.clear();
  ended_ = true;
}

void FanOut::add_status(Status& status) const {
  for (const Route& route : routes_) {
    status.streams.push_back(route.status());
    status.streams.back().queued += static_cast<std::uint32_t>(held_.size());
  }
  status.pool_bytes += stream_->pool()->bytes();
}

}  // namespace framewire::detail
