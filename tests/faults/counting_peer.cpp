// A sender or receiver that checks and counts every payload, for peers.py to run and abuse.
//   counting_peer send|recv [--NAME=VALUE]... URL[,SECOND_PATH]...
// It answers each line of standard input with its counts as a line of JSON. At the end of its
// input it closes, and gives its final counts.

#include <fmt/core.h>

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>

#include "framewire/framewire.hpp"
#include "support/must.hpp"
#include "support/test_payloads.hpp"

namespace framewire {
namespace {

using namespace std::chrono_literals;
using test::must;
using Clock = std::chrono::steady_clock;

struct Arguments {
  std::map<std::string, std::string> options{
      {"name", "peer"},     {"key", ""},    {"silence_ms", "900"},
      {"stage_ms", "3000"}, {"rate", "50"}, {"format", "raw max_bytes=80000"},
      {"depth", "0"},       {"live", "1"},  {"held", "0"}};
  std::vector<std::string> urls;

  explicit Arguments(const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const std::size_t equals = word.find('=');
      if (word.starts_with("--")) {
        options.at(word.substr(2, equals - 2)) = word.substr(equals + 1);
      } else {
        urls.push_back(word);
      }
    }
  }

  [[nodiscard]] unsigned number(const char* name) const { return std::stoul(options.at(name)); }

  [[nodiscard]] ConnectionOptions connection() const {
    ConnectionOptions connection{.name = options.at("name"),
                                 .silence_timeout = 1ms * number("silence_ms"),
                                 .stage_timeout = 1ms * number("stage_ms")};
    if (!options.at("key").empty()) connection.key = must(Key::parse(options.at("key")));
    return connection;
  }
};

template <typename Items, typename Describe>
std::string json_list(const Items& items, Describe describe) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",").append(describe(item));
  return '[' + text + ']';
}

std::string peer_json(const PeerStatus& peer) {
  return fmt::format(R"({{"id":{},"name":"{}","state":"{}","reconnects":{}}})",
                     static_cast<std::uint64_t>(peer.id), peer.name, to_string(peer.state),
                     peer.reconnects);
}

class CountingSender {
 public:
  CountingSender(const Engine& engine, const Arguments& arguments)
      : sender_(must(Sender::open(engine, sender_options(arguments)))) {
    add_streams(arguments, "live", SlowReceiver::drop);
    add_streams(arguments, "held", SlowReceiver::wait);
    thread_ =
        std::thread([this, period = Duration(1s) / arguments.number("rate")] { run(period); });
  }

  void close() {
    stopping_ = true;
    thread_.join();
    static_cast<void>(sender_.flush(30s));  // What is left shows in the counts.
    sender_.close();
  }

  [[nodiscard]] std::string json() const {
    const Status status = sender_.status();
    const std::lock_guard lock(mutex_);
    const auto stream_json = [this](const StreamStatus& stream) {
      const Source& source = sources_.at(stream.name);
      return fmt::format(R"({{"name":"{}","peer":{},"sent":{},"no_room":{},"delivered":{},)"
                         R"("dropped":{},"unconfirmed":{}}})",
                         stream.name, static_cast<std::uint64_t>(stream.peer), source.sent,
                         source.no_room, stream.delivered, stream.dropped.total(),
                         stream.unconfirmed);
    };
    return fmt::format(R"({{"peers":{},"streams":{}}})", json_list(status.peers, peer_json),
                       json_list(status.streams, stream_json));
  }

 private:
  struct Source {
    Stream stream;
    std::uint64_t sent = 0;
    std::uint64_t no_room = 0;  // Turns on which the pool was empty or the queue full.
  };

  static SenderOptions sender_options(const Arguments& arguments) {
    SenderOptions options{.connection = arguments.connection(), .on_event = [](const auto&) {}};
    for (const std::string& paths : arguments.urls) {
      const std::size_t comma = paths.find(',');
      options.to.emplace_back(paths.substr(0, comma),
                              comma == std::string::npos ? "" : paths.substr(comma + 1));
    }
    return options;
  }

