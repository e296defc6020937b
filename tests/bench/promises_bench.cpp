// Measures the times and the idle cost that the promises state, against a peer in another process.
//   promises_bench PEER_PROGRAM URL

#include <cstdio>
#include <memory>
#include <thread>

#include "framewire/framewire.hpp"
#include "support/process.hpp"

namespace {

using namespace framewire;
using namespace std::chrono_literals;

template <typename Action>
double milliseconds_for(Action action) {
  const Instant start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

template <typename Kind, typename End>
Kind next_of(End& end) {
  for (;;) {
    auto event = end.next(10s).value();
    if (auto* kind = std::get_if<Kind>(&event)) return std::move(*kind);
  }
}

template <typename End>
void await_disconnection(End& end) {
  while (next_of<ConnectionEvent>(end).state != ConnectionState::disconnected) {
  }
}

/// For both ends together.
template <typename Send>
double percent_of_a_core(Send send) {
  const std::clock_t before = std::clock();
  const double elapsed_ms = milliseconds_for(send);
  return 100 * (1000.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC) / elapsed_ms;
}

class Measurements {
 public:
  Measurements(std::string peer, std::string url) : peer_(std::move(peer)), url_(std::move(url)) {}

  void with_a_sending_peer() {
    Receiver receiver = *Receiver::open(engine_, {.from = {url_}});
    std::unique_ptr<test::Process> peer;
    const auto start_and_receive = [&] {
      peer = start("send", receiver.listening_urls()[0]);
      next_of<Arrival>(receiver);
    };
    start_and_receive();
    print("sender_killed", milliseconds_for([&] {
            peer->signal(SIGKILL);
            await_disconnection(receiver);
          }));
    print("sender_restarted", milliseconds_for(start_and_receive));
    print("sender_silent", milliseconds_for([&] {
            peer->stop();
            await_disconnection(receiver);
          }));
    start_and_receive();
    print("receiver_closing", milliseconds_for([&] { receiver.close(); }));
  }

  void with_a_receiving_peer() {
    auto peer = start("receive", url_);
    const std::string url = peer->wait_for("listening at ");
    std::optional<Sender> sender;
    print("connecting", milliseconds_for([&] {
            sender = *Sender::open(engine_, {.to = {url}, .completion_events = true});
            next_of<ConnectionEvent>(*sender);
          }));
    Stream stream = *sender->add_stream({.name = "raw", .format = RawFormat{1}});
    const auto send_nothing = [&] { return *stream.send(std::span<const Segment>(), nullptr); };
    print("receiver_killed", milliseconds_for([&] {
            peer->signal(SIGKILL);
            await_disconnection(*sender);
          }));
    peer.reset();
    send_nothing();
    print("receiver_restarted", milliseconds_for([&] {
            peer = start("receive", url);
            next_of<Completion>(*sender);
          }));
    peer->stop();
    send_nothing();
    print("sender_closing_on_a_stopped_receiver", milliseconds_for([&] { sender->close(); }));
  }

  void at_rest() {
    const Engine other = *Engine::create();
    const Receiver receiver = *Receiver::open(other, {.from = {url_}, .on_event = [](auto) {}});
    Sender sender = *Sender::open(engine_, {.to = {receiver.listening_urls()[0]}});
    Stream audio = *sender.add_stream({.name = "audio", .format = AudioFormat{.max_samples = 480}});
    if (!sender.wait_connected(10s)) std::abort();
    print("idle", percent_of_a_core([] { std::this_thread::sleep_for(1s); }));
    print("audio_only", percent_of_a_core([&] {
            for (int payload = 0; payload < 200; ++payload) {
              if (!audio.send(*audio.loan(1s))) std::abort();
              std::this_thread::sleep_for(10ms);
            }
          }));
  }

 private:
  std::unique_ptr<test::Process> start(const std::string& role, const std::string& url) const {
    return std::make_unique<test::Process>(test::Words{peer_, role, url, "", "", "", ""});
  }

  static void print(const char* what, double value) { std::printf("%s %.3f\n", what, value); }

  std::string peer_;
  std::string url_;
  Engine engine_ = *Engine::create();
};

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  Measurements measurements(words[1], words[2]);
  measurements.with_a_sending_peer();
  measurements.with_a_receiving_peer();
  measurements.at_rest();
}
