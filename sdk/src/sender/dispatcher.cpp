#include "sender/dispatcher.hpp"

#include <algorithm>

namespace framewire::detail {

Dispatcher::Dispatcher(EngineCore& engine, Loop& loop, Background& background, SenderDesk& desk)
    : desk_(desk),
      context_{loop, background, engine.logger(), engine.network(), desk.options().connection},
      streams_(loop, desk, engine.logger()),
      leaving_(loop) {
  if (desk.options().on_event) desk.events().deliver_to(loop, desk.options().on_event);
}

Result<PeerId> Dispatcher::add_destination(const std::vector<PlannedUrl>& urls) {
  for (const auto& stream : streams_.streams()) {
    const auto revision = stream->revision();
    for (const PlannedUrl& url : urls) {
      FRAMEWIRE_TRY(url.plan->check(revision->format, revision->attributes));
    }
  }
  Outlet& outlet = outlets_.emplace_back(streams_, desk_, rejections_, context_);
  if (const auto opened = outlet.open(urls); !opened) {
    outlets_.pop_back();
    return opened.error();
  }
  publish_plans();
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
  streams_.catch_up();
  outlet->leave(leaving_);
  outlet->remove_seats();
  outlets_.erase(outlet);
  publish_plans();
  return {};
}

void Dispatcher::publish_plans() {
  std::vector<std::shared_ptr<PortPlan>> plans;
  for (const Outlet& outlet : outlets_) {
    for (auto& plan : outlet.plans()) plans.push_back(std::move(plan));
  }
  desk_.set_plans(std::move(plans));
}

void Dispatcher::leave() {
  streams_.close();
  for (Outlet& outlet : outlets_) outlet.leave(leaving_);
  streams_.abort();
  desk_.set_closed();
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
  Status status;
  streams_.add_status(status);
  rejections_.add_status(status);
  for (const Outlet& outlet : outlets_) outlet.add_status(status);
  return status;
}

}  // namespace framewire::detail
