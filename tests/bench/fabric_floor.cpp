// What a libfabric provider carries within a host with nothing around it: two spinning threads,
// one fi_writedata() a frame, eight frames in flight, no grants and no acknowledgements.
//
//   fabric_floor URL FRAME_BYTES FRAMES [LIBFABRIC]

#include <fmt/core.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include "adapters/fabric/abilities.hpp"
#include "adapters/fabric/offers.hpp"
#include "framewire/pool.hpp"
#include "support/must.hpp"

namespace framewire::detail::fabric {
namespace {

constexpr std::uint32_t kDepth = 8;

using framewire::test::must;

/// Its frames come from a Pool, so that they lie in the same kind of memory as a stream's.
struct End {
  End(const Library& library, const Settings& settings, std::uint64_t frame_bytes, bool sends) {
    domain = must(Domain::open(must(choose_offer(library, settings, "127.0.0.1"))));
    const Pool pool = must(Pool::create({.buffer_bytes = frame_bytes, .depth = kDepth}));
    while (frames.size() < kDepth) {
      const std::span<std::byte> bytes = frames.emplace_back(must(pool.loan())).bytes();
      std::memset(bytes.data(), 1, bytes.size());
      regions.push_back(must(domain->register_memory(bytes, FI_WRITE | FI_REMOTE_WRITE)));
    }
    EndpointOptions options = lane_options(domain->info(), settings, sends);
    options.waitable = false;
    endpoint = must(Endpoint::open(*domain, options));
  }

  std::size_t reap() const {
    std::array<Completion, 64> room;
    return must(endpoint->completions().read(room)).size();
  }

  std::unique_ptr<Domain> domain;
  std::vector<Buffer> frames;
  std::vector<Region> regions;
  mutable std::array<fi_context2, 1024> contexts{};
  std::unique_ptr<Endpoint> endpoint;
};

bool write_frame(const End& from, const End& to, std::uint64_t number) {
  const std::size_t slot = number % kDepth;
  const std::span<std::byte> bytes = from.frames[slot].bytes();
  const Region& target = to.regions[slot];
  const ssize_t status = fi_writedata(from.endpoint->get(), bytes.data(), bytes.size(),
                                      from.regions[slot].descriptor(), number, 0,
                                      target.remote_address(to.frames[slot].bytes().data()),
                                      target.key(), &from.contexts[number % from.contexts.size()]);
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

void measure(const Url& url, std::uint64_t frame_bytes, std::uint64_t frames,
             const std::string& path) {
  const auto library = must(Library::load(path));
  const Settings settings =
      must(Settings::read(url.scheme == "efa" ? Scheme::efa : Scheme::fabric, url));
  const End from(*library, settings, frame_bytes, true);
  const End to(*library, settings, frame_bytes, false);
  must(from.endpoint->set_peer(to.endpoint->name()));
  if (url.scheme == "efa") must(to.endpoint->set_peer(from.endpoint->name()));
  seconds_to_carry(from, to, 2 * kDepth);
  const double seconds = seconds_to_carry(from, to, frames);
  fmt::print("{{\"gbps\": {}}}\n", static_cast<double>(frames * frame_bytes) * 8e-9 / seconds);
}

}  // namespace
}  // namespace framewire::detail::fabric

int main(int argc, char** argv) {
  if (argc < 4) {
    fmt::print(stderr, "usage: fabric_floor URL FRAME_BYTES FRAMES [LIBFABRIC]\n");
    return 2;
  }
  framewire::detail::fabric::measure(framewire::test::must(framewire::detail::Url::parse(argv[1])),
                                     std::stoull(argv[2]), std::stoull(argv[3]),
                                     argc > 4 ? argv[4] : "");
}
