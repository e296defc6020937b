#include <vector>

#include "fuzz/targets.hpp"
#include "probe/cdi/data_packet.hpp"
#include "probe/cdi/receiver_handshake.hpp"
#include "probe/cdi/sender_handshake.hpp"

namespace framewire::fuzz {
namespace {

namespace aws = probe::cdi;

/// Without this, hardly any mutation would get past the checksum.
void mend_checksum(std::vector<std::byte>& datagram) {
  if (datagram.empty()) return;
  const std::size_t field = datagram[0] < std::byte{2} ? 249 : 245;
  if (datagram.size() < field + 2) return;
  datagram[field] = datagram[field + 1] = {};
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < datagram.size(); ++index) {
    sum += std::to_integer<std::uint64_t>(datagram[index]) << (8 * (index % 2));
  }
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16U);
  datagram[field] = static_cast<std::byte>(~sum);
  datagram[field + 1] = static_cast<std::byte>(~sum >> 8U);
}

std::optional<aws::ControlPacket> recode(const aws::ControlPacket& packet) {
  std::array<std::byte, aws::kMaxControlBytes> buffer{};
  return aws::decode_control(aws::encode(packet, buffer));
}

/// Both ends hear everything, and each ignores what is meant for the other.
struct AwsEnds {
  aws::Instant now{std::chrono::hours(1)};
  aws::SenderHandshake sender{{}, now};
  aws::ReceiverHandshake receiver{{}};

  void hear(Bytes datagram) {
    const auto packet = aws::decode_control(datagram);
    if (!packet) return;
    FUZZ_REQUIRE(recode(*packet) == packet);
    sender.on_packet(*packet, now);
    receiver.on_packet(*packet, now);
  }

  void advance_data_path() {
    using Phase = aws::ReceiverHandshake::Phase;
    if (receiver.phase() == Phase::opening) return receiver.on_opened({}, now);
    for (int count = 0; count < aws::kProbePackets && receiver.phase() == Phase::probing; ++count) {
      receiver.on_probe_packet(now);
    }
  }

  /// A deadline that stayed in the past would make the driver spin.
  void settle() {
    sender.on_timer(now);
    receiver.on_timer(now);
    if (sender.phase() == aws::SenderHandshake::Phase::failed) sender.restart(now);
    while (const auto packet = sender.next_outgoing(now)) FUZZ_REQUIRE(recode(*packet));
    while (const auto packet = receiver.next_outgoing()) FUZZ_REQUIRE(recode(*packet));
    FUZZ_REQUIRE(sender.next_deadline() > now && receiver.next_deadline() > now);
  }
};

}  // namespace

// The input is steps: a byte that says what happens, and the datagram or the time that it needs.
void cdi_control(Bytes bytes) {
  AwsEnds ends;
  for (Script script(bytes); ends.settle(), !script.done();) {
    const int step = script.byte() % 5;
    if (step <= 1) {
      const Bytes given = script.datagram();
      std::vector<std::byte> datagram(given.begin(), given.end());
      if (step == 1) mend_checksum(datagram);
      ends.hear(datagram);
    } else if (step == 2) {
      ends.now += script.byte() * std::chrono::milliseconds(50);
    } else if (step == 3) {
      ends.advance_data_path();
    } else {
      ends.sender.on_unreachable(ends.now);
    }
  }
}

}  // namespace framewire::fuzz
