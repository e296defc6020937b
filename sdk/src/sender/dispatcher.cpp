#include "sender/dispatcher.hpp"

#include <algorithm>

namespace framewire::detail {

Dispatcher::Dispatcher(EngineCore& engine, Loop& loop, Background& background,
                       SharedSenderState& shared)
    : shared_(shared),
      context_{loop, background, engine.logger(), engine.network(), shared.options().connection},
      streams_(loop, shared, engine.logger()),
      leaving_(loop) {
  if (shared.options().on_event) shared.events().deliver_to(loop, shared.options().on_event);
}

Result<PeerId> Dispatcher::add_destination(const std::vector<PlannedUrl>& urls) {
  for (const auto& stream : streams_.streams()) {
    const auto revision = stream->revision();
    for (const PlannedUrl& url : urls) {
      FRAMEWIRE_TRY(url.plan->check(revision->format, revision->attributes));
    }
  }
  DestinationPorts& destination =
      destinations_.emplace_back(streams_, shared_, rejections_, context_);
  if (const auto opened = destination.open(urls); !opened) {
    destinations_.pop_back();
    return opened.error();
  }
  publish_plans();
  return destination.first_peer();
}

Result<void> Dispatcher::remove_destination(PeerId peer) {
  const auto destination =
      std::find_if(destinations_.begin(), destinations_.end(),
                   [&](const DestinationPorts& candidate) { return candidate.has_peer(peer); });
  if (destination == destinations_.end()) {
    return fail(Errc::invalid_argument, "the sender has no destination {}",
                static_cast<std::uint64_t>(peer));
  }
  streams_.catch_up();
  destination->leave(leaving_);
  destination->remove_seats();
  destinations_.erase(destination);
  publish_plans();
  return {};
}

void Dispatcher::publish_plans() {
  std::vector<std::shared_ptr<PortPlan>> plans;
  for (const DestinationPorts& destination : destinations_) {
    for (auto& plan : destination.plans()) plans.push_back(std::move(plan));
  }
  shared_.set_plans(std::move(plans));
}

void Dispatcher::leave() {
  streams_.close();
  for (DestinationPorts& destination : destinations_) destination.leave(leaving_);
  streams_.abort();
  shared_.set_closed();
}

Result<void> Dispatcher::check_connected() const {
  for (const DestinationPorts& destination : destinations_)
    FRAMEWIRE_TRY(destination.check_connected());
  return {};
}

std::vector<std::string> Dispatcher::listening() const {
  std::vector<std::string> urls;
  for (const DestinationPorts& destination : destinations_) {
    for (std::string& url : destination.listening()) urls.push_back(std::move(url));
  }
  return urls;
}

Status Dispatcher::status() const {
  Status status;
  streams_.add_status(status);
  rejections_.add_status(status);
  for (const DestinationPorts& destination : destinations_) destination.add_status(status);
  return status;
}

}  // namespace framewire::detail
