#include "adapters/cdi/transmitter.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {
namespace {

wire::PayloadHeader header_of(const Parcel& parcel, wire::Bytes extra) {
  using std::chrono::microseconds;
  const cdi::PayloadInfo info = cdi::to_payload_info(parcel.metadata.bytes());
  const Duration time = parcel.timestamp.time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  // On the wire 0 means no deadline.
  const auto latency = std::chrono::floor<microseconds>(parcel.deadline.value_or(Duration{}));
  const auto least = microseconds(parcel.deadline ? 1 : 0);
  return {
      .max_latency_us = static_cast<std::uint64_t>(std::max(latency, least).count()),
      .ptp_seconds = static_cast<std::uint32_t>(seconds.count()),
      .ptp_nanoseconds = static_cast<std::uint32_t>((time - seconds).count()),
      .user_data = info.user_data,
      .sent_at_utc_us = utc_microseconds(),
      .extra = info.without_config && !extra.empty() ? extra.first(wire::kStreamIdBytes) : extra};
}

}  // namespace

std::uint64_t utc_microseconds() {
  const auto time = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(std::chrono::floor<std::chrono::microseconds>(time).count());
}

Transmitter::Transmitter(PacketWriter& writer, wire::Protocol protocol, PathStatus status,
                         StreamNumbers& numbers, Worker& worker)
    : writer_(writer),
      worker_(worker),
      status_(std::move(status)),
      roster_(numbers),
      packetizer_(protocol, writer.limits()) {}

void Transmitter::attach(SendQueue& queue) {
  roster_.add(queue);
  worker_.wake();
}

Result<Instant> Transmitter::step(Instant now) {
  fill_link(now);
  const std::uint64_t finished_before = writer_.finished();
  const Result<void> polled = writer_.poll(now);
  settle_up_to(writer_.finished());
  FRAMEWIRE_TRY(polled);
  status_.operations = writer_.queued();
  status_.completions = writer_.finished();
  // Packets that have left make room for more.
  return writer_.finished() != finished_before ? now : writer_.next_poll(now);
}

void Transmitter::take_last_completions(Instant now) {
  std::ignore = writer_.poll(now);  // The connection has failed already.
  settle_up_to(writer_.finished());
}

void Transmitter::fill_link(Instant now) {
  for (;;) {
    const std::span<std::byte> header = writer_.header_room();
    if (header.empty() || (packetizer_.done() && !begin_payload(now))) return;
    const std::size_t copied_bytes = writer_.queue(packetizer_.next(header));
    if (copied_bytes != 0) flights_.back().queue->count_copy(copied_bytes);
    if (packetizer_.done()) flights_.back().end_packet = writer_.queued();
  }
}

bool Transmitter::begin_payload(Instant now) {
  while (const std::optional<StreamRoster::Turn> turn = roster_.next(now)) {
    const auto [entry, parcel] = *turn;
    Flight flight{entry->queue, parcel->sequence, share(parcel->block)};
    const bool fits = packetizer_.begin(header_of(*parcel, entry->extra), flight.block->segments,
                                        entry->labelling.group_bytes);
    flight.queue->take();
    if (fits) {
      has_sent_ = true;
      flights_.push(std::move(flight));
      return true;
    }
    flight.block.reset();
    flight.queue->release();
    flight.queue->settle(flight.sequence, Verdict::dropped(DropReason::declined));
  }
  return false;
}

void Transmitter::settle_up_to(std::uint64_t packets) {
  while (!flights_.empty() && flights_.front().end_packet <= packets) {
    Flight flight = flights_.pop();
    flight.block.reset();
    flight.queue->release();
    flight.queue->settle(flight.sequence, {Outcome::unconfirmed});
  }
}

void Transmitter::stop(bool peer_has_reset) {
  if (peer_has_reset) settle_up_to(writer_.queued());
  while (!flights_.empty()) flights_.pop();
}

}  // namespace framewire::detail::cdi_wire
