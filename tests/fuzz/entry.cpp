#include "fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer gives the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  framewire::fuzz::FRAMEWIRE_FUZZ_TARGET(std::as_bytes(std::span(data, size)));
  return 0;
}
