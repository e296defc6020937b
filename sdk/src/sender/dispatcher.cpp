#include "sender/dispatcher.hpp"

#include <algorithm>

#include "connection/history.hpp"

namespace framewire::detail {

Dispatcher::Dispatcher(EngineCore& engine, Loop& loop, Background& background, SenderDesk& desk)
    : Worker(loop),
      desk_(desk),
      context_{loop, background, engine.logger(), engine.network(), desk.options().connection},
      leaving_(loop) {
  if (desk.options().on_event) desk.events().deliver_to(loop, desk.options().on_event);
}

Instant Dispatcher::step(Instant now) {
  if (now >= due_) {
    due_ = kNever;
    for (const auto& [id, stream] : streams_) {
      if (stream.due() <= now) ready_.add(id);
      if (stream.due() > now) due_ = std::min(due_, stream.due());
    }
  }
  for (const StreamId id : ready_.take()) {
    const auto found = streams_.find(id);
    if (found == streams_.end()) continue;
    // Read anew, so that a payload that was sent a moment ago is not held for its time.
    due_ = std::min(due_, found->second.attend(loop().now()));
    if (found->second.has_ended()) streams_.erase(found);
  }
  return due_;
}

void Dispatcher::catch_up() {
  step(loop().now());
  wake();
}

Result<std::shared_ptr<OutboundStream>> Dispatcher::add_stream(const StreamOptions& options) {
  catch_up();
  FRAMEWIRE_TRY(desk_.check(options.name, options.format, options.attributes));
  if (streams_.size() >= desk_.options().limits.streams) {
    return fail(Errc::limit_exceeded, "the sender is at its limit of {} streams", streams_.size());
  }
  for (const auto& [id, other] : streams_) {
    if (other.stream()->traits().name == options.name && !other.stream()->is_closed()) {
      return Error::fixed(Errc::invalid_argument, "the sender has a stream of that name already");
    }
  }
  const StreamId id{history_.next_stream};
  auto stream = OutboundStream::create(options, id);
  FRAMEWIRE_TRY(stream);
  ++history_.next_stream;
  (*stream)->attach(desk_, ready_, loop());
  FanOut& fan_out =
      streams_.try_emplace(id, *stream, static_cast<FanOutOwner&>(*this), context_.logger)
          .first->second;
  for (const Outlet& outlet : outlets_) {
    outlet.for_each_seat([&](PeerId peer, const std::vector<Uplink*>& links) {
      fan_out.add_route(peer);
      for (Uplink* link : links) fan_out.route_to(peer)->connect(*link, by_reference_[link]);
    });
  }
  return stream;
}

Result<PeerId> Dispatcher::add_destination(const std::vector<PlannedUrl>& urls) {
  for (const auto& [id, stream] : streams_) {
    const auto revision = stream.stream()->revision();
    for (const PlannedUrl& url : urls) {
      FRAMEWIRE_TRY(url.plan->check(revision->format, revision->attributes));
    }
  }
  Outlet& outlet = outlets_.emplace_back(static_cast<OutletOwner&>(*this), context_,
                                         desk_.options().limits.receivers);
  if (const auto opened = outlet.open(urls); !opened) {
    outlets_.pop_back();
    return opened.error();
  }
  on_outlets_changed();
  return outlet.first_peer();
}

Result<void> Dispatcher::remove_destination(PeerId peer) {
  const auto outlet = std::find_if(outlets_.begin(), outlets_.end(), [&](const Outlet& candidate) {
    return candidate.has_peer(peer);
  });
  if (outlet == outlets_.end()) {
    return fail(Errc::invalid_argument, "the sender has no destination {}",
                static_cast<std::uint64_t>(peer));
  }
  catch_up();
  outlet->leave(leaving_);
  outlet->remove_seats();
  outlets_.erase(outlet);
  on_outlets_changed();
  return {};
}

void Dispatcher::on_outlets_changed() {
  std::vector<std::shared_ptr<PortPlan>> plans;
  for (const Outlet& outlet : outlets_) {
    for (auto& plan : outlet.plans()) plans.push_back(std::move(plan));
  }
  desk_.set_plans(std::move(plans));
  desk_.set_connected(static_cast<bool>(check_connected()));
}

void Dispatcher::add_user_region(const std::shared_ptr<Region>& region) {
  std::erase_if(user_regions_, [](const auto& other) { return other.expired(); });
  user_regions_.push_back(region);
}

std::shared_ptr<Region> Dispatcher::user_region_of(Segment segment) const {
  for (const auto& candidate : user_regions_) {
    auto region = candidate.lock();
    if (region && region->contains(segment)) return region;
  }
  return nullptr;
}

void Dispatcher::leave() {
  for (const auto& [id, stream] : streams_) stream.stream()->close();
  catch_up();
  for (Outlet& outlet : outlets_) outlet.leave(leaving_);
  for (auto& [id, stream] : streams_) stream.abort();
  streams_.clear();
  desk_.set_closed();
}

PeerId Dispatcher::add_peer() {
  catch_up();
  const PeerId peer{next_peer_++};
  for (auto& [id, stream] : streams_) stream.add_route(peer);
  return peer;
}

void Dispatcher::remove_peer(PeerStatus last_status) {
  for (auto& [id, stream] : streams_) stream.remove_route(last_status.id);
  if (departed_peers_.size() == kDepartedPeersKept) ended_streams_.erase(departed_peers_[0].id);
  remember(departed_peers_, std::move(last_status), kDepartedPeersKept);
}

void Dispatcher::on_up(PeerId peer, Uplink& link, bool by_reference) {
  by_reference_[&link] = by_reference;
  for (auto& [id, stream] : streams_) {
    if (Route* const route = stream.route_to(peer)) route->connect(link, by_reference);
  }
  desk_.set_connected(static_cast<bool>(check_connected()));
}

void Dispatcher::on_down(PeerId peer, Uplink& link, DropReason reason) {
  by_reference_.erase(&link);
  for (auto& [id, stream] : streams_) {
    if (Route* const route = stream.route_to(peer)) route->disconnect(link, reason);
    // What the connection had started on may be overdue or abandoned by now.
    ready_.add(id);
  }
  desk_.set_connected(static_cast<bool>(check_connected()));
}

void Dispatcher::on_rejected(const Departure& departure) {
  rejections_.add(departure, context_.logger, loop().now());
}

void Dispatcher::report(SenderEvent event) { desk_.post(std::move(event)); }

void Dispatcher::on_last_payload(StreamEnding ending) {
  remember(history_.endings, ending, kEndedStreamsKept);
}

void Dispatcher::on_route_ended(StreamStatus status) {
  std::deque<StreamStatus>& history = ended_streams_[status.peer];
  remember(history, std::move(status), kEndedStreamsKept);
}

std::vector<std::shared_ptr<OutboundStream>> Dispatcher::streams() const {
  std::vector<std::shared_ptr<OutboundStream>> streams;
  streams.reserve(streams_.size());
  for (const auto& [id, stream] : streams_) streams.push_back(stream.stream());
  return streams;
}

Result<void> Dispatcher::check_connected() const {
  for (const Outlet& outlet : outlets_) FRAMEWIRE_TRY(outlet.check_connected());
  return {};
}

std::vector<std::string> Dispatcher::listening() const {
  std::vector<std::string> urls;
  for (const Outlet& outlet : outlets_) {
    for (std::string& url : outlet.listening()) urls.push_back(std::move(url));
  }
  return urls;
}

Status Dispatcher::status() const {
  Status status{.peers = {departed_peers_.begin(), departed_peers_.end()}};
  rejections_.add_status(status);
  for (const Outlet& outlet : outlets_) outlet.add_status(status);
  for (const auto& [peer, ended] : ended_streams_) {
    status.streams.insert(status.streams.end(), ended.begin(), ended.end());
  }
  for (const auto& [id, stream] : streams_) stream.add_status(status);
  return status;
}

}  // namespace framewire::detail