  void add_streams(const Arguments& arguments, const char* kind, SlowReceiver policy) {
    for (unsigned index = 0; index < arguments.number(kind); ++index) {
      const StreamOptions options{
          .name = fmt::format("{}.{}{}", arguments.options.at("name"), kind, index),
          .format = must(parse_format(arguments.options.at("format"))),
          .slow_receiver = policy,
          .depth = arguments.number("depth")};
      sources_.emplace(options.name, Source{must(sender_.add_stream(options))});
    }
  }

  // After a pause it goes on from the present, as a camera would.
  void run(Duration period) {
    while (!stopping_ && !sender_.wait_connected(100ms)) std::this_thread::sleep_for(1ms);
    for (Instant due = Clock::now(); !stopping_; due = std::max(due + period, Clock::now())) {
      std::this_thread::sleep_until(due);
      for (auto& [name, source] : sources_) {
        auto buffer = source.stream.loan();
        if (buffer) test::fill(buffer->bytes(), source.sent);
        const bool accepted = buffer && source.stream.send(*std::move(buffer));
        const std::lock_guard lock(mutex_);
        ++(accepted ? source.sent : source.no_room);
      }
    }
  }

  Sender sender_;
  mutable std::mutex mutex_;  // Guards the sources' counts.
  std::map<std::string, Source> sources_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

class CountingReceiver {
 public:
  CountingReceiver(const Engine& engine, const Arguments& arguments)
      : receiver_(must(Receiver::open(
            engine, {.from = arguments.urls,
                     .connection = arguments.connection(),
                     .on_event = [this](const ReceiverEvent& event) { take(event); }}))) {}

  void close() { receiver_.close(); }

  [[nodiscard]] std::string json() const {
    const Status status = receiver_.status();
    const std::string urls =
        json_list(receiver_.listening_urls(), [](const auto& url) { return '"' + url + '"'; });
    const std::lock_guard lock(mutex_);
    const auto stream_json = [](const auto& entry) {
      const Tally& tally = entry.second;
      return fmt::format(
          R"({{"name":"{}","delivered":{},"missed":{},"corrupt":{},"misplaced":{}}})", entry.first,
          tally.delivered, tally.missed, tally.corrupt, tally.misplaced);
    };
    return fmt::format(R"({{"urls":{},"rejected":{},"peers":{},"streams":{}}})", urls,
                       status.rejected_connections, json_list(status.peers, peer_json),
                       json_list(tallies_, stream_json));
  }

 private:
  /// Counted from the events, and so apart from the library's own figures.
  struct Tally {
    std::optional<std::uint64_t> next;
    std::uint64_t delivered = 0;
    std::uint64_t missed = 0;
    std::uint64_t corrupt = 0;
    std::uint64_t misplaced = 0;  // Repeated, out of order, or after a gap that no event named.

    void advance(std::uint64_t first, std::uint64_t count) {
      if (next.value_or(first) != first) ++misplaced;
      next = first + count;
    }
  };

  void take(const ReceiverEvent& event) {
    const std::lock_guard lock(mutex_);
    if (const auto* arrival = std::get_if<Arrival>(&event)) {
      Tally& tally = tallies_[arrival->stream->name];
      tally.advance(arrival->sequence, 1);
      ++(test::matches(arrival->payload, arrival->sequence) ? tally.delivered : tally.corrupt);
    } else if (const auto* gap = std::get_if<Gap>(&event)) {
      Tally& tally = tallies_[gap->stream->name];
      tally.advance(gap->first_sequence, gap->count);
      tally.missed += gap->count;
    }
  }

  mutable std::mutex mutex_;
  std::map<std::string, Tally> tallies_;
  Receiver receiver_;  // After what its callback uses.
};

template <typename End>
void serve(const Arguments& arguments) {
  End end(must(Engine::create()), arguments);
  for (int letter = 0; letter != EOF;) {
    letter = std::getchar();
    if (letter == EOF) end.close();
    std::puts(end.json().c_str());
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace framewire

int main(int count, char** words) try {
  using framewire::Arguments, framewire::CountingReceiver, framewire::CountingSender;
  using framewire::serve;
  if (count < 3) return 2;
  const Arguments arguments({words + 2, words + count});
  std::string_view(words[1]) == "send" ? serve<CountingSender>(arguments)
                                       : serve<CountingReceiver>(arguments);
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
