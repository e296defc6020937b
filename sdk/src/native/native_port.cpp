#include "native/native_port.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace framewire::detail {
namespace {

using Phase = Session::Phase;

/// Beyond this many sockets that are not yet connected, each new one pushes the idlest out.
constexpr std::size_t kMostPendingSessions = 256;
constexpr int kMostAcceptsPerStep = 16;
constexpr Duration kAcceptRetry = std::chrono::milliseconds(100);
/// Short enough that a peer whose data path has come back is connected as soon as promised.
constexpr Duration kPauseAfterRefusal = std::chrono::milliseconds(150);

}  // namespace

Result<std::unique_ptr<Port>> NativePort::open(PortSetup setup, bool listens) {
  auto port = std::make_unique<NativePort>(std::move(setup));
  const PortContext& context = port->setup_.context;
  Url& url = port->setup_.url;
  auto allowed = AllowList::parse(context.options.allow);
  FRAMEWIRE_TRY(allowed);
  port->allowed_ = *std::move(allowed);
  if (listens) {
    auto listener = context.network.listen(url, *port);
    FRAMEWIRE_TRY(listener);
    port->listener_ = *std::move(listener);
    url.port = port->listener_->port();
  } else {
    port->dialler_ = context.network.dial(url, context.options.stage_timeout, *port);
  }
  return std::unique_ptr<Port>(std::move(port));
}

void NativePort::leave() {
  listener_.reset();
  dialler_.reset();
  for (Session& session : sessions_) session.leave();
  sweep();
}

Instant NativePort::step(Instant now) {
  sweep();
  if (listener_) return accept(now);
  return dialler_ ? dial(now) : kNever;
}

void NativePort::sweep() {
  sessions_.remove_if([&](Session& session) {
    if (session.phase() == Phase::lane) {
      for (Session& owner : sessions_) {
        if (owner.adopt_lane(session)) break;
      }
    }
    if (session.refused_at()) next_dial_ = *session.refused_at() + kPauseAfterRefusal;
    return session.phase() == Phase::lane || session.phase() == Phase::over;
  });
}

Instant NativePort::accept(Instant now) {
  for (int count = 0; count < kMostAcceptsPerStep; ++count) {
    auto channel = listener_->accept();
    if (!channel) {
      // Most likely there are no descriptors left.
      report(channel.error());
      return now + kAcceptRetry;
    }
    if (!*channel) return kNever;
    if (!allowed_.allows((*channel)->peer())) {
      report(fail(Errc::refused, "a connection from {} is not on the allow-list",
                  (*channel)->peer().host()));
      (*channel)->attach(*this);
      static_cast<void>(write_preamble(**channel, {.use = probe::Preamble::Use::barred}));
      continue;
    }
    make_room();
    sessions_.emplace_back(setup_, static_cast<Worker&>(*this), *std::move(channel), false);
  }
  return now;
}

void NativePort::make_room() {
  const auto is_pending = [](const Session& session) { return !session.is_serving(); };
  const auto pending = std::count_if(sessions_.begin(), sessions_.end(), is_pending);
  if (static_cast<std::size_t>(pending) < kMostPendingSessions) return;
  // An honest peer greets at once, so those that have not go first.
  auto victim = std::find_if(sessions_.begin(), sessions_.end(), [](const Session& session) {
    return !session.is_serving() && session.phase() != Phase::negotiating;
  });
  if (victim == sessions_.end()) victim = std::find_if(sessions_.begin(), victim, is_pending);
  sessions_.erase(victim);
}

Instant NativePort::dial(Instant now) {
  const auto is_at_work = [](const Session& session) { return session.phase() <= Phase::live; };
  if (std::any_of(sessions_.begin(), sessions_.end(), is_at_work)) return kNever;
  if (now < next_dial_) return next_dial_;
  auto channel = dialler_->poll(now);
  if (!channel) report(channel.error());
  if (!channel || !*channel) return dialler_->next_poll();
  sessions_.emplace_back(setup_, static_cast<Worker&>(*this), *std::move(channel), true);
  return kNever;
}

void NativePort::report(const Error& error) const {
  std::string reason(error.message());
  if (setup_.on_stage) return setup_.on_stage({"connect", false, std::move(reason), {}});
  setup_.host()->on_failed_attempt({ConnectionState::disconnected, std::move(reason)});
}

}  // namespace framewire::detail
