#include "sender/destination_ports.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace framewire::detail {
namespace {

/// Each path may have a dead connection beside its live one.
constexpr std::size_t kMostLinksPerSeat = 2 * kMaxPaths;

}  // namespace

DestinationPorts::DestinationPorts(StreamTable& streams, SharedSenderState& shared,
                                   Rejections& rejections, const PortContext& context)
    : Worker(context.loop),
      streams_(streams),
      shared_(shared),
      rejections_(rejections),
      context_(context),
      max_seats_(shared.options().limits.receivers) {
  // Two destinations that reach one receiver are two senders to it.
  context_.instance = random_bits();
}

DestinationPorts::~DestinationPorts() { publish_connected(true); }

void DestinationPorts::publish_connected(bool is_connected) {
  if (std::exchange(was_connected_, is_connected) != is_connected)
    shared_.count_unconnected(!is_connected);
}

Result<void> DestinationPorts::open(const std::vector<PlannedUrl>& urls) {
  listens_ = urls.front().listens;
  if (urls.back().listens != listens_) {
    return fail(Errc::invalid_argument, "{} and {} must both listen or both dial",
                urls.front().text, urls.back().text);
  }
  if (!listens_) max_seats_ = 1;
  context_.path_count = static_cast<std::uint8_t>(urls.size());
  for (const PlannedUrl& url : urls) {
    context_.path_index = static_cast<std::uint8_t>(paths_.size());
    Path& path = paths_.emplace_back(*this, context_.path_index);
    auto port = url.plan->open(context_, path);
    FRAMEWIRE_TRY(port);
    path.open = {url.plan, *std::move(port)};
    urls_.push_back(path.open.port->url().to_string());
  }
  add_seat();
  publish_connected(false);
  return {};
}

void DestinationPorts::leave(LeavingPorts& leaving) {
  leaving_ = true;
  for (Seat& seat : seats_) seat.tracker.mute();
  for (Path& path : paths_) leaving.add(std::move(path.open));
  paths_.clear();
}

void DestinationPorts::remove_seats() {
  for (const Seat& seat : seats_) streams_.remove_peer(seat.tracker.status());
  seats_.clear();
}

Instant DestinationPorts::step(Instant now) {
  Instant due = kNever;
  if (leaving_ || !check_connected()) return due;
  seats_.remove_if([&](const Seat& seat) {
    if (!seat.links.empty()) return false;
    const bool may_return = seat.tracker.state() != ConnectionState::finished;
    const Instant expiry =
        seat.vacated + (may_return ? context_.options.stage_timeout : Duration{});
    if (now < expiry) {
      due = std::min(due, expiry);
      return false;
    }
    streams_.remove_peer(seat.tracker.status());
    return true;
  });
  return due;
}

DestinationPorts::Seat& DestinationPorts::add_seat() {
  const auto report = [&shared = shared_](ConnectionEvent event) { shared.post(std::move(event)); };
  seats_.push_back({PeerTracker(streams_.add_peer(), urls_, context_, report), {}, {}});
  return seats_.back();
}

DestinationPorts::Seat* DestinationPorts::seat_for(std::uint64_t instance) {
  // While others are being served, a lost receiver's seat is kept for it unless there is no other.
  const bool keeps_seats = seats_.size() < max_seats_ && check_connected();
  Seat* vacant = nullptr;
  for (Seat& seat : seats_) {
    if (seat.tracker.instance() == instance) return &seat;
    const bool is_kept = keeps_seats && seat.tracker.state() == ConnectionState::disconnected;
    if (seat.links.empty() && !is_kept && vacant == nullptr) vacant = &seat;
  }
  return vacant;
}

DestinationPorts::Seat& DestinationPorts::seat_of(const Uplink& link) {
  return *std::find_if(seats_.begin(), seats_.end(),
                       [&](const Seat& seat) { return seat.tracker.has(link); });
}

bool DestinationPorts::has_peer(PeerId peer) const {
  return std::any_of(seats_.begin(), seats_.end(),
                     [&](const Seat& seat) { return seat.tracker.id() == peer; });
}

Result<void> DestinationPorts::check_connected() const {
  const auto is_taken = [](const Seat& seat) { return !seat.links.empty(); };
  if (std::any_of(seats_.begin(), seats_.end(), is_taken)) return {};
  if (listens_) return fail(Errc::timed_out, "no receiver has dialled {}", urls_.front());
  const PeerStatus status = seats_.front().tracker.status();
  return fail(status.state == ConnectionState::refused ? Errc::refused : Errc::timed_out,
              "no connection to {}: {}", urls_.front(), printable(status.paths.front().problem));
}

std::vector<std::string> DestinationPorts::listening() const {
  return listens_ ? urls_ : std::vector<std::string>{};
}

std::vector<std::shared_ptr<PortPlan>> DestinationPorts::plans() const {
  std::vector<std::shared_ptr<PortPlan>> plans;
  plans.reserve(paths_.size());
  for (const Path& path : paths_) plans.push_back(path.open.plan);
  return plans;
}

void DestinationPorts::add_status(Status& status) const {
  for (const Seat& seat : seats_) status.peers.push_back(seat.tracker.status());
}

Result<void> DestinationPorts::Path::admit(const PeerInfo& peer) const {
  if (const Seat* const seat = destination_.seat_for(peer.instance)) {
    if (seat->links.size() < kMostLinksPerSeat) return {};
    return fail(Errc::limit_exceeded, "that receiver has {} connections already",
                kMostLinksPerSeat);
  }
  if (!destination_.listens_) {
    return Error::fixed(Errc::refused,
                        "the two paths of a destination lead to different receivers");
  }
  if (destination_.seats_.size() < destination_.max_seats_) return {};
  return fail(Errc::limit_exceeded, "the sender is at its limit of {} receivers",
              destination_.max_seats_);
}

void DestinationPorts::Path::on_failed_attempt(const Departure& departure) {
  if (destination_.listens_)
    return destination_.rejections_.add(departure, destination_.context_.logger,
                                        destination_.loop().now());
  destination_.seats_.front().tracker.on_failed_attempt(index_, departure);
}

void DestinationPorts::Path::on_up(Uplink& link, const PeerInfo& peer) {
  Seat* const found = destination_.seat_for(peer.instance);
  Seat& seat = found != nullptr ? *found : destination_.add_seat();
  seat.links.push_back(&link);
  destination_.streams_.connect(seat.tracker.id(), link, peer.by_reference);
  destination_.publish_connected(true);
  seat.tracker.on_up(link, index_, peer);
  destination_.wake();
}

void DestinationPorts::Path::on_down(Uplink& link, const Departure& departure) {
  Seat& seat = destination_.seat_of(link);
  std::erase(seat.links, &link);
  seat.vacated = destination_.loop().now();
  destination_.streams_.disconnect(
      seat.tracker.id(), link,
      destination_.leaving_ ? DropReason::closed : DropReason::disconnected);
  destination_.publish_connected(static_cast<bool>(destination_.check_connected()));
  seat.tracker.on_down(link, departure);
  destination_.wake();
}

void DestinationPorts::Path::on_message(Uplink& link, std::span<const std::byte> bytes) {
  destination_.shared_.post(
      Message{destination_.seat_of(link).tracker.id(), {bytes.begin(), bytes.end()}});
}

}  // namespace framewire::detail
