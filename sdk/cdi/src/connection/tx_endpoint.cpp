#include "connection/tx_endpoint.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "common/segments.hpp"
#include "common/timestamps.hpp"
#include "media/avm_config.hpp"

namespace framewire::detail::cdi_api {
namespace {

struct TxVerdict {
  CdiReturnStatus status = kCdiStatusOk;
  const char* reason = nullptr;
};

constexpr TxVerdict kClosedFirst{kCdiStatusShuttingDown, "the connection was destroyed first"};
constexpr TxVerdict kConnectionLost{kCdiStatusNotConnected, "the connection was lost first"};

TxVerdict verdict_on(DropReason reason) {
  switch (reason) {
    case DropReason::disconnected: return kConnectionLost;
    case DropReason::closed: return kClosedFirst;
    case DropReason::declined: return {kCdiStatusSendFailed, "the receiver declined the stream"};
    default: return {kCdiStatusSendFailed, "the payload was dropped on its way"};
  }
}

}  // namespace

/// A callback says both what became of a payload and that its memory is free, which the library
/// tells apart, in either order. So the completion and the memory's owner each hold a Flight, and
/// the last to let go posts its report.
struct TxEndpoint::Flight : Pinned {
  ~Flight() {
    if (events) events->post(report);
  }

  Report report;
  MemoryOwner memory;
  std::shared_ptr<CallbackQueue<Event>> events;  ///< Set once the payload is accepted.
};

TxEndpoint::TxEndpoint(Shared& shared, PeerAddress peer, const std::string& name)
    : shared_(shared),
      peer_(std::move(peer)),
      handle_(TxEndpoints::reserve()),
      connection_(shared.connection.handle()),
      depth_(shared.depth),
      meter_(shared.connection.reporter().add_meter(
          name.empty() ? fmt::format("{}:{}", peer_.host, peer_.port) : name)),
      flights_(depth_) {}

Result<void> TxEndpoint::open() {
  const Connection& connection = shared_.connection;
  const NetworkAdapter& adapter = *connection.settings().adapter;
  const auto url = adapter.url(peer_.host, peer_.port, connection.settings().bind);
  FRAMEWIRE_TRY(url);
  auto sender = Sender::open(
      connection.engine(), {.to = {*url},
                            .connection = connection.options(),
                            .completion_events = true,
                            .on_event = [this](SenderEvent event) { on_event(std::move(event)); }});
  FRAMEWIRE_TRY(sender);
  sender_ = *std::move(sender);
  if (adapter.memory().bytes.empty()) return {};
  auto registration = sender_->register_memory(adapter.memory());
  FRAMEWIRE_TRY(registration);
  registration_ = *std::move(registration);
  return {};
}

void TxEndpoint::start() {
  const std::lock_guard lock(lifecycle_);
  if (closing_) return;
  thread_ = start_callback_thread(shared_.connection.log(), [this] {
    events_->serve([this](const Event& event) {
      const std::lock_guard calling(shared_.calling);
      std::visit([this](const auto& content) { call_back(content); }, event);
    });
  });
}

void TxEndpoint::close() {
  const std::lock_guard lock(lifecycle_);
  {
    const std::lock_guard sending(sending_);
    closing_ = true;
  }
  if (sender_) sender_->close();
  streams_.clear();
  registration_.reset();
  sender_.reset();
  flights_.clear();
  events_->close();
  if (thread_.joinable()) thread_.join();
}

CdiReturnStatus TxEndpoint::send(const TxRequest& request) {
  if (request.max_latency_us < 0)
    return refuse(kCdiStatusInvalidParameter, "the maximum latency is negative");
  if (request.config != nullptr && !is_sound(*request.config)) {
    return refuse(kCdiStatusInvalidParameter,
                  "a config has a URI of up to 256 bytes, and a data_size from 0 to 1024");
  }
  const std::lock_guard lock(sending_);
  if (closing_) return kCdiStatusShuttingDown;
  if (request.stream_identifier.has_value() != (shared_.callback.avm != nullptr)) {
    return refuse(kCdiStatusInvalidConnectionType, "a connection is either RAW or AVM");
  }
  if (!connected_) return kCdiStatusNotConnected;
  if (unreported_ >= depth_) return kCdiStatusQueueFull;
  const auto bytes = read_list(request.list, segments_);
  if (!bytes) return refuse(kCdiStatusInvalidSgl, bytes.error().message());

  const auto identifier = request.stream_identifier;
  TxStream& source = streams_.try_emplace(identifier, identifier, depth_).first->second;
  const auto stream = source.prepare(*sender_, request.config, *bytes);
  if (!stream) return refuse(stream.error());
  const Result<void> launched = launch(**stream, request, *bytes);
  return launched ? kCdiStatusOk : refuse(launched.error());
}

Result<void> TxEndpoint::launch(Stream& stream, const TxRequest& request, std::uint64_t bytes) {
  const CdiCoreExtraData& extra = request.payload.core_extra_data;
  const auto flight = std::allocate_shared<Flight>(Recycler<Flight>(spare_flights_));
  flight->memory = shared_.connection.settings().adapter->memory().owner;
  flight->report = {.data = {{kClosedFirst.status, kClosedFirst.reason, connection_, extra,
                              request.payload.user_cb_param},
                             {request.stream_identifier.value_or(0)}},
                    .bytes = bytes,
                    .sent_at = std::chrono::steady_clock::now()};
  if (request.max_latency_us != 0)
    flight->report.deadline = std::chrono::microseconds(request.max_latency_us);

  const Metadata metadata = cdi::to_metadata(
      {extra.payload_user_data, request.stream_identifier && request.config == nullptr});
  SendOptions options{.timestamp = from_ptp(extra.origination_ptp_timestamp),
                      .deadline = flight->report.deadline,
                      .metadata = metadata.bytes()};
  {
    // One is free, since fewer payloads than that are unreported.
    const std::lock_guard lock(flights_mutex_);
    const auto slot = std::find(flights_.begin(), flights_.end(), nullptr);
    options.context = static_cast<std::uint64_t>(slot - flights_.begin());
    flights_.at(options.context) = flight;
  }
  if (const auto sent = stream.send(segments_, flight, options); !sent) {
    take_flight(options.context);
    return sent.error();
  }
  ++unreported_;
  flight->events = events_;
  return {};
}

std::shared_ptr<TxEndpoint::Flight> TxEndpoint::take_flight(std::uint64_t slot) {
  const std::lock_guard lock(flights_mutex_);
  return std::move(flights_[slot]);
}

void TxEndpoint::on_event(SenderEvent event) {
  if (const auto* completion = std::get_if<Completion>(&event)) return on_completion(*completion);
  auto* const change = std::get_if<ConnectionEvent>(&event);
  if (change == nullptr || closing_) return;
  if (connected_.exchange(is_up(change->state)) != is_up(change->state))
    events_->post(std::move(*change));
}

void TxEndpoint::on_completion(const Completion& completion) {
  const std::shared_ptr<Flight> flight = take_flight(completion.context);
  Report& report = flight->report;
  report.latency = completion.latency;
  TxVerdict verdict;
  if (completion.outcome == Outcome::dropped) {
    verdict = verdict_on(completion.reason);
  } else if (completion.outcome == Outcome::unconfirmed) {
    // On AWS CDI's wire, this is the best that can be said of any payload.
    report.latency = std::chrono::steady_clock::now() - report.sent_at;
    if (shared_.connection.settings().adapter->confirms_delivery() || !connected_) {
      verdict = kConnectionLost;
    }
  }
  if (closing_ && verdict.status == kCdiStatusNotConnected) verdict = kClosedFirst;
  report.data.core_cb_data.status_code = verdict.status;
  report.data.core_cb_data.err_msg_str = verdict.reason;
}

void TxEndpoint::call_back(const Report& report) {
  if (report.data.core_cb_data.status_code == kCdiStatusOk) {
    meter_->count_transfer(report.bytes, report.latency,
                           report.deadline && report.latency > *report.deadline);
  } else {
    meter_->count_drops(1);
  }
  --unreported_;  // First, so that the callback can send the next one.
  if (shared_.callback.avm != nullptr) return shared_.callback.avm(&report.data);
  const CdiRawTxCbData data{report.data.core_cb_data};
  shared_.callback.raw(&data);
}

void TxEndpoint::call_back(const ConnectionEvent& event) {
  meter_->count_peer_change(!is_up(event.state), is_up(event.state));
  shared_.connection.report_change(event, peer_, handle_);
}

}  // namespace framewire::detail::cdi_api
