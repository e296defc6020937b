#include "connection/tx_connection.hpp"

#include "base/errors.hpp"

namespace framewire::detail::cdi_api {

TxConnection::TxConnection(const CdiTxConfigData& config, TxCallback callback, Endpoints endpoints)
    : Connection(ConnectionSettings(config)),
      endpoints_(endpoints),
      destination_{std::string(text_of(config.dest_ip_addr_str)), config.dest_port},
      requested_depth_(config.max_simultaneous_tx_payloads),
      shared_{*this, callback} {}

Result<void> TxConnection::open_transport() {
  const auto depth = depth_from("max_simultaneous_tx_payloads", requested_depth_,
                                CDI_MAX_SIMULTANEOUS_TX_PAYLOADS_PER_CONNECTION);
  FRAMEWIRE_TRY(depth);
  shared_.depth = *depth;
  if (endpoints_ == Endpoints::added) return {};
  only_ = std::make_shared<TxEndpoint>(shared_, destination_, settings().name);
  return only_->open();
}

void TxConnection::start_transport() {
  if (!only_) return;
  TxEndpoints::table().add(only_->handle(), only_);
  only_->start();
}

void TxConnection::close_transport() {
  {
    const std::lock_guard lock(adding_);
    closed_ = true;
  }
  const auto is_ours = [this](const TxEndpoint& endpoint) {
    return endpoint.connection() == handle();
  };
  while (const auto endpoint = TxEndpoints::table().find_if(is_ours)) destroy(*endpoint);
}

CdiReturnStatus TxConnection::add_endpoint(const CdiTxConfigDataStream& config,
                                           CdiEndpointHandle& made) {
  if (endpoints_ == Endpoints::one) {
    return refuse(kCdiStatusInvalidConnectionType,
                  "only a connection from CdiAvmTxStreamConnectionCreate takes endpoints");
  }
  const std::lock_guard lock(adding_);
  if (closed_) return kCdiStatusShuttingDown;
  const auto endpoint = std::make_shared<TxEndpoint>(
      shared_, PeerAddress{std::string(text_of(config.dest_ip_addr_str)), config.dest_port},
      std::string(text_of(config.stream_name_str)));
  if (const auto opened = endpoint->open(); !opened) return refuse(opened.error());
  TxEndpoints::table().add(endpoint->handle(), endpoint);
  made = endpoint->handle();
  endpoint->start();
  return kCdiStatusOk;
}

CdiReturnStatus TxConnection::send(const TxRequest& request) {
  if (!only_)
    return refuse(kCdiStatusInvalidHandle, "send on this connection with CdiAvmEndpointTxPayload");
  return only_->send(request);
}

void destroy(TxEndpoint& endpoint) {
  endpoint.close();
  TxEndpoints::table().remove(endpoint.handle());
}

}  // namespace framewire::detail::cdi_api
