#include "probe/cdi/reassembler.hpp"

#include <algorithm>
#include <utility>

namespace framewire::probe::cdi {
namespace {

bool carries_payload(const DataHeader& header) {
  // A later packet without an offset cannot be placed, and the SDK sends none.
  return header.type == PacketType::data_with_offset ||
         (header.type == PacketType::data && header.sequence == 0);
}

}  // namespace

// Numbers wrap. No more than a quarter of them are held at once, and the quarter before those
// counts as past, so two payloads with the same number cannot meet.
std::uint32_t Reassembler::window() const noexcept {
  return (settings_.protocol == Protocol::v1 ? 0x100 : 0x10000) / 4;
}

std::uint32_t Reassembler::distance_to(std::uint16_t payload_number) const noexcept {
  return (std::uint32_t{payload_number} - number_) & (4 * window() - 1);
}

void Reassembler::on_message(Bytes message, Instant now) {
  const std::optional<DataPacket> packet = decode_data(message, settings_.protocol);
  if (!packet || !carries_payload(packet->header)) {
    ++bad_packets_;
    return;
  }
  const std::uint16_t number = packet->header.payload_number;
  if (!synchronized_) {
    if (packet->header.sequence != 0) return;
    synchronized_ = true;
    number_ = number;
  }
  if (distance_to(number) >= 3 * window()) return;
  while (distance_to(number) > window()) give_up(distance_to(number) - window());

  if (!use(*packet, now)) hold(message, number, now);
  use_held();
  while (held_.size() > settings_.max_held_packets) give_up(window());
}

// Returns false if the packet's turn has not come.
bool Reassembler::use(const DataPacket& packet, Instant arrived) {
  if (distance_to(packet.header.payload_number) != 0) return false;
  progress_at_ = std::max(progress_at_, arrived);
  if (stage_ != Stage::filling) {
    if (packet.header.sequence != 0) return false;
    const PayloadSink::Answer answer = sink_.on_begin(packet.header.payload, arrived, may_wait_);
    if (answer == PayloadSink::Answer::wait && may_wait_) {
      stage_ = Stage::waiting;
      return false;
    }
    if (answer != PayloadSink::Answer::take) {
      advance(1);
      return true;
    }
    stage_ = Stage::filling;
    total_bytes_ = packet.header.payload.total_bytes;
    held_may_be_due_ = true;
  }
  fill(packet);
  return true;
}

void Reassembler::fill(const DataPacket& packet) {
  const std::uint32_t offset_bytes = packet.header.offset_bytes;
  if (offset_bytes + packet.data.size() > total_bytes_) {
    ++bad_packets_;
    sink_.on_broken();
    return advance(1);
  }
  const auto size_bytes = static_cast<std::uint32_t>(packet.data.size());
  if (!coverage_.add(packet.header.sequence, offset_bytes, size_bytes)) {
    ++bad_packets_;
    return;
  }
  sink_.on_data(offset_bytes, packet.data);
  if (coverage_.total_bytes() < total_bytes_) return;
  if (coverage_.is_seamless()) {
    sink_.on_complete();
  } else {
    sink_.on_broken();
  }
  advance(1);
}

void Reassembler::advance(std::uint32_t count) {
  number_ = static_cast<std::uint16_t>(number_ + count);
  stage_ = Stage::unknown;
  coverage_.clear();
  held_may_be_due_ = true;
}

void Reassembler::hold(Bytes message, std::uint16_t payload_number, Instant now) {
  Held& held = held_.emplace_back(Held{{}, payload_number, now});
  if (!spare_.empty()) {
    held.message = std::move(spare_.back());
    spare_.pop_back();
  }
  held.message.assign(message.begin(), message.end());
}

void Reassembler::use_held() {
  while (std::exchange(held_may_be_due_, false)) {
    for (Held& held : held_) {
      const std::uint32_t distance = distance_to(held.payload_number);
      const bool is_past = distance > window();
      if (is_past ||
          (distance == 0 && use(*decode_data(held.message, settings_.protocol), held.arrived))) {
        spare_.push_back(std::exchange(held.message, {}));
      }
    }
    std::erase_if(held_, [](const Held& held) { return held.message.empty(); });
  }
}

// Moves on from the oldest payload, or at least from waiting for it.
void Reassembler::give_up(std::uint32_t most_missing) {
  if (stage_ == Stage::filling) {
    sink_.on_broken();
    advance(1);
  } else if (stage_ == Stage::waiting) {
    may_wait_ = false;
    held_may_be_due_ = true;
  } else {
    // Up to the next payload of which a packet is held, or just this one if the packets are its
    // own.
    std::uint32_t count = most_missing;
    for (const Held& held : held_) {
      count = std::min(count, std::max<std::uint32_t>(distance_to(held.payload_number), 1));
    }
    sink_.on_missing(count);
    advance(count);
  }
  use_held();
  may_wait_ = true;
}

void Reassembler::poll(Instant now) {
  if (stage_ == Stage::waiting) {
    progress_at_ = now;  // Nothing is read meanwhile, so nothing can be overdue.
    held_may_be_due_ = true;
    use_held();
  }
  while (now >= next_deadline()) give_up(window());
}

Instant Reassembler::next_deadline() const {
  if (stage_ == Stage::waiting || (stage_ == Stage::unknown && held_.empty())) return kNoDeadline;
  const auto later = std::find_if(held_.begin(), held_.end(), [this](const Held& held) {
    return distance_to(held.payload_number) > 0;
  });
  if (later == held_.end()) return progress_at_ + settings_.stall_timeout;
  return std::max(progress_at_, later->arrived) + settings_.patience;
}

void Reassembler::finish() {
  while (stage_ != Stage::unknown || !held_.empty()) give_up(window());
}

}  // namespace framewire::probe::cdi
