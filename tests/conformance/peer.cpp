// A peer for tests to kill and stop, which runs until they do.
//
//   conformance_peer send|receive URL LIBFABRIC LIBIBVERBS LIBRDMACM KEY
//
// `send` sends a stream "video" of filled frames as fast as they are taken. `receive` says on
// standard error where it listens and which payloads it has got, and exits at a damaged one.

#include <cstdio>
#include <string>
#include <vector>

#include "framewire/framewire.hpp"
#include "support/test_payloads.hpp"

namespace {

using namespace std::chrono_literals;

int complain(const framewire::Error& error) {
  std::fprintf(stderr, "%s\n", std::string(error.message()).c_str());
  return 1;
}

int send(const framewire::Engine& engine, const std::string& url,
         const framewire::ConnectionOptions& connection) {
  auto sender = framewire::Sender::open(engine, {.to = {url}, .connection = connection});
  if (!sender) return complain(sender.error());
  auto stream = sender->add_stream(
      {.name = "video", .format = *framewire::VideoFormat::parse("640x360p60 pgroup_422_10")});
  for (std::uint64_t sequence = 0;; ++sequence) {
    auto buffer = stream->loan(framewire::kForever);
    if (!buffer) return complain(buffer.error());
    framewire::test::fill(buffer->bytes(), sequence);
    const auto sent = stream->send(*std::move(buffer), {.timeout = framewire::kForever});
    if (!sent) return complain(sent.error());
  }
}

int receive(const framewire::Engine& engine, const std::string& url,
            const framewire::ConnectionOptions& connection) {
  auto receiver = framewire::Receiver::open(engine, {.from = {url}, .connection = connection});
  if (!receiver) return complain(receiver.error());
  std::fprintf(stderr, "listening at %s\n", receiver->listening_urls().at(0).c_str());
  while (const auto event = receiver->next(framewire::kForever)) {
    const auto* const arrival = std::get_if<framewire::Arrival>(&*event);
    if (arrival == nullptr) continue;
    if (!framewire::test::matches(arrival->payload, arrival->sequence)) break;
    std::fprintf(stderr, "got %s\n", std::to_string(arrival->sequence).c_str());
  }
  return 1;
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words, words + count);
  const auto engine =
      framewire::Engine::create({.libraries = {arguments.at(3), arguments.at(4), arguments.at(5)}});
  if (!engine) return complain(engine.error());
  framewire::ConnectionOptions connection{.silence_timeout = 60s, .stage_timeout = 60s};
  if (!arguments.at(6).empty()) connection.key = *framewire::Key::parse(arguments[6]);
  return (arguments[1] == "send" ? send : receive)(*engine, arguments[2], connection);
}
