// A sender and a receiver in one process, each with an engine of its own and default settings.
//
//   fabric_bench rate URL FRAME_BYTES FRAMES [LIBFABRIC]   as fast as they go, with counts a frame
//   fabric_bench cpu URL PAYLOAD_BYTES PER_SECOND [LIBFABRIC]   the share of a core that an end
//   takes

#include <fmt/core.h>

#include <cstring>
#include <ctime>
#include <thread>

#include "framewire/framewire.hpp"
#include "support/must.hpp"

namespace framewire {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

using framewire::test::must;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class Pair {
 public:
  Pair(const std::string& url, std::uint64_t payload_bytes, const std::string& library)
      : options_{.libraries = {.libfabric = library}},
        receiver_(must(Receiver::open(must(Engine::create(options_)),
                                      {.from = {url}, .on_event = [](const ReceiverEvent&) {}}))),
        sender_(must(Sender::open(must(Engine::create(options_)),
                                  {.to = {receiver_.listening_urls().at(0)}}))),
        stream_(must(sender_.add_stream({.name = "bench", .format = RawFormat{payload_bytes}}))) {
    must(sender_.wait_connected(10s));
    for (int count = 0; count < 32; ++count) send(true);
    must(stream_.flush(10s));
  }

  void report_rate(std::uint64_t frames) {
    const Status sent_before = sender_.status();
    const Status received_before = receiver_.status();
    const auto start = Clock::now();
    for (std::uint64_t count = 0; count < frames; ++count) send(false);
    must(stream_.flush(60s));
    const double seconds = seconds_since(start);

    const Status sent = sender_.status();
    const Status received = receiver_.status();
    const auto path = [](const Status& status) { return status.peers.at(0).paths.at(0); };
    const auto each = [&](std::uint64_t count) { return double(count) / double(frames); };
    fmt::print(R"({{"gbps": {}, "requests": {}, "sent": {}, "landed": {}, "copied_bytes": {}}})"
               "\n",
               double(sent.streams.at(0).bytes - sent_before.streams.at(0).bytes) * 8e-9 / seconds,
               each(path(sent).operations - path(sent_before).operations),
               each(path(sent).completions - path(sent_before).completions),
               each(path(received).completions - path(received_before).completions),
               sent.streams.at(0).copied_bytes + received.streams.at(0).copied_bytes);
  }

  void report_cpu(std::uint64_t per_second) {
    std::this_thread::sleep_for(300ms);
    const auto start = Clock::now();
    const std::clock_t used_before = std::clock();
    for (std::uint64_t count = 0; count < per_second; ++count) {
      std::this_thread::sleep_until(start + count * Duration(1s) / per_second);
      send(false);
    }
    std::this_thread::sleep_until(start + 1s);
    const double used = double(std::clock() - used_before) / CLOCKS_PER_SEC;
    fmt::print("{{\"percent\": {}}}\n", 100 * used / seconds_since(start) / 2);
  }

 private:
  void send(bool fill) {
    Buffer buffer = must(stream_.loan(10s));
    if (fill) std::memset(buffer.bytes().data(), 1, buffer.bytes().size());
    must(stream_.send(std::move(buffer), {.timeout = 10s}));
  }

  EngineOptions options_;
  Receiver receiver_;
  Sender sender_;
  Stream stream_;
};

}  // namespace
}  // namespace framewire

int main(int argc, char** argv) {
  if (argc < 5) {
    fmt::print(stderr, "usage: fabric_bench rate|cpu URL BYTES COUNT [LIBFABRIC]\n");
    return 2;
  }
  framewire::Pair pair(argv[2], std::stoull(argv[3]), argc > 5 ? argv[5] : "");
  const std::uint64_t count = std::stoull(argv[4]);
  std::string_view(argv[1]) == "rate" ? pair.report_rate(count) : pair.report_cpu(count);
}
