#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "adapters/cdi/packet_link.hpp"
#include "adapters/cdi/stream_mapping.hpp"
#include "connection/stream_input.hpp"
#include "io/worker.hpp"

namespace framewire::detail::cdi_wire {

/// What the streams of one connection share.
struct ArrivingStreamContext {
  SenderRecord& sender;
  Worker& worker;  ///< Woken when the application gives a buffer back.
  std::uint64_t next_number = 0;
};

/// One stream of a CDI sender, which announces nothing: its format is worked out from its configs
/// and the sizes of its payloads, and offered to the application whenever that changes.
class ArrivingStream : Pinned {
 public:
  ArrivingStream(ArrivingStreamContext& common, std::string name, std::optional<std::uint16_t> id)
      : common_(common), name_(std::move(name)), id_(id) {}
  /// Ends the stream.
  ~ArrivingStream() { end(); }

  void set_config(const wire::ConfigView& config);

  /// A buffer for the next payload. Errc::full may pass; any other error declines the payload.
  Result<BlockRef> make_room(std::uint32_t payload_bytes);

  /// Each of these accounts for the next payloads.
  void deliver(Arrival arrival, std::uint64_t copied_bytes);
  void lose(DropReason reason, std::uint32_t count = 1);

  /// Whether the receiver has a record of it, which counts against its limit.
  [[nodiscard]] bool is_known() const noexcept { return input_ != nullptr; }

  /// Its payloads are being dropped for want of room, so the next one is not worth waiting for.
  bool is_overrun = false;

 private:
  [[nodiscard]] bool needs_offer(std::uint32_t payload_bytes) const;
  Result<void> offer(std::uint32_t payload_bytes);
  void admit();
  void drop_pool();
  void end();

  ArrivingStreamContext& common_;
  const std::string name_;
  const std::optional<std::uint16_t> id_;
  std::optional<cdi::Config> config_;
  bool has_new_config_ = false;

  std::uint64_t number_ = 0;
  std::uint32_t revision_ = 0;
  Format format_;
  std::uint64_t offered_for_bytes_ = 0;
  std::unique_ptr<StreamInput> input_;
  std::shared_ptr<BlockPool> pool_;  // Once the input is admitted.
  std::optional<Errc> refusal_;      // Or once it is not.

  std::uint64_t sequence_ = 0;
  DropReason skipped_ = DropReason::declined;
};

}  // namespace framewire::detail::cdi_wire
