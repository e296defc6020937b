#include "adapters/cdi/udp_writer.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {

std::span<std::byte> UdpWriter::header_room() {
  if (queued_ - finished_ == kBurstPackets) return {};
  return slots_[queued_ % kBurstPackets].header;
}

std::size_t UdpWriter::queue(const wire::PacketParts& packet) {
  Slot& slot = slots_[queued_++ % kBurstPackets];
  slot.pieces[0] = {slot.header.data(), packet.header.size()};
  slot.piece_count = 1;
  for (const wire::Bytes fragment : packet.data()) {
    slot.pieces[slot.piece_count++] = {const_cast<std::byte*>(fragment.data()), fragment.size()};
  }
  return 0;
}

Result<void> UdpWriter::poll(Instant now) {
  constexpr Duration kSlack = std::chrono::microseconds(100);
  if (now < next_burst_ || finished_ == queued_) return {};

  std::array<mmsghdr, kBurstPackets> messages{};
  const auto count = static_cast<unsigned>(queued_ - finished_);
  for (unsigned index = 0; index < count; ++index) {
    Slot& slot = slots_[(finished_ + index) % kBurstPackets];
    messages[index].msg_hdr.msg_iov = slot.pieces.data();
    messages[index].msg_hdr.msg_iovlen = slot.piece_count;
  }
  const int sent = ::sendmmsg(socket_.descriptor(), messages.data(), count, 0);
  if (sent < 0) {
    // A closed port is reported about an earlier datagram, and is no reason to stop.
    if (errno == ECONNREFUSED) return {};
    if (errno != EAGAIN && errno != ENOBUFS) return system_error("cannot send a datagram", errno);
    next_burst_ = now + kSlack;
    return {};
  }

  std::uint64_t bits = 0;
  for (const mmsghdr& message : std::span(messages).first(static_cast<std::size_t>(sent))) {
    bits += 8 * std::uint64_t{message.msg_len};
    ++finished_;
  }
  // A late wake-up is made up for, but by no more than the slack.
  next_burst_ = std::max(next_burst_, now - kSlack) + Duration(bits * 1000 / megabits_per_second_);
  return {};
}

Instant UdpWriter::next_poll(Instant now) const {
  return finished_ == queued_ ? kNever : std::max(now, next_burst_);
}

}  // namespace framewire::detail::cdi_wire
