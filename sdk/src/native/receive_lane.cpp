#include "native/receive_lane.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "probe/bytes.hpp"

namespace framewire::detail {

ReceiveLane::ReceiveLane(ReceivePath& path, Registrations& registrations, PacketPool& packets,
                         const Terms& terms, Lane lane)
    : path_(path),
      registrations_(registrations),
      packets_(packets),
      terms_(terms),
      lane_(lane),
      buffers_(terms.window),
      unposted_(terms.window),
      window_(terms.window) {
  std::iota(unposted_.begin(), unposted_.end(), 0U);
}

void ReceiveLane::on_packet(std::uint32_t cookie, std::size_t bytes) {
  const std::span<std::byte> memory = buffers_[cookie]->memory;
  bytes = std::min(bytes, memory.size());
  probe::Reader read(memory.first(bytes));
  std::uint32_t wire_number = 0;
  read(wire_number);
  if (!read.ok() || !file(wire_number, {cookie, bytes})) unposted_.push_back(cookie);
}

void ReceiveLane::on_write(std::uint32_t tag) { file(tag, {}); }

bool ReceiveLane::file(std::uint32_t wire_number, Landed landed) {
  const std::uint32_t ahead = wire_number - terms_.wire_number(next_);
  std::optional<Landed>& place = window_[(next_ + ahead) % terms_.window];
  if (ahead >= terms_.window || place) {
    ++strays_;
    return false;
  }
  place = landed;
  ++filed_;
  return true;
}

Result<std::optional<LandedPacket>> ReceiveLane::next() {
  while (const auto landed = std::exchange(window_[next_ % terms_.window], std::nullopt)) {
    const std::uint64_t number = next_++;
    if (!landed->cookie) continue;
    unposted_.push_back(*landed->cookie);
    const BlockRef& buffer = buffers_[*landed->cookie];
    const auto packet = read(number, buffer->memory.first(landed->bytes));
    FRAMEWIRE_TRY(packet);
    return std::optional(LandedPacket{number, *packet, &buffer});
  }
  return std::optional<LandedPacket>();
}

Result<probe::Packet> ReceiveLane::read(std::uint64_t number, std::span<std::byte> bytes) {
  if (bytes.size() >= terms_.packet_overhead_bytes()) {
    const auto body =
        bytes.subspan(probe::kNumberBytes, bytes.size() - terms_.packet_overhead_bytes());
    if (Sealer* const sealer = terms_.sealers[lane_].get()) {
      probe::Seal seal{};
      probe::Reader{bytes.last(seal.size())}(seal);
      if (!sealer->open(number, body, seal)) {
        ++damaged_;
        return Error::fixed(Errc::malformed, "a packet was damaged or tampered with");
      }
    }
    if (const auto packet = probe::decode_packet(body)) return *packet;
  }
  return Error::fixed(Errc::malformed, "a packet has no valid header");
}

Result<void> ReceiveLane::repost() {
  auto each = unposted_.begin();
  for (; each != unposted_.end(); ++each) {
    const std::uint32_t cookie = *each;
    BlockRef& buffer = buffers_[cookie];
    if (!buffer || buffer->references.load(std::memory_order_acquire) > 1) {
      buffer.reset();
      auto fresh = packets_.loan();
      FRAMEWIRE_TRY(fresh);
      buffer = *std::move(fresh);
    }
    const auto registration = registrations_.get(buffer->region, Access::packets);
    FRAMEWIRE_TRY(registration);
    if (*registration == nullptr) break;
    FRAMEWIRE_TRY(path_.post_receive(lane_, buffer->memory, **registration, cookie));
  }
  unposted_.erase(unposted_.begin(), each);
  return {};
}

std::optional<probe::Credit> ReceiveLane::take_credit(bool eager) {
  if (!is_posted() || next_ - credited_ < (eager ? 1 : terms_.window / 4)) return std::nullopt;
  credited_ = next_;
  return probe::Credit{static_cast<std::uint8_t>(lane_), credited_};
}

}  // namespace framewire::detail
