#include "connection/connection.hpp"

#include "base/errors.hpp"
#include "common/log.hpp"

namespace framewire::detail::cdi_api {

Connection::Connection(ConnectionSettings settings)
    : settings_(std::move(settings)),
      handle_(Connections::reserve()),
      log_(Logs::reserve()),
      reporter_(settings_.on_stats, settings_.stats_parameter, settings_.stats) {}

Connection::~Connection() { Logs::table().remove(log_); }

CdiReturnStatus Connection::open(const CdiLogMethodData* log_method) {
  if (!settings_.adapter) return refuse(kCdiStatusInvalidHandle, "adapter_handle names no adapter");
  auto log = Log::open(log_method, handle_);
  if (!log) return refuse(kCdiStatusCreateLogFailed, log.error().message());
  Logs::table().add(log_, *std::move(log));

  auto engine = settings_.adapter->engine(settings_.shared_thread_id, settings_.core, log_);
  if (!engine) return refuse(engine.error());
  engine_ = *std::move(engine);
  const Result<void> opened = open_transport();
  return opened ? kCdiStatusOk : refuse(opened.error());
}

void Connection::start() {
  const std::lock_guard lock(lifecycle_);
  start_transport();
  reporter_.start(log_);
}

void Connection::close() {
  const std::lock_guard lock(lifecycle_);
  close_transport();
  reporter_.stop();
}

ConnectionOptions Connection::options() const {
  // A program that was written for the SDK may count on outlasting a stall of a few seconds.
  return {.name = settings_.name.substr(0, CDI_MAX_CONNECTION_NAME_STRING_LENGTH),
          .silence_timeout = std::chrono::seconds(7)};
}

void Connection::report_change(const ConnectionEvent& event, const PeerAddress& peer,
                               CdiEndpointHandle endpoint) const {
  if (settings_.on_change == nullptr) return;
  CdiCoreConnectionCbData data{};
  data.status_code =
      is_up(event.state) ? kCdiConnectionStatusConnected : kCdiConnectionStatusDisconnected;
  data.err_msg_str = is_up(event.state) ? nullptr : event.reason.c_str();
  data.tx_stream_endpoint_handle = endpoint;
  data.remote_ip_str = peer.host.c_str();
  data.remote_dest_port = peer.port;
  data.connection_user_cb_param = settings_.change_parameter;
  settings_.on_change(&data);
}

Result<std::uint32_t> depth_from(std::string_view setting, int value, int fallback) {
  constexpr int kMostPayloads = 1024;
  if (value < 0 || value > kMostPayloads) {
    return fail(Errc::invalid_argument, "{} is {}, not from 0 to {}", setting, value,
                kMostPayloads);
  }
  return static_cast<std::uint32_t>(value == 0 ? fallback : value);
}

}  // namespace framewire::detail::cdi_api
