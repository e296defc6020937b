#include "probe/handshake.hpp"

#include <algorithm>

namespace framewire::probe {
namespace {

constexpr std::uint32_t kLeastPacketBytes = 1024;
constexpr std::uint32_t kLeastWindow = 4;
constexpr std::uint64_t kLeastWriteBytes = 4096;
constexpr std::size_t kLongestWords = 1000;

std::string version_range(std::uint16_t oldest, std::uint16_t newest) {
  if (oldest == newest) return "version " + std::to_string(oldest);
  return "versions " + std::to_string(oldest) + " to " + std::to_string(newest);
}

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text.empty() ? "none" : text.substr(0, kLongestWords);
}

}  // namespace

std::string_view to_string(Stage stage) {
  switch (stage) {
    case Stage::version: return "version";
    case Stage::address: return "address exchange";
    case Stage::data_path: return "data path";
    case Stage::proof: return "probe packets";
    case Stage::connected: return "connected";
  }
  return "unknown";
}

Handshake::Handshake(HandshakeSettings settings, Instant now) : settings_(std::move(settings)) {
  enter(Stage::version, now);
  if (settings_.dialled) {
    send(Hello{settings_.oldest_version, settings_.newest_version, settings_.self});
  }
}

void Handshake::on_message(const Message& message, Instant now) {
  if (failure_ || std::holds_alternative<Unknown>(message)) return;
  const auto* hello = std::get_if<Hello>(&message);
  const auto* welcome = std::get_if<Welcome>(&message);
  const auto* offer = std::get_if<Offer>(&message);
  if (const auto* refusal = std::get_if<Refusal>(&message)) {
    failure_ = {stage_, explain(*refusal), true};
  } else if (stage_ == Stage::version && hello != nullptr && !settings_.dialled) {
    on_hello(*hello, now);
  } else if (stage_ == Stage::version && welcome != nullptr && settings_.dialled) {
    on_welcome(*welcome, now);
  } else if (stage_ == Stage::address && offer != nullptr && !settings_.dialled) {
    on_offer(*offer, now);
  } else {
    on_path_message(message, now);
  }
}

void Handshake::on_hello(const Hello& hello, Instant now) {
  agreement_.version = std::min(hello.newest_version, settings_.newest_version);
  if (agreement_.version < std::max(hello.oldest_version, settings_.oldest_version)) {
    return refuse("the dialling end speaks protocol " +
                  version_range(hello.oldest_version, hello.newest_version) +
                  " and the listening end " +
                  version_range(settings_.oldest_version, settings_.newest_version) +
                  "; upgrade the older one");
  }
  if (!agree_with(hello.self)) return;
  agreement_.epoch = settings_.epoch;
  agreement_.lane_token = settings_.lane_token;
  send(Welcome{agreement_.version, agreement_.epoch, agreement_.lane_token, settings_.self});
  actions_.emplace_back(action::Agreed{});
  enter(Stage::address, now);
}

void Handshake::on_welcome(const Welcome& welcome, Instant now) {
  if (welcome.version < settings_.oldest_version || welcome.version > settings_.newest_version) {
    return refuse("protocol version " + std::to_string(welcome.version) + " was not on offer");
  }
  agreement_.version = welcome.version;
  if (!agree_with(welcome.self)) return;
  agreement_.epoch = welcome.epoch;
  agreement_.lane_token = welcome.lane_token;
  actions_.emplace_back(action::Agreed{});
  offer_next_adapter(now);
}

bool Handshake::agree_with(const Introduction& peer) {
  const Introduction& self = settings_.self;
  const bool peer_may_examine = !settings_.dialled && peer.role == Role::examiner;
  if (peer.role != Role::sender && peer.role != Role::receiver && !peer_may_examine) {
    refuse("the peer is neither a sender nor a receiver");
  } else if (peer.role == self.role) {
    refuse(self.role == Role::sender ? "both ends are senders" : "both ends are receivers");
  }
  for (const std::string& adapter : self.adapters) {
    if (std::count(peer.adapters.begin(), peer.adapters.end(), adapter) != 0) {
      candidates_.push_back(adapter);
    }
  }
  if (candidates_.empty()) {
    refuse("no adapter in common: one end offers " + listed(peer.adapters) + " and the other " +
           listed(self.adapters) + "; " +
           (settings_.left_out.empty() ? "use the same URL scheme at both"
                                       : "at the latter, " + settings_.left_out));
  }
  agreement_.peer = peer;
  agreement_.sends =
      self.role == Role::examiner ? peer.role == Role::receiver : self.role == Role::sender;
  agreement_.features =
      (self.features & peer.features) | ((self.features | peer.features) & feature::kChecksum);
  return !failure_;
}

void Handshake::offer_next_adapter(Instant now) {
  if (candidates_.empty()) return refuse(agreement_.passed_over);
  agreement_.adapter = candidates_.front();
  candidates_.erase(candidates_.begin());
  ++attempt_number_;
  attempt_.emplace();
  actions_.emplace_back(action::OpenPath{});
  enter(Stage::address, now);
}

std::string Handshake::explain(const Refusal& refusal) const {
  // A dialler that has run out of adapters repeats what we know, with the ends reversed.
  if (!settings_.dialled && stage_ == Stage::address && !attempt_ &&
      !agreement_.passed_over.empty()) {
    return agreement_.passed_over;
  }
  std::string reason = "the peer refused: " + refusal.reason.substr(0, kLongestWords);
  if (stage_ == Stage::version && !settings_.left_out.empty()) reason += "; " + settings_.left_out;
  return reason;
}

