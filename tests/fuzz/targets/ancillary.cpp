#include "framewire/ancillary.hpp"

#include <vector>

#include "framewire/timecode.hpp"
#include "fuzz/targets.hpp"

namespace framewire::fuzz {
namespace {

void check_timecode(Rational rate, const AncillaryPacket& packet) {
  const auto timecode = read_timecode(rate, packet);
  if (!timecode) return;
  const auto rewritten = timecode_packet(rate, *timecode);
  FUZZ_REQUIRE(rewritten);
  const auto reread = read_timecode(rate, *rewritten);
  FUZZ_REQUIRE(reread && *reread == *timecode);
}

}  // namespace

void ancillary(Bytes bytes) {
  const AncillaryData data = parse_ancillary(bytes);
  for (const AncillaryDamage& damage : data.damage) {
    FUZZ_REQUIRE(damage.offset_bytes <= bytes.size());
  }
  for (const AncillaryPacket& packet : data.packets) {
    for (const Rational rate : {Rational{25, 1}, Rational{60000, 1001}}) {
      check_timecode(rate, packet);
    }
  }

  std::vector<std::byte> packed(packed_bytes(data));
  const auto size = pack_ancillary(data, packed);
  if (!size && data.field == AncillaryField::invalid) return;
  FUZZ_REQUIRE(size && *size == packed.size());
  const AncillaryData again = parse_ancillary(packed);
  FUZZ_REQUIRE(again.field == data.field && again.packets == data.packets && again.damage.empty());
}

}  // namespace framewire::fuzz
