#include "connection/rx_connection.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "common/timestamps.hpp"
#include "framewire/cdi_profile.hpp"

namespace framewire::detail::cdi_api {
namespace {

/// A gap's size is the sender's word, which must not keep the callback thread busy for ever.
constexpr std::uint64_t kMostCallbacksForGap = 1024;

}  // namespace

RxConnection::RxConnection(const CdiRxConfigData& config, RxCallback callback)
    : Connection(ConnectionSettings(config)),
      config_(config),
      callback_(callback),
      delay_(config.buffer_delay_ms == -1 ? CDI_ENABLED_RX_BUFFER_DELAY_DEFAULT_MS
                                          : config.buffer_delay_ms),
      meter_(reporter().add_meter(settings().name.empty() ? fmt::format(":{}", config.dest_port)
                                                          : settings().name)) {}

Result<StreamIntake> RxConnection::intake() const {
  if (delay_.count() < 0 || delay_.count() > CDI_MAXIMUM_RX_BUFFER_DELAY_MS) {
    return fail(Errc::invalid_argument, "buffer_delay_ms is {}, not from -1 to {}", delay_.count(),
                CDI_MAXIMUM_RX_BUFFER_DELAY_MS);
  }
  if (config_.rx_buffer_type == kCdiLinearBuffer && config_.linear_buffer_size == 0) {
    return fail(Errc::invalid_argument, "kCdiLinearBuffer needs a linear_buffer_size");
  }
  const int delayed = static_cast<int>(delay_.count()) / CDI_RX_BUFFER_DELAY_BUFFER_MS_DIVISOR;
  const auto depth = depth_from("max_simultaneous_rx_payloads_per_connection",
                                config_.max_simultaneous_rx_payloads_per_connection,
                                CDI_MAX_SIMULTANEOUS_RX_PAYLOADS_PER_CONNECTION + delayed);
  FRAMEWIRE_TRY(depth);
  return StreamIntake{
      .depth = *depth,
      .delivery = config_.rx_buffer_type == kCdiSgl ? Delivery::list : Delivery::contiguous};
}

Result<void> RxConnection::open_transport() {
  const NetworkAdapter& adapter = *settings().adapter;
  const auto url =
      adapter.url(settings().bind.empty() ? adapter.address() : settings().bind, config_.dest_port);
  const auto streams = intake();
  FRAMEWIRE_TRY(url);
  FRAMEWIRE_TRY(streams);
  const auto post = [this](ReceiverEvent event) {
    events_.post({std::move(event), std::chrono::steady_clock::now()});
  };
  const auto screen = [this](const StreamInfo& stream, StreamIntake& intake) {
    admit(stream, intake);
    return true;
  };
  auto receiver = Receiver::open(engine(), {.from = {*url},
                                            .connection = options(),
                                            .intake = *streams,
                                            .admit = screen,
                                            .on_event = post});
  FRAMEWIRE_TRY(receiver);
  receiver_ = *std::move(receiver);
  return {};
}

// On the I/O thread.
void RxConnection::admit(const StreamInfo& stream, StreamIntake& intake) const {
  const auto say = [this](CdiLogLevel level, const std::string& line) {
    CdiLogger(log(), kLogComponentGeneric, level, nullptr, 0, "%s", printable(line).c_str());
  };
  const auto readable =
      check_readable(stream, callback_.avm != nullptr ? kProtocolTypeAvm : kProtocolTypeRaw);
  if (!readable) {
    say(kLogError, fmt::format("a stream is declined: {}", readable.error().message()));
    // Unlike a plain "no" from here, this gives the sender the reason.
    intake.allocate = [reason = readable.error()](std::uint64_t /*bytes*/) -> Result<UserMemory> {
      return reason;
    };
  } else if (needs_repacking(stream)) {
    intake.delivery = Delivery::contiguous;
    say(kLogInfo,
        fmt::format("AWS CDI cannot describe \"{}\" as {}; repacking it as {}", stream.name,
                    to_string(stream.format), to_string(repacked_format(stream.format))));
  }
}

void RxConnection::start_transport() {
  thread_ = start_callback_thread(
      log(), [this] { events_.serve([this](TimedEvent timed) { on_event(std::move(timed)); }); });
}

void RxConnection::close_transport() {
  events_.close();
  if (receiver_) receiver_->close();
  if (thread_.joinable()) thread_.join();
}

void RxConnection::on_event(TimedEvent timed) {
  auto* const arrival = std::get_if<Arrival>(&timed.event);
  const Instant due =
      arrival == nullptr ? Instant{} : std::min(arrival->sent_at, timed.arrived_at) + delay_;
  // A program that is destroying its connection wants to hear no more.
  if (!events_.sleep_until(due)) return;
  if (arrival != nullptr) return on_arrival(std::move(*arrival), timed.arrived_at);
  if (const auto* gap = std::get_if<Gap>(&timed.event)) return on_gap(*gap);
  if (const auto* change = std::get_if<ConnectionEvent>(&timed.event)) return on_change(*change);
  if (const auto* stream = std::get_if<StreamEvent>(&timed.event)) on_stream(*stream);
}

void RxConnection::on_stream(const StreamEvent& event) {
  const StreamInfo& stream = *event.stream;
  if (event.change == StreamChange::ended || event.change == StreamChange::superseded) {
    return labels_.forget(stream.id);
  }
  if (event.change == StreamChange::resumed) report_up(stream.sender, stream.source);
  labels_.of(event.stream);  // Numbers streams in the order of their announcement.
}

void RxConnection::on_arrival(Arrival arrival, Instant arrived_at) {
  RxLabels::Label& label = labels_.of(arrival.stream);
  const cdi::PayloadInfo info = cdi::to_payload_info(arrival.metadata.bytes());
  std::uint64_t bytes = arrival.payload.size_bytes();
  if (label.repacker) bytes = label.repacker->repacked_bytes(bytes);
  CdiAvmRxCbData data = blank_data(label);
  data.core_cb_data.core_extra_data = {to_ptp(arrival.timestamp), info.user_data};

  if (label.identifier.has_value() != (callback_.avm != nullptr)) {
    meter_->count_drops(1);
    return report_loss(data, kCdiStatusRxWrongProtocolType,
                       label.identifier ? "an AVM payload came to a RAW receiver"
                                        : "a RAW payload came to an AVM receiver");
  }
  if (config_.rx_buffer_type == kCdiLinearBuffer && bytes > config_.linear_buffer_size) {
    meter_->count_drops(1);
    return report_loss(data, kCdiStatusBufferOverflow,
                       fmt::format("a payload of {} bytes is past the linear_buffer_size of {}",
                                   bytes, config_.linear_buffer_size));
  }
  const Result<CdiSgList> list = label.repacker
                                     ? buffers_.lend(std::move(arrival.payload), *label.repacker)
                                     : buffers_.lend(std::move(arrival.payload));
  if (!list) {
    meter_->count_drops(1);
    return report_loss(data, kCdiStatusRxPayloadError, std::string(list.error().message()));
  }
  meter_->count_transfer(bytes, arrived_at - arrival.sent_at, arrival.late_by > Duration{});
  // A copy, since the callback gets a pointer that it could write through.
  std::optional<CdiAvmConfig> config = info.without_config ? std::nullopt : label.config;
  data.config_ptr = config ? &*config : nullptr;
  data.sgl = *list;
  call_back(data);
}

void RxConnection::on_gap(const Gap& gap) {
  meter_->count_drops(gap.count);
  const std::string reason =
      fmt::format("{} payloads in a row will not arrive: {}", gap.count, to_string(gap.reason));
  for (std::uint64_t index = 0; index < std::min(gap.count, kMostCallbacksForGap); ++index) {
    report_loss(blank_data(labels_.of(gap.stream)), kCdiStatusRxPayloadMissing, reason);
  }
}

void RxConnection::on_change(const ConnectionEvent& event) {
  if (is_up(event.state)) return report_up(event.peer, event.source);
  report_down(event.peer, event.reason);
}

// A program takes its last callback for the state of the connection, so the end of a sender that
// hung must come before its successor, and not when its silence has timed out.
void RxConnection::report_up(PeerId peer, SourceId source) {
  if (const auto holder = senders_.find(source); holder != senders_.end()) {
    if (holder->second.peer == peer) return;
    report_down(holder->second.peer, "another sender has taken its place");
  }
  report_down(peer, "it returns to its first source");
  const ConnectedSender& sender = senders_[source] = {peer, address_of(peer)};
  meter_->count_peer_change(false, true);
  report_change({.peer = peer, .state = ConnectionState::connected}, sender.address, nullptr);
}

void RxConnection::report_down(PeerId peer, const std::string& reason) {
  const auto sender =
      std::ranges::find(senders_, peer, [](const auto& entry) { return entry.second.peer; });
  if (sender == senders_.end()) return;
  const PeerAddress address = senders_.extract(sender).mapped().address;
  meter_->count_peer_change(true, !senders_.empty());
  report_change({.peer = peer, .state = ConnectionState::disconnected, .reason = reason}, address,
                nullptr);
}

PeerAddress RxConnection::address_of(PeerId peer) const {
  for (const PeerStatus& sender : receiver_->status().peers) {
    if (sender.id != peer || sender.paths.empty()) continue;
    std::string host = sender.paths.front().peer_address;
    host = host.substr(0, host.rfind(':'));
    std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
    return {host, config_.dest_port};
  }
  return {"", config_.dest_port};
}

CdiAvmRxCbData RxConnection::blank_data(const RxLabels::Label& label) const {
  CdiAvmRxCbData data{};
  data.core_cb_data.connection_handle = handle();
  data.core_cb_data.user_cb_param = config_.user_cb_param;
  data.avm_extra_data.stream_identifier = label.identifier.value_or(0);
  return data;
}

void RxConnection::call_back(const CdiAvmRxCbData& data) const {
  if (callback_.avm != nullptr) return callback_.avm(&data);
  const CdiRawRxCbData raw{data.core_cb_data, data.sgl};
  callback_.raw(&raw);
}

void RxConnection::report_loss(CdiAvmRxCbData data, CdiReturnStatus status,
                               const std::string& reason) const {
  data.core_cb_data.status_code = status;
  data.core_cb_data.err_msg_str = reason.c_str();
  call_back(data);
}

}  // namespace framewire::detail::cdi_api
