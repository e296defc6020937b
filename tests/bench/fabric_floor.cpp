// What libfabric's TCP provider carries on loopback with nothing around it: two spinning threads,
// one fi_writedata() a frame, eight frames in flight, no grants and no acknowledgements.
//
//   fabric_floor FRAME_BYTES FRAMES [LIBFABRIC]

#include <fmt/core.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include "adapters/fabric/endpoint.hpp"
#include "adapters/fabric/offers.hpp"
#include "framewire/pool.hpp"
#include "support/must.hpp"

namespace framewire::detail::fabric {
namespace {

constexpr std::uint32_t kDepth = 8;

using framewire::test::must;

/// Its frames come from a Pool, so that they lie in the same kind of memory as a stream's.
struct End {
  End(const Library& library, std::uint64_t frame_bytes) {
    Settings tcp;
    tcp.provider = "tcp";
    domain = must(Domain::open(must(choose_offer(library, tcp, "127.0.0.1"))));
    const Pool pool = must(Pool::create({.buffer_bytes = frame_bytes, .depth = kDepth}));
    while (frames.size() < kDepth) {
      const std::span<std::byte> bytes = frames.emplace_back(must(pool.loan())).bytes();
      std::memset(bytes.data(), 1, bytes.size());
      regions.push_back(must(domain->register_memory(bytes, FI_WRITE | FI_REMOTE_WRITE)));
    }
    endpoint = must(Endpoint::open(*domain, {.sends = kDepth, .immediates = 1024}));
  }

  std::size_t reap() const {
    std::array<Completion, 64> room;
    return must(endpoint->completions().read(room)).size();
  }

  std::unique_ptr<Domain> domain;
  std::vector<Buffer> frames;
  std::vector<Region> regions;
  std::unique_ptr<Endpoint> endpoint;
};

bool write_frame(const End& from, const End& to, std::uint64_t number) {
  const std::size_t slot = number % kDepth;
  const std::span<std::byte> bytes = from.frames[slot].bytes();
  const Region& target = to.regions[slot];
  const ssize_t status = fi_writedata(
      from.endpoint->get(), bytes.data(), bytes.size(), from.regions[slot].descriptor(), number, 0,
      target.remote_address(to.frames[slot].bytes().data()), target.key(), nullptr);
  if (status != -FI_EAGAIN) must(from.domain->library().check("cannot write", status));
  return status == 0;
}

double seconds_to_carry(const End& from, const End& to, std::uint64_t frames) {
  const auto start = std::chrono::steady_clock::now();
  std::atomic<bool> landed = false;
  std::jthread target([&] {
    for (std::uint64_t count = 0; count < frames;) count += to.reap();
    landed = true;
  });
  for (std::uint64_t posted = 0, done = 0; done < frames || !landed; done += from.reap()) {
    while (posted < std::min(frames, done + kDepth) && write_frame(from, to, posted)) ++posted;
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void measure(std::uint64_t frame_bytes, std::uint64_t frames, const std::string& path) {
  const auto library = must(Library::load(path));
  const End from(*library, frame_bytes);
  const End to(*library, frame_bytes);
  must(from.endpoint->set_peer(to.endpoint->name()));
  seconds_to_carry(from, to, 2 * kDepth);
  const double seconds = seconds_to_carry(from, to, frames);
  fmt::print("{{\"gbps\": {}}}\n", static_cast<double>(frames * frame_bytes) * 8e-9 / seconds);
}

}  // namespace
}  // namespace framewire::detail::fabric

int main(int argc, char** argv) {
  if (argc < 3) {
    fmt::print(stderr, "usage: fabric_floor FRAME_BYTES FRAMES [LIBFABRIC]\n");
    return 2;
  }
  framewire::detail::fabric::measure(std::stoull(argv[1]), std::stoull(argv[2]),
                                     argc > 3 ? argv[3] : "");
}
