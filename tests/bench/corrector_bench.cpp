// The time base corrector: over a long time on a virtual clock, and through real restarts.
//   corrector_bench drift FRAMES_A_SECOND PPM SECONDS SAMPLE_RATE
//   corrector_bench restarts COUNT

#include <fmt/core.h>

#include <cstring>
#include <list>
#include <set>

#include "av/virtual_studio.hpp"
#include "framewire/framewire.hpp"
#include "support/process.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr Rational kTickRate{60000, 1001};

int drift(const Words& words) {
  const Rational rate = must(VideoFormat::parse("2x2p" + words[1])).rate;
  const auto sample_rate = static_cast<std::uint32_t>(std::stoul(words[4]));
  const Readings worst = run_camera({.rate = rate,
                                     .drift = std::stod(words[2]) * 1e-6,
                                     .jitter = 4ms,
                                     .sample_rate = sample_rate},
                                    1s * std::stol(words[3]), sample_rate);
  fmt::print(
      R"({{"lip_sync": {}, "lip_sync_of_one_picture": {}, "sound_error": {}, "click": {}, )"
      R"("level_error": {}, "delay": {}, "pictures": {}, "pictures_timed": {}, "repeats": {}}})"
      "\n",
      Milliseconds(worst.lip_sync).count(), Milliseconds(worst.lip_sync_of_one_picture).count(),
      Milliseconds(worst.sound_error).count(), worst.click, worst.level_error, worst.delay_frames,
      worst.pictures, worst.pictures_timed, worst.repeats);
  return 0;
}

/// Sends until SIGTERM. Each picture's metadata says when this began.
int camera(const std::string& url) {
  const Instant began = std::chrono::steady_clock::now();
  sigset_t term{};
  sigaddset(&term, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &term, nullptr);
  const Engine engine = must(Engine::create());
  Sender sender = must(Sender::open(engine, {.to = {url}, .connection = {.name = "camera"}}));
  const VideoFormat format = must(VideoFormat::parse("960x540p50"));
  Stream video = must(sender.add_stream({.name = "video", .format = format}));
  Stream audio =
      must(sender.add_stream({.name = "audio", .format = AudioFormat{.max_samples = 960}}));
  must(sender.wait_connected(60s));
  Pacer pacer = must(Pacer::create({.rate = format.rate}));
  for (const timespec at_once{}; sigtimedwait(&term, nullptr, &at_once) < 0;) {
    const SendOptions options{.timestamp = pacer.wait().timestamp,
                              .metadata = std::as_bytes(std::span(&began, 1))};
    for (Stream* stream : {&video, &audio}) must(stream->send(must(stream->loan(60s)), options));
  }
  return 0;
}

std::string holdings(std::string_view when) {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  const auto descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  return fmt::format(R"("megabytes_{0}": {1}, "descriptors_{0}": {2})", when,
                     static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / 1e6, descriptors);
}

class RestartedCamera {
 public:
  /// Ends the sender by this signal, and returns the time from its successor's start to a picture.
  Duration restart(int signal) {
    if (signal == SIGSTOP) {
      senders_.back().stop();
    } else {
      senders_.back().signal(signal);
      senders_.back().wait();
    }
    const Duration taken = start();
    senders_.pop_front();
    return taken;
  }

  Duration start() {
    const Instant asked = std::chrono::steady_clock::now();
    senders_.emplace_back(Words{"/proc/self/exe", "camera", receiver_.listening_urls()[0]});
    while (std::chrono::steady_clock::now() < asked + 60s) {
      for (const av::CorrectedSource& out : pull()) {
        Instant began{};
        if (out.picture) std::memcpy(&began, out.picture->metadata.bytes().data(), sizeof began);
        if (began >= asked) return std::chrono::steady_clock::now() - began;
      }
    }
    throw std::runtime_error("no picture came");
  }

  std::span<const av::CorrectedSource> pull() {
    const auto outputs = corrector_.pull(receiver_, pacer_.next());
    for (const av::CorrectedSource& out : outputs) sources.insert(out.source);
    return outputs;
  }

  std::set<SourceId> sources;

 private:
  Engine engine_ = must(Engine::create());
  Receiver receiver_ = must(Receiver::open(engine_, {.from = {"tcp://127.0.0.1:0"}}));
  av::TimeBaseCorrector corrector_ = must(av::TimeBaseCorrector::create({.rate = kTickRate}));
  Pacer pacer_ = must(Pacer::create({.rate = kTickRate}));
  std::list<Process> senders_;
};

int restarts(int count) {
  const std::array means{std::pair(SIGTERM, "closed"), std::pair(SIGKILL, "killed"),
                         std::pair(SIGSTOP, "frozen")};
  std::array<std::vector<Duration>, means.size()> times;
  RestartedCamera camera;
  camera.start();
  std::string figures;
  for (int done = 1; done <= count; ++done) {
    const std::size_t which = done % means.size();
    times[which].push_back(camera.restart(means[which].first));
    if (done != count / 5 && done != count) continue;
    // By then the sender has written to every slot.
    for (int tick = 0; tick < 60; ++tick) camera.pull();
    figures += holdings(done == count ? "last" : "early") + ", ";
  }
  for (std::size_t which = 0; which < means.size(); ++which) {
    std::ranges::sort(times[which]);
    figures += fmt::format(R"("{0}_median": {1}, "{0}_worst": {2}, )", means[which].second,
                           Milliseconds(times[which].at(times[which].size() / 2)).count(),
                           Milliseconds(times[which].back()).count());
  }
  fmt::print("{{{}\"sources\": {}}}\n", figures, camera.sources.size());
  return camera.sources.size() == 1 ? 0 : 1;
}

}  // namespace
}  // namespace framewire::test

int main(int argc, char** argv) {
  namespace test = framewire::test;
  const test::Words words(argv + 1, argv + argc);
  if (words.size() == 5 && words[0] == "drift") return test::drift(words);
  if (words.size() == 2 && words[0] == "restarts") return test::restarts(std::stoi(words[1]));
  if (words.size() == 2 && words[0] == "camera") return test::camera(words[1]);
  fmt::print(stderr,
             "usage: corrector_bench drift RATE PPM SECONDS SAMPLE_RATE | restarts COUNT\n");
  return 2;
}
