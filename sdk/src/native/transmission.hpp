#pragma once

#include "media/line_ranges.hpp"
#include "native/send_lane.hpp"

namespace framewire::detail {

/// What stops a sender from doing more for the moment.
enum class Halt : std::uint8_t {
  done,       ///< One payload is all in the lane.
  lane_full,  ///< Go on when the lane has room.
  waiting,    ///< Go on when the application or the peer has done something.
};

/// Puts one payload into a lane: whole, or slice by slice. Each batch of bytes is followed by a
/// packet that says how far the payload has come.
class Transmission : Pinned {
 public:
  enum class Way : std::uint8_t { placed, packets, reference };

  /// `header` names the binding and slot, and any reference; `block` outlives the transmission.
  Transmission(const Parcel& parcel, const Block& block, probe::PacketHeader header,
               probe::Place slot, Way way);

  Result<Halt> advance(SendLane& lane, SendQueue& queue);

  /// The header that a payload's first packet would have.
  static probe::Opening opening_of(const Parcel& parcel);

 private:
  /// Whether there is a batch to send.
  bool plan_batch(const SendQueue& queue);
  /// Whether the lane took something.
  Result<bool> send_part(SendLane& lane, SendQueue& queue);
  void mark_batch();
  void on_packet_added();

  const Block& block_;
  std::shared_ptr<const Revision> revision_;
  std::uint64_t sequence_;
  Metadata metadata_;
  bool sliced_;
  probe::PacketHeader header_;  // Of the next packet.
  probe::Place slot_;
  Way way_;

  struct Batch {
    LineRanges ranges;
    std::size_t range = 0;
    std::uint64_t sent_bytes = 0;  // Of that range.
    std::uint32_t lines = 0;
    probe::PacketHeader::Progress progress = probe::PacketHeader::Progress::complete;
    bool marked = false;
  };
  std::optional<Batch> batch_;
  SegmentReader reader_;
};

}  // namespace framewire::detail
