#include <sys/mman.h>

#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "framewire/riff.hpp"
#include "fuzz/targets.hpp"

namespace framewire::fuzz {
namespace {

struct MemoryFile {
  detail::Descriptor descriptor{memfd_create("riff", MFD_CLOEXEC)};
  std::string path = "/proc/self/fd/" + std::to_string(descriptor.get());
};

/// Those before the end or the first error.
std::vector<std::string> read_payloads(RiffReader& reader) {
  std::vector<std::string> payloads;
  for (auto next = reader.next(); next && *next; next = reader.next()) {
    payloads.emplace_back(as_text(**next));
  }
  return payloads;
}

void check_riff_round_trip(const std::vector<std::string>& payloads) {
  const MemoryFile copy;
  auto writer = RiffWriter::create(copy.path, {.overwrite = true});
  for (const std::string& payload : payloads) {
    FUZZ_REQUIRE(writer->write(std::as_bytes(std::span(payload))));
  }
  FUZZ_REQUIRE(writer->finish());
  auto reader = RiffReader::open(copy.path);
  FUZZ_REQUIRE(reader && read_payloads(*reader) == payloads && reader->next());
}

}  // namespace

void riff_file(Bytes bytes) {
  const MemoryFile file;
  FUZZ_REQUIRE(write(file.descriptor.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  auto reader = RiffReader::open(file.path);
  if (!reader) return FUZZ_REQUIRE(reader.error().code() == Errc::malformed);
  const std::vector<std::string> payloads = read_payloads(*reader);
  FUZZ_REQUIRE(reader->rewind() && read_payloads(*reader) == payloads);
  check_riff_round_trip(payloads);
}

}  // namespace framewire::fuzz
