#include "connection/rx_connection.hpp"
#include "connection/tx_connection.hpp"

namespace framewire::detail::cdi_api {
namespace {

using Endpoints = TxConnection::Endpoints;

template <typename Kind, typename Config, typename Callback, typename... Rest>
CdiReturnStatus create_connection(const Config* config, Callback callback,
                                  CdiConnectionHandle* made, Rest... rest) {
  if (made != nullptr) *made = nullptr;
  if (config == nullptr || made == nullptr ||
      (callback.raw == nullptr && callback.avm == nullptr)) {
    return refuse(kCdiStatusInvalidParameter,
                  "a connection needs a config, a callback and a place for its handle");
  }
  const CdiReturnStatus status = guarded([&] {
    const auto connection = std::make_shared<Kind>(*config, callback, rest...);
    const CdiReturnStatus opened = connection->open(config->connection_log_method_data_ptr);
    if (opened != kCdiStatusOk) return opened;
    Connections::table().add(connection->handle(), connection);
    *made = connection->handle();
    connection->start();
    return kCdiStatusOk;
  });
  // A thread could not be started.
  if (status != kCdiStatusOk && *made != nullptr)
    CdiCoreConnectionDestroy(std::exchange(*made, nullptr));
  return status;
}

template <typename Action>
CdiReturnStatus with_transmitter(CdiConnectionHandle handle, Action action) {
  const auto connection = Connections::table().find(handle);
  if (!connection) return kCdiStatusInvalidHandle;
  auto* const transmitter = dynamic_cast<TxConnection*>(connection.get());
  if (transmitter == nullptr) return kCdiStatusWrongDirection;
  return guarded([&] { return action(*transmitter); });
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

CdiReturnStatus CdiRawRxCreate(CdiRxConfigData* config, CdiRawRxCallback callback,
                               CdiConnectionHandle* made) {
  return api::create_connection<api::RxConnection>(config, api::RxCallback{.raw = callback}, made);
}

CdiReturnStatus CdiAvmRxCreate(CdiRxConfigData* config, CdiAvmRxCallback callback,
                               CdiConnectionHandle* made) {
  return api::create_connection<api::RxConnection>(config, api::RxCallback{.avm = callback}, made);
}

CdiReturnStatus CdiRawTxCreate(CdiTxConfigData* config, CdiRawTxCallback callback,
                               CdiConnectionHandle* made) {
  return api::create_connection<api::TxConnection>(config, api::TxCallback{.raw = callback}, made,
                                                   api::Endpoints::one);
}

CdiReturnStatus CdiAvmTxCreate(CdiTxConfigData* config, CdiAvmTxCallback callback,
                               CdiConnectionHandle* made) {
  return api::create_connection<api::TxConnection>(config, api::TxCallback{.avm = callback}, made,
                                                   api::Endpoints::one);
}

CdiReturnStatus CdiAvmTxStreamConnectionCreate(CdiTxConfigData* config, CdiAvmTxCallback callback,
                                               CdiConnectionHandle* made) {
  return api::create_connection<api::TxConnection>(config, api::TxCallback{.avm = callback}, made,
                                                   api::Endpoints::added);
}

CdiReturnStatus CdiAvmTxStreamEndpointCreate(CdiConnectionHandle connection,
                                             CdiTxConfigDataStream* config,
                                             CdiEndpointHandle* made) {
  if (config == nullptr || made == nullptr) return kCdiStatusInvalidParameter;
  *made = nullptr;
  return api::with_transmitter(connection, [&](api::TxConnection& transmitter) {
    return transmitter.add_endpoint(*config, *made);
  });
}

CdiReturnStatus CdiAvmStreamEndpointDestroy(CdiEndpointHandle endpoint) {
  return api::outside_callbacks([&] {
    const auto found = api::TxEndpoints::table().find(endpoint);
    if (!found) return kCdiStatusInvalidHandle;
    api::destroy(*found);
    return kCdiStatusOk;
  });
}

CdiReturnStatus CdiRawTxPayload(CdiConnectionHandle connection,
                                const CdiCoreTxPayloadConfig* payload, const CdiSgList* list,
                                int max_latency_us) {
  if (payload == nullptr || list == nullptr) return kCdiStatusInvalidParameter;
  return api::with_transmitter(connection, [&](api::TxConnection& transmitter) {
    return transmitter.send({*payload, std::nullopt, nullptr, *list, max_latency_us});
  });
}

CdiReturnStatus CdiAvmTxPayload(CdiConnectionHandle connection,
                                const CdiAvmTxPayloadConfig* payload, const CdiAvmConfig* config,
                                const CdiSgList* list, int max_latency_us) {
  if (payload == nullptr || list == nullptr) return kCdiStatusInvalidParameter;
  return api::with_transmitter(connection, [&](api::TxConnection& transmitter) {
    return transmitter.send({payload->core_config_data, payload->avm_extra_data.stream_identifier,
                             config, *list, max_latency_us});
  });
}

CdiReturnStatus CdiAvmEndpointTxPayload(CdiEndpointHandle endpoint,
                                        const CdiAvmTxPayloadConfig* payload,
                                        const CdiAvmConfig* config, const CdiSgList* list,
                                        int max_latency_us) {
  if (payload == nullptr || list == nullptr) return kCdiStatusInvalidParameter;
  const auto found = api::TxEndpoints::table().find(endpoint);
  if (!found) return kCdiStatusInvalidHandle;
  return api::guarded([&] {
    return found->send({payload->core_config_data, payload->avm_extra_data.stream_identifier,
                        config, *list, max_latency_us});
  });
}
