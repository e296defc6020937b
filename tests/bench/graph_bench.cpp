// graph_bench FORMAT: passes frames down a chain of local links, and prints as JSON what a link
// costs, what a copy would, and how many frames arrived at another address than they left from.

#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "framewire/graph/graph.hpp"
#include "framewire/graph/nodes.hpp"
#include "support/must.hpp"

namespace {

using namespace framewire;
using std::chrono::steady_clock;

constexpr int kLinks = 100;
constexpr std::uint64_t kFrames = 5000;

using framewire::test::must;

double nanoseconds(Duration time) { return static_cast<double>(time.count()); }

class Probe final : public graph::Node {
 public:
  explicit Probe(std::function<void(const std::byte*)> see) : see_(std::move(see)) {}

  [[nodiscard]] graph::NodeTraits traits() const noexcept override {
    return {.type = "probe", .has_inputs = true};
  }
  Result<void> open(graph::Context& /*context*/) override { return {}; }
  Result<void> on_frame(graph::Input /*input*/, const graph::Frame& frame) override {
    see_(frame.payload.bytes().data());
    return {};
  }

 private:
  std::function<void(const std::byte*)> see_;
};

double copy_nanoseconds(std::size_t bytes) {
  constexpr int kCopies = 20;
  const std::vector<char> from(bytes, 1);
  std::vector<char> to(bytes);
  const auto start = steady_clock::now();
  for (int copy = 0; copy < kCopies; ++copy) {
    std::memcpy(to.data(), from.data(), bytes);
    asm volatile("" : : "r"(to.data()) : "memory");
  }
  return nanoseconds(steady_clock::now() - start) / kCopies;
}

}  // namespace

int main(int count, char** words) {
  const VideoFormat format = must(VideoFormat::parse(count > 1 ? words[1] : "2160p60"));
  const std::byte* origin = nullptr;
  Instant left;
  Duration travelled{};
  std::uint64_t in_place = 0;

  graph::Graph graph(must(Engine::create()));
  must(graph.add("0", graph::make_pattern({.format = format, .frames = kFrames, .fast = true})));
  must(graph.add("first", std::make_unique<Probe>([&](const std::byte* bytes) {
                   origin = bytes;
                   left = steady_clock::now();
                 })));
  must(graph.link({"0", "first"}));
  for (int node = 1; node < kLinks; ++node) {
    must(graph.add(std::to_string(node), graph::make_convert({})));
    must(graph.link({std::to_string(node - 1), std::to_string(node)}));
  }
  must(graph.add("last", std::make_unique<Probe>([&](const std::byte* bytes) {
                   travelled += steady_clock::now() - left;
                   in_place += bytes == origin ? 1 : 0;
                 })));
  must(graph.link({std::to_string(kLinks - 1), "last"}));
  must(graph.start());
  (void)graph.wait(kForever);
  must(graph.result());
  std::printf("{\"link_ns\": %f, \"copy_ns\": %f, \"moved\": %d}\n",
              nanoseconds(travelled) / kFrames / kLinks, copy_nanoseconds(format.frame_bytes()),
              static_cast<int>(kFrames - in_place));
}
