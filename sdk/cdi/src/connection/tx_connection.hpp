#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "connection/tx_endpoint.hpp"

namespace framewire::detail::cdi_api {

/// A transmitter. Its endpoints live in TxEndpoints.
class TxConnection final : public Connection {
 public:
  enum class Endpoints : std::uint8_t {
    one,    ///< The destination in the config.
    added,  ///< Those of add_endpoint().
  };

  TxConnection(const CdiTxConfigData& config, TxCallback callback, Endpoints endpoints);

  CdiReturnStatus add_endpoint(const CdiTxConfigDataStream& config, CdiEndpointHandle& made);

  /// Through the one endpoint.
  CdiReturnStatus send(const TxRequest& request);

 private:
  Result<void> open_transport() override;
  void start_transport() override;
  void close_transport() override;

  const Endpoints endpoints_;
  const PeerAddress destination_;
  const int requested_depth_;
  TxEndpoint::Shared shared_;
  std::shared_ptr<TxEndpoint> only_;
  std::mutex adding_;
  bool closed_ = false;
};

/// Closes an endpoint and forgets it. Until its last callback has returned, it can be found.
void destroy(TxEndpoint& endpoint);

}  // namespace framewire::detail::cdi_api
