#include <atomic>

#include "common/log.hpp"
#include "connection/callback_thread.hpp"
#include "connection/connection.hpp"

namespace framewire::detail::cdi_api {
namespace {

std::atomic<bool> is_initialised = false;

void destroy_connection(Connection& connection) {
  connection.close();  // Its callbacks may use its handle until they end.
  Connections::table().remove(connection.handle());
}

void destroy_adapter(const NetworkAdapter& adapter) {
  NetworkAdapters::table().remove(adapter.handle());
  const auto uses_it = [&](const Connection& one) {
    return one.settings().adapter.get() == &adapter;
  };
  while (const auto connection = Connections::table().find_if(uses_it))
    destroy_connection(*connection);
}

CdiReturnStatus initialise(const CdiCoreConfigData& config) {
  if (config.default_log_level >= kLogLast) {
    return refuse(kCdiStatusInvalidParameter, "default_log_level is out of range");
  }
  auto log = Log::open(config.global_log_method_data_ptr, nullptr);
  if (!log) return refuse(kCdiStatusCreateLogFailed, log.error().message());
  if (is_initialised.exchange(true))
    return refuse(kCdiStatusNonFatal, "CdiCoreInitialize has been called already");
  for (int component = 0; component < kLogComponentLast; ++component) {
    (*log)->set_level(static_cast<CdiLogComponent>(component), config.default_log_level);
  }
  Log::set_global(*std::move(log));
  if (config.cloudwatch_config_ptr != nullptr) {
    CDI_LOG_HANDLE(nullptr, kLogWarning, "nothing goes to CloudWatch: use the statistics callback");
  }
  return kCdiStatusOk;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

CdiReturnStatus CdiCoreInitialize(const CdiCoreConfigData* config) {
  if (config == nullptr) return kCdiStatusInvalidParameter;
  return api::guarded([&] { return api::initialise(*config); });
}

CdiReturnStatus CdiCoreShutdown() {
  return api::outside_callbacks([] {
    api::is_initialised = false;
    const auto any = [](const api::NetworkAdapter&) { return true; };
    while (const auto adapter = api::NetworkAdapters::table().find_if(any))
      api::destroy_adapter(*adapter);
    api::Log::set_global(nullptr);
    return kCdiStatusOk;
  });
}

CdiReturnStatus CdiCoreNetworkAdapterInitialize(CdiAdapterData* data, CdiAdapterHandle* made) {
  if (data == nullptr || made == nullptr) return kCdiStatusInvalidParameter;
  *made = nullptr;
  if (!api::is_initialised) return kCdiStatusNotInitialized;
  return api::guarded([&] {
    const auto adapter = api::NetworkAdapter::create(api::NetworkAdapters::reserve(), *data);
    if (!adapter) return api::refuse(adapter.error());
    api::NetworkAdapters::table().add((*adapter)->handle(), *adapter);
    data->ret_tx_buffer_ptr = (*adapter)->memory().bytes.data();
    *made = (*adapter)->handle();
    return kCdiStatusOk;
  });
}

CdiReturnStatus CdiCoreNetworkAdapterDestroy(CdiAdapterHandle adapter) {
  return api::outside_callbacks([&] {
    const auto found = api::NetworkAdapters::table().find(adapter);
    if (!found) return kCdiStatusInvalidHandle;
    api::destroy_adapter(*found);
    return kCdiStatusOk;
  });
}

CdiReturnStatus CdiCoreConnectionDestroy(CdiConnectionHandle connection) {
  return api::outside_callbacks([&] {
    const auto found = api::Connections::table().find(connection);
    if (!found) return kCdiStatusInvalidHandle;
    api::destroy_connection(*found);
    return kCdiStatusOk;
  });
}

CdiReturnStatus CdiCoreStatsReconfigure(CdiConnectionHandle connection,
                                        const CdiStatsConfigData* config) {
  const auto found = api::Connections::table().find(connection);
  if (!found) return kCdiStatusInvalidHandle;
  if (config == nullptr) return kCdiStatusInvalidParameter;
  found->reporter().configure(*config);
  return kCdiStatusOk;
}

CdiReturnStatus CdiCoreRxFreeBuffer(const CdiSgList* list) {
  if (list == nullptr) return kCdiStatusInvalidParameter;
  if (list->internal_data_ptr == nullptr && list->sgl_head_ptr == nullptr) return kCdiStatusOk;
  bool is_freed = false;
  api::Connections::table().for_each([&](api::Connection& connection) {
    is_freed = is_freed || connection.free_buffer(list->internal_data_ptr);
  });
  if (is_freed) return kCdiStatusOk;
  return api::refuse(kCdiStatusInvalidSgl, "the list was not received, or has been freed already");
}

const CdiCoreReadOnlySettings* CdiCoreGetSettings() {
  // The timers of AWS CDI's wire. The other adapters notice sooner.
  static constexpr CdiCoreReadOnlySettings kSettings{20'000, 20'000};
  return &kSettings;
}
