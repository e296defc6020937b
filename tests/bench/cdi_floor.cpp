// The most that libfabric's sockets provider carries at AWS CDI's packet size: one thread sends
// and one receives, and neither looks at a byte.
//   cdi_floor each|last WINDOW FRAMES
// The receiver acknowledges each packet, which is the provider's default, or a frame's last.
// WINDOW is how many sends the provider holds at once.

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "adapters/cdi/provider_socket.hpp"
#include "adapters/fabric/endpoint.hpp"
#include "support/must.hpp"

namespace {

using namespace framewire;
using namespace framewire::detail::fabric;

constexpr std::size_t kPacketBytes = 8961;
constexpr std::size_t kPacketsPerFrame = 580;  // 1080p, 4:2:2 in 10 bits.
constexpr std::size_t kMostPosted = 64;
constexpr std::size_t kReceives = 8;

using framewire::test::must;

struct End {
  End(const Library& library, std::size_t window, std::size_t packets)
      : memory(packets * kPacketBytes, std::byte{1}), contexts(window) {
    const Info hints = Info::hints(library, "sockets");
    hints->ep_attr->type = FI_EP_RDM;
    hints->caps = FI_MSG;
    hints->mode = FI_CONTEXT;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;  // Its own thread is far slower.
    domain = must(Domain::open(std::move(must(hints.find("127.0.0.1", "0", FI_SOURCE)).at(0))));
    endpoint = must(Endpoint::open(*domain, {.sends = window, .receives = window}));
    for (fi_context2& context : contexts) idle.push_back(&context);
  }

  std::span<std::byte> packet(std::size_t index) {
    return std::span(memory).subspan(index * kPacketBytes % memory.size(), kPacketBytes);
  }

  // Keeps the window full until `count` operations have completed.
  template <typename Post>
  void run(std::size_t count, Post post) {
    std::array<Completion, kMostPosted> room{};
    for (std::size_t posted = 0, completed = 0; completed < count;) {
      for (; posted < count && !idle.empty() && post(posted, idle.back()); ++posted)
        idle.pop_back();
      for (const Completion& completion : must(endpoint->completions().read(room))) {
        idle.push_back(static_cast<fi_context2*>(completion.op_context));
        ++completed;
      }
    }
  }

  std::vector<std::byte> memory;
  std::vector<fi_context2> contexts;
  std::vector<fi_context2*> idle;
  std::unique_ptr<Domain> domain;
  std::unique_ptr<Endpoint> endpoint;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool acknowledges_each = argv[1] == std::string("each");
  const std::size_t frames = std::stoul(argv[3]);
  const auto library = must(Library::load(""));
  End sender(*library, std::stoul(argv[2]), 4 * kPacketsPerFrame);
  End receiver(*library, kReceives, kReceives);
  // Without this the provider can hang.
  detail::cdi_wire::ProviderSocket::listening_at(receiver.endpoint->name()).deepen_queue();
  must(sender.endpoint->set_peer(receiver.endpoint->name()));

  const auto start = std::chrono::steady_clock::now();
  std::thread receiving([&] {
    receiver.run(frames * kPacketsPerFrame, [&](std::size_t index, fi_context2* context) {
      return must(receiver.endpoint->receive(receiver.packet(index), nullptr, context));
    });
  });
  sender.run(frames * kPacketsPerFrame, [&](std::size_t index, fi_context2* context) {
    const iovec piece{sender.packet(index).data(), kPacketBytes};
    void* descriptor = nullptr;
    const bool is_last = (index + 1) % kPacketsPerFrame == 0;
    return must(sender.endpoint->send({.buffers = {&piece, 1},
                                       .descriptors = {&descriptor, 1},
                                       .context = context,
                                       .unacknowledged = !acknowledges_each && !is_last}));
  });
  receiving.join();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("{{\"frames_per_second\": {}}}\n", static_cast<double>(frames) / time.count());
}