void Handshake::on_offer(const Offer& offer, Instant now) {
  // Each adapter gets one try, which bounds what a peer can make us do.
  if (attempt_ || std::erase(candidates_, offer.adapter) == 0) {
    return refuse("an adapter was offered out of turn");
  }
  agreement_.adapter = offer.adapter;
  attempt_number_ = offer.attempt;
  attempt_.emplace().offered_end = offer.end;
  actions_.emplace_back(action::OpenPath{});
  enter(Stage::address, now);
}

void Handshake::on_path_message(const Message& message, Instant now) {
  // What the peer said of an attempt that we have since given up is no fault of its own.
  const auto is_current = [&](const auto& about) {
    return attempt_ && about.attempt == attempt_number_;
  };
  if (const auto* failed = std::get_if<PathFailed>(&message)) {
    if (is_current(*failed)) abandon_path("at the peer: " + failed->reason, now);
  } else if (const auto* answer = std::get_if<Answer>(&message)) {
    if (is_current(*answer) && stage_ == Stage::address && attempt_->own_end) {
      connect_path(answer->end, now);
    }
  } else if (const auto* ready = std::get_if<PathReady>(&message)) {
    if (is_current(*ready) && agreement_.sends && !attempt_->probe_target) {
      attempt_->probe_target = ready->probe_target;
      probe_when_ready();
    }
  } else if (const auto* connected = std::get_if<Connected>(&message)) {
    if (is_current(*connected) && agreement_.sends && stage_ == Stage::proof &&
        attempt_->probe_target) {
      enter(Stage::connected, now);
    }
  } else {
    refuse("a control message came out of turn");
  }
}

void Handshake::on_path_opened(PathEnd end, Instant now) {
  if (failure_ || !attempt_) return;
  attempt_->own_end = end;
  if (settings_.dialled) return send(Offer{attempt_number_, agreement_.adapter, std::move(end)});
  send(Answer{attempt_number_, std::move(end)});
  connect_path(attempt_->offered_end, now);
}

void Handshake::connect_path(const PathEnd& peer, Instant now) {
  const PathEnd& own = *attempt_->own_end;
  PathEnd& limits = agreement_.limits;
  limits = {.max_write_bytes = std::min(own.max_write_bytes, peer.max_write_bytes),
            .max_packet_bytes = std::min(own.max_packet_bytes, peer.max_packet_bytes),
            .window = std::min(own.window, peer.window),
            .address = peer.address};
  if (limits.max_write_bytes < kLeastWriteBytes) limits.max_write_bytes = 0;
  if (limits.max_packet_bytes < kLeastPacketBytes || limits.window < kLeastWindow) {
    return on_path_failed("its packets or queues are too small", now);
  }
  actions_.emplace_back(action::ConnectPath{});
  enter(Stage::data_path, now);
}

void Handshake::on_path_ready(Place probe_target, Instant now) {
  if (failure_ || stage_ != Stage::data_path) return;
  enter(Stage::proof, now);
  if (agreement_.sends) return probe_when_ready();
  send(PathReady{attempt_number_, probe_target});
}

void Handshake::probe_when_ready() {
  if (stage_ == Stage::proof && attempt_->probe_target) {
    actions_.emplace_back(action::SendProbes{*attempt_->probe_target});
  }
}

void Handshake::on_probes_landed() {
  if (failure_ || stage_ != Stage::proof) return;
  send(Connected{attempt_number_});
  enter(Stage::connected, {});
}

void Handshake::on_path_failed(const std::string& reason, Instant now) {
  if (failure_ || !attempt_) return;
  // A peer that has not been offered this adapter has nothing to give up.
  if (!settings_.dialled || attempt_->own_end) send(PathFailed{attempt_number_, reason});
  abandon_path(reason, now);
}

void Handshake::abandon_path(const std::string& reason, Instant now) {
  std::string& record = agreement_.passed_over;
  record += (record.empty() ? "" : "; ") + agreement_.adapter + " failed at the " +
            std::string(to_string(stage_)) + " stage (" + reason.substr(0, kLongestWords) + ")";
  attempt_.reset();
  actions_.emplace_back(action::ClosePath{});
  if (settings_.dialled) return offer_next_adapter(now);
  enter(Stage::address, now);
}

void Handshake::on_timer(Instant now) {
  if (failure_ || now < deadline_) return;
  const auto allowed = std::chrono::ceil<std::chrono::milliseconds>(settings_.stage_timeout);
  const std::string reason = "nothing came within " + std::to_string(allowed.count()) + " ms";
  if (stage_ == Stage::data_path || stage_ == Stage::proof) return on_path_failed(reason, now);
  failure_ = {stage_, reason, false};
}

void Handshake::refuse(std::string reason) {
  if (failure_) return;
  std::erase_if(actions_,
                [](const Action& next) { return !std::holds_alternative<Message>(next); });
  send(Refusal{reason});
  failure_ = {stage_, std::move(reason), true};
}

std::optional<Action> Handshake::next_action() {
  if (actions_.empty()) return std::nullopt;
  Action next = std::move(actions_.front());
  actions_.pop_front();
  return next;
}

void Handshake::enter(Stage stage, Instant now) {
  stage_ = stage;
  deadline_ = stage == Stage::connected ? Instant::max() : now + settings_.stage_timeout;
}

}  // namespace framewire::probe
