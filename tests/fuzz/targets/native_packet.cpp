#include <vector>

#include "fuzz/targets.hpp"
#include "probe/packet.hpp"
#include "probe/preamble.hpp"

namespace framewire::fuzz {
namespace {

std::vector<std::byte> header_bytes(const probe::PacketHeader& header) {
  std::vector<std::byte> bytes(encoded_size(header));
  encode(header, bytes);
  return bytes;
}

void check_preamble(Bytes bytes) {
  probe::PreambleBytes first{};
  std::copy_n(bytes.begin(), std::min(bytes.size(), first.size()), first.begin());
  const auto preamble = probe::decode_preamble(first);
  if (preamble) FUZZ_REQUIRE(probe::decode_preamble(encode(*preamble)) == preamble);
}

}  // namespace

void native_packet(Bytes bytes) {
  check_preamble(bytes);
  const auto packet = probe::decode_packet(bytes);
  if (!packet) return;
  const auto& opening = packet->header.opening;
  FUZZ_REQUIRE(!opening || opening->metadata.size() <= probe::kMaxMetadataBytes);

  const std::vector<std::byte> header = header_bytes(packet->header);
  FUZZ_REQUIRE(header.size() + packet->data.size() <= bytes.size());
  // The length and the flags may cover what a later version adds. The rest comes back as it was.
  FUZZ_REQUIRE(as_text(bytes).substr(3).starts_with(as_text(header).substr(3)));
  const auto again = probe::decode_packet(header);
  FUZZ_REQUIRE(again && again->data.empty() && header_bytes(again->header) == header);
}

}  // namespace framewire::fuzz
