#include "native/transmission.hpp"

#include "base/errors.hpp"

namespace framewire::detail {

using Progress = probe::PacketHeader::Progress;

probe::Opening Transmission::opening_of(const Parcel& parcel) {
  return {.sequence = parcel.sequence,
          .total_bytes = parcel.block->size_bytes,
          .timestamp_ns = parcel.timestamp.time_since_epoch().count(),
          .sent_ns = parcel.sent_at.time_since_epoch().count(),
          .deadline_ns = parcel.deadline ? parcel.deadline->count() : -1,
          .skipped = to_wire(parcel.skipped),
          .metadata = parcel.metadata.bytes()};
}

Transmission::Transmission(const Parcel& parcel, const Block& block, probe::PacketHeader header,
                           probe::Place slot, Way way)
    : block_(block),
      revision_(parcel.revision),
      sequence_(parcel.sequence),
      metadata_(parcel.metadata),
      sliced_(parcel.lines),
      header_(header),
      slot_(slot),
      way_(way) {
  header_.opening = opening_of(parcel);
  header_.opening->metadata = metadata_.bytes();
}

Result<Halt> Transmission::advance(SendLane& lane, SendQueue& queue) {
  while (batch_ || plan_batch(queue)) {
    while (!batch_->marked) {
      if (!lane.has_room()) return Halt::lane_full;
      const auto taken = send_part(lane, queue);
      FRAMEWIRE_TRY(taken);
      if (!*taken) return Halt::lane_full;
    }
    if (batch_->progress != Progress::partial) return Halt::done;
    batch_.reset();
  }
  return Halt::waiting;
}

bool Transmission::plan_batch(const SendQueue& queue) {
  Batch batch;
  if (!sliced_) {
    batch.ranges = {{ByteRange{0, block_.size_bytes}}, block_.size_bytes == 0 ? 0U : 1U};
  } else if (const Parcel* parcel = queue.find(sequence_); parcel == nullptr || parcel->abandoned) {
    batch.progress = Progress::abandoned;
  } else {
    const auto& format = std::get<VideoFormat>(revision_->format);
    batch.lines = parcel->lines.value_or(format.height);
    if (batch.lines == header_.lines) return false;
    batch.ranges = line_ranges(format, header_.lines, batch.lines);
    if (parcel->lines) batch.progress = Progress::partial;
  }
  if (way_ == Way::reference) batch.ranges.count = 0;
  batch_ = batch;
  return true;
}

Result<bool> Transmission::send_part(SendLane& lane, SendQueue& queue) {
  Batch& batch = *batch_;
  if (batch.range == batch.ranges.count) {
    mark_batch();
    lane.add_packet(header_);
    on_packet_added();
    return true;
  }

  const ByteRange range = batch.ranges.ranges[batch.range];
  if (batch.sent_bytes == 0) reader_ = SegmentReader(block_.segments, range.offset);
  const std::uint64_t offset = range.offset + batch.sent_bytes;
  Cargo cargo{queue, block_, reader_, range.bytes - batch.sent_bytes};
  if (way_ == Way::placed) {
    const auto written = lane.add_write({slot_.address + offset, slot_.key}, cargo);
    FRAMEWIRE_TRY(written);
    if (written->bytes == 0) return false;
    cargo.bytes = written->bytes;
    if (written->seal) {
      header_.write = {offset, static_cast<std::uint32_t>(cargo.bytes), *written->seal};
      lane.add_packet(header_);
      on_packet_added();
    }
  } else {
    const std::uint64_t capacity = lane.data_capacity_bytes(header_);
    if (cargo.bytes <= capacity && batch.range + 1 == batch.ranges.count) mark_batch();
    cargo.bytes = std::min(cargo.bytes, capacity);
    header_.offset = offset;
    FRAMEWIRE_TRY(lane.add_packet(header_, cargo));
    on_packet_added();
  }
  batch.sent_bytes += cargo.bytes;
  if (batch.sent_bytes == range.bytes) {
    ++batch.range;
    batch.sent_bytes = 0;
  }
  return true;
}

void Transmission::mark_batch() {
  header_.progress = batch_->progress;
  header_.lines = batch_->lines;
  batch_->marked = true;
}

void Transmission::on_packet_added() {
  header_.opening.reset();
  header_.reference.reset();
  header_.write.reset();
}

}  // namespace framewire::detail
