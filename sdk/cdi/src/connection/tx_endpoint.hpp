#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <variant>
#include <vector>

#include "common/recycler.hpp"
#include "connection/callback_thread.hpp"
#include "connection/connection.hpp"
#include "connection/tx_stream.hpp"

namespace framewire::detail::cdi_api {

using TxCallback = PayloadCallback<CdiRawTxCallback, CdiAvmTxCallback>;

/// The arguments of a send call.
struct TxRequest {
  const CdiCoreTxPayloadConfig& payload;
  std::optional<std::uint16_t> stream_identifier;
  const CdiAvmConfig* config;
  const CdiSgList& list;
  int max_latency_us;
};

/// One receiver of a transmitter. It has a Sender to itself, because a Sender's streams go to all
/// of its destinations, and an endpoint's payloads to one.
class TxEndpoint : Pinned {
 public:
  /// What a transmitter's endpoints share. It must last until they are closed.
  struct Shared {
    Connection& connection;
    TxCallback callback;
    std::uint32_t depth = 0;
    std::mutex calling{};  ///< Held in a callback, so that the program sees one at a time.
  };

  TxEndpoint(Shared& shared, PeerAddress peer, const std::string& name);
  ~TxEndpoint() { close(); }

  Result<void> open();
  void start();
  /// Returns after the last callback, also to a second caller.
  void close();

  CdiReturnStatus send(const TxRequest& request);

  [[nodiscard]] CdiEndpointHandle handle() const { return handle_; }
  [[nodiscard]] CdiConnectionHandle connection() const { return connection_; }

 private:
  /// A payload, from its send call to its callback.
  struct Report {
    CdiAvmTxCbData data{};
    std::uint64_t bytes = 0;
    Instant sent_at{};
    std::optional<Duration> deadline{};
    Duration latency{};
  };
  using Event = std::variant<Report, ConnectionEvent>;
  struct Flight;

  Result<void> launch(Stream& stream, const TxRequest& request, std::uint64_t bytes);
  std::shared_ptr<Flight> take_flight(std::uint64_t slot);
  void on_event(SenderEvent event);
  void on_completion(const Completion& completion);
  void call_back(const Report& report);
  void call_back(const ConnectionEvent& event);

  Shared& shared_;
  const PeerAddress peer_;
  CdiEndpointState* const handle_;
  CdiConnectionState* const connection_;
  const std::uint32_t depth_;
  std::shared_ptr<Meter> meter_;
  const std::shared_ptr<CallbackQueue<Event>> events_ = std::make_shared<CallbackQueue<Event>>();
  const std::shared_ptr<SpareBlocks> spare_flights_ = std::make_shared<SpareBlocks>();

  std::atomic<bool> connected_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<std::uint32_t> unreported_ = 0;  ///< Accepted payloads that still await a callback.

  std::mutex flights_mutex_;                      ///< The I/O thread takes this one, and no other.
  std::vector<std::shared_ptr<Flight>> flights_;  ///< Those without a completion, by context.

  std::mutex sending_;
  std::optional<Sender> sender_;
  MemoryRegistration registration_;
  std::map<std::optional<std::uint16_t>, TxStream> streams_;
  std::vector<Segment> segments_;

  std::mutex lifecycle_;
  std::thread thread_;
};

using TxEndpoints = Handles<CdiEndpointHandle, TxEndpoint>;

}  // namespace framewire::detail::cdi_api
