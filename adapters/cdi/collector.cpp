#include "adapters/cdi/collector.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {
namespace {

// Payloads come in one queue, so a stream whose buffers are all held keeps the others waiting.
constexpr Duration kLongestHoldUp = std::chrono::seconds(1);
// Memory that is freed elsewhere in the receiver wakes nobody.
constexpr Duration kRoomCheckInterval = std::chrono::milliseconds(10);

Duration lateness(Duration latency, std::uint64_t max_latency_us) {
  const auto latency_us = static_cast<std::uint64_t>(latency / std::chrono::microseconds(1));
  if (max_latency_us == 0 || latency_us < max_latency_us) return {};
  return latency - std::chrono::microseconds(max_latency_us);
}

}  // namespace

Collector::Collector(ReceiveHost& host, const PeerInfo& peer, PathStatus status,
                     wire::Reassembler::Settings settings, Worker& worker)
    : host_(host),
      status_(std::move(status)),
      reassembler_(settings, *this),
      common_{host.on_up(*this, peer), worker} {}

void Collector::on_message(wire::Bytes message, Instant now) {
  data_at_ = now_ = now;
  ++status_.completions;
  reassembler_.on_message(message, now);
}

Result<Instant> Collector::step(Instant now) {
  now_ = now;
  reassembler_.poll(now);
  FRAMEWIRE_TRY(common_.sender.check_backlog());
  return is_waiting() ? now + kRoomCheckInterval : reassembler_.next_deadline();
}

void Collector::go_down(const Departure& departure) {
  loss_reason_ = DropReason::disconnected;
  reassembler_.finish();
  streams_.clear();
  host_.on_down(*this, departure);
}

PathStatus Collector::status() const {
  PathStatus status = status_;
  if (reassembler_.bad_packets() != 0) {
    status.detail +=
        fmt::format("; {} packets were malformed or repeated", reassembler_.bad_packets());
  }
  return status;
}

Result<void> Collector::send_message(std::span<const std::byte> /*bytes*/) {
  return Error::fixed(Errc::unsupported, "AWS CDI carries nothing from a receiver to its sender");
}

ArrivingStream& Collector::stream_at(std::int32_t key) {
  if (const auto found = streams_.find(key); found != streams_.end()) return found->second;
  if (key < 0) {
    return streams_.try_emplace(key, common_, key == kRawKey ? "raw" : "unidentified", std::nullopt)
        .first->second;
  }
  return streams_
      .try_emplace(key, common_, fmt::format("stream-{}", key), static_cast<std::uint16_t>(key))
      .first->second;
}

wire::PayloadSink::Answer Collector::on_begin(const wire::PayloadHeader& header, Instant arrived,
                                              bool may_wait) {
  const std::optional<wire::AvmExtra> extra = wire::decode_extra(header.extra);
  if (!extra && !header.extra.empty()) {
    on_missing(1);
    return Answer::skip;
  }
  const std::int32_t key = extra ? extra->stream_id : kRawKey;
  ArrivingStream& stream = stream_at(key);
  if (extra && extra->config) stream.set_config(*extra->config);
  Result<BlockRef> block = stream.make_room(header.total_bytes);
  if (!block) return without_room(key, block.error().code(), may_wait);

  waiting_since_.reset();
  stream.is_overrun = false;
  (*block)->hold((*block)->memory.first(header.total_bytes));
  const cdi::PayloadInfo info{header.user_data, extra && !extra->config};
  // The sender's clock is unknown, so latency runs from the first packet, as it does in the SDK.
  filling_ = {&stream, *std::move(block),
              Arrival{.timestamp = Timestamp(std::chrono::seconds(header.ptp_seconds) +
                                             Duration(header.ptp_nanoseconds)),
                      .metadata = cdi::to_metadata(info),
                      .sent_at = arrived},
              header.max_latency_us};
  return Answer::take;
}

wire::PayloadSink::Answer Collector::without_room(std::int32_t key, Errc cause, bool may_wait) {
  ArrivingStream& stream = stream_at(key);
  if (cause == Errc::full && may_wait && !stream.is_overrun) {
    if (!waiting_since_) waiting_since_ = now_;
    if (streams_.size() == 1 || now_ - *waiting_since_ < kLongestHoldUp) return Answer::wait;
  }
  waiting_since_.reset();
  stream.is_overrun = cause == Errc::full;
  stream.lose(cause == Errc::full ? DropReason::slow_receiver : DropReason::declined);
  if (!stream.is_known()) streams_.erase(key);
  return Answer::skip;
}

void Collector::on_data(std::uint32_t offset_bytes, wire::Bytes data) {
  std::copy(data.begin(), data.end(), filling_.block->memory.subspan(offset_bytes).begin());
}

void Collector::on_complete() {
  Arrival& arrival = filling_.arrival;
  const std::uint64_t size_bytes = filling_.block->size_bytes;
  arrival.payload = BlockAccess::wrap<Payload>(std::move(filling_.block));
  arrival.late_by = lateness(now_ - arrival.sent_at, filling_.max_latency_us);
  filling_.stream->deliver(std::move(arrival), size_bytes);
}

void Collector::on_broken() {
  filling_.block.reset();
  filling_.stream->lose(loss_reason_);
}

void Collector::on_missing(std::uint32_t count) {
  if (streams_.size() == 1) return streams_.begin()->second.lose(loss_reason_, count);
  // Only a first packet names its stream. The loss is told on a stream of its own, not guessed at.
  ArrivingStream& unidentified = stream_at(kUnidentifiedKey);
  if (unidentified.make_room(0)) unidentified.lose(loss_reason_, count);
}

}  // namespace framewire::detail::cdi_wire
