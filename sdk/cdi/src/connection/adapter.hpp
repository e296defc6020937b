#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cdi_core_api.h"
#include "cdi_log_api.h"
#include "common/handles.hpp"
#include "framewire/engine.hpp"
#include "framewire/payload.hpp"

namespace framewire::detail::cdi_api {

/// What CDI calls an adapter: a way to make URLs, memory to send from, and shared I/O threads.
class NetworkAdapter {
 public:
  /// Reads the environment, which may replace the adapter type that `data` asks for.
  static Result<std::shared_ptr<NetworkAdapter>> create(CdiAdapterHandle handle,
                                                        const CdiAdapterData& data);

  [[nodiscard]] CdiAdapterHandle handle() const { return handle_; }
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] const UserMemory& memory() const { return memory_; }

  /// Whether a receiver says what it has got, which one on AWS CDI's wire cannot.
  [[nodiscard]] bool confirms_delivery() const { return scheme_ != "cdi"; }

  [[nodiscard]] Result<std::string> url(std::string_view host, int port,
                                        std::string_view bind = {}) const;

  /// An engine of its own, which writes to `log`, or for a `shared_id` above 0 a shared one, which
  /// writes to the global log.
  Result<std::shared_ptr<Engine>> engine(int shared_id, int core, CdiLogHandle log);

 private:
  struct SharedEngine {
    std::weak_ptr<Engine> engine;
    int core = -1;
  };

  CdiAdapterHandle handle_ = nullptr;
  std::string address_;
  std::string scheme_;  ///< Empty for the best that both ends have.
  std::string options_;
  std::string libfabric_;
  UserMemory memory_;
  std::mutex mutex_;
  std::map<int, SharedEngine> engines_;
};

using NetworkAdapters = Handles<CdiAdapterHandle, NetworkAdapter>;

}  // namespace framewire::detail::cdi_api
