#pragma once

#include <map>
#include <memory>
#include <optional>
#include <thread>

#include "connection/callback_thread.hpp"
#include "connection/connection.hpp"
#include "connection/rx_buffers.hpp"
#include "connection/rx_labels.hpp"
#include "framewire/receiver.hpp"

namespace framewire::detail::cdi_api {

using RxCallback = PayloadCallback<CdiRawRxCallback, CdiAvmRxCallback>;

/// A receiver, and the thread that turns its events into callbacks.
class RxConnection final : public Connection {
 public:
  RxConnection(const CdiRxConfigData& config, RxCallback callback);
  ~RxConnection() override { close_transport(); }

  bool free_buffer(const void* token) override { return buffers_.take_back(token); }

 private:
  struct TimedEvent {
    ReceiverEvent event;
    Instant arrived_at;
  };

  struct ConnectedSender {
    PeerId peer;
    PeerAddress address;
  };

  Result<void> open_transport() override;
  void start_transport() override;
  void close_transport() override;

  Result<StreamIntake> intake() const;
  void admit(const StreamInfo& stream, StreamIntake& intake) const;
  void on_event(TimedEvent timed);
  void on_arrival(Arrival arrival, Instant arrived_at);
  void on_gap(const Gap& gap);
  void on_stream(const StreamEvent& event);
  void on_change(const ConnectionEvent& event);
  void report_up(PeerId peer, SourceId source);
  void report_down(PeerId peer, const std::string& reason);
  [[nodiscard]] PeerAddress address_of(PeerId peer) const;
  [[nodiscard]] CdiAvmRxCbData blank_data(const RxLabels::Label& label) const;
  void call_back(const CdiAvmRxCbData& data) const;
  void report_loss(CdiAvmRxCbData data, CdiReturnStatus status, const std::string& reason) const;

  const CdiRxConfigData config_;  ///< Its pointers are the caller's: only the values are read.
  const RxCallback callback_;
  const std::chrono::milliseconds delay_;
  const std::shared_ptr<Meter> meter_;
  RxBuffers buffers_;
  CallbackQueue<TimedEvent> events_;
  std::optional<Receiver> receiver_;
  std::thread thread_;

  // The callback thread's own.
  RxLabels labels_;
  std::map<SourceId, ConnectedSender> senders_;  ///< Those that the program has been told of.
};

}  // namespace framewire::detail::cdi_api
