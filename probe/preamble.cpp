#include "probe/preamble.hpp"

#include "probe/bytes.hpp"

namespace framewire::probe {
namespace {

constexpr std::array<char, 4> kMagic{'F', 'W', 'I', 'R'};

}  // namespace

PreambleBytes encode(const Preamble& preamble) {
  PreambleBytes bytes{};
  Writer write(bytes);
  write(kMagic, preamble.use, preamble.keyed, preamble.lane, preamble.token);
  return bytes;
}

std::optional<Preamble> decode_preamble(const PreambleBytes& bytes) {
  std::array<char, 4> magic{};
  Preamble preamble;
  Reader read(bytes);
  read(magic, preamble.use, preamble.keyed, preamble.lane, preamble.token);
  const bool known =
      preamble.use >= Preamble::Use::control && preamble.use <= Preamble::Use::barred;
  if (magic != kMagic || !known) return std::nullopt;
  return preamble;
}

}  // namespace framewire::probe
