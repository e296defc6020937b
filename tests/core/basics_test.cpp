#include <gtest/gtest.h>

#include <future>

#include "base/histogram.hpp"
#include "base/text.hpp"
#include "net/url.hpp"
#include "support/streaming.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;
using detail::Url;

TEST(Url, ReadsEveryPartInAnyLetterCase) {
  const Url url =
      must(Url::parse("TCP://[::1]:5000/?Role=Listen&dscp=46&bind=lo&family=ipv6&X=a%26b"));
  EXPECT_EQ(url.scheme, "tcp");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.port, 5000);
  EXPECT_EQ(url.listens, true);
  EXPECT_EQ(url.dscp, 46);
  EXPECT_EQ(url.option("x"), "a&b");
  EXPECT_EQ(url.to_string(), "tcp://[::1]:5000?role=listen&bind=lo&dscp=46&family=ipv6&x=a%26b");
  EXPECT_EQ(must(Url::parse(":1")).to_string(), ":1");
  EXPECT_EQ(must(Url::parse("shm://régie 1")).host, "régie 1");
}

TEST(Url, AWrongOneIsRefusedWithItsFault) {
  const Engine engine = must(Engine::create());
  for (const auto& [url, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "no port"},
           {"tcp://127.0.0.1", "no port"},
           {"tcp://[::1]", "no port"},
           {"tcp://127.0.0.1:65536", "0 to 65535"},
           {"tcp://::1:5000", "brackets"},
           {"tcp://a b:1", "neither a name nor an address"},
           {"tcp://:5000", "dialling takes a host"},
           {"udp://127.0.0.1:1", "no udp://; it has"},
           {"tcp://127.0.0.1:1?dscp=64", "from 0 to 63"},
           {"tcp://127.0.0.1:1?role=both", "listen or connect"},
           {"tcp://127.0.0.1:1?gid=1", "no option gid"},
           {"tcp://127.0.0.1:1?lend=1&lend=0", "twice"},
           {"tcp://127.0.0.1:1?\x1b[2J", "\\x1b[2J"}}) {
    EXPECT_TRUE(fails_with(Sender::open(engine, {.to = {url}}), Errc::invalid_argument, words))
        << url;
  }
}

TEST(Text, OnlyPrintableCharactersStay) {
  EXPECT_EQ(detail::printable("cam é 日本 🎥"), "cam é 日本 🎥");
  EXPECT_EQ(detail::printable("a\nb\x7f"), "a\\x0ab\\x7f");
  EXPECT_EQ(detail::printable("\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe2\x82"),
            "\\xc2\\x9b|\\xc0\\xaf|\\xed\\xa0\\x80|\\xe2\\x82");
}

TEST(Histogram, PercentilesAreWithinTwoPercentAtEveryScale) {
  for (const Duration unit : {Duration(3ns), Duration(7us), Duration(1s)}) {
    detail::Histogram histogram;
    for (int step = 1; step <= 1000; ++step) histogram.record(step * unit);
    const Latency latency = histogram.summary();
    EXPECT_LE(std::chrono::abs(latency.p50 - 500 * unit), 10 * unit);
    EXPECT_LE(std::chrono::abs(latency.p99 - 990 * unit), 19 * unit);
    EXPECT_EQ(latency.max, 1000 * unit);
  }
  EXPECT_EQ(detail::Histogram().summary().p99, Duration{});
}

TEST(Pool, ABufferComesBackWithItsLastHandleAndKeepsItsBytes) {
  const Pool pool =
      must(Pool::create({.buffer_bytes = 1000, .depth = 1, .alignment_bytes = 1 << 16}));
  Buffer buffer = must(pool.loan());
  EXPECT_TRUE(buffer.is_fresh());
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.bytes().data()) % (1 << 16), 0U);
  EXPECT_FALSE(buffer.resize(1001));
  fill(buffer.bytes(), 1);
  Payload payload(std::move(buffer));
  Payload copy = payload.share();
  payload = {};
  EXPECT_TRUE(fails_with(pool.loan(), Errc::full, "in use"));

  auto waiter = std::async(std::launch::async, [&] { return must(pool.loan(kForever)); });
  copy = {};
  const Buffer again = waiter.get();
  EXPECT_FALSE(again.is_fresh());
  EXPECT_TRUE(matches(again.bytes(), 1));
}

TEST(Callbacks, ClosingWaitsForOneThatIsCallingAnotherIoThread) {
  const Engine engine = must(Engine::create({.threads = 2}));
  const Sender elsewhere = must(Sender::open(engine, {}));
  std::promise<void> entered;
  std::atomic<bool> inside = false;
  const auto call_elsewhere = [&](const ReceiverEvent& event) {
    const auto* const change = std::get_if<ConnectionEvent>(&event);
    if (change == nullptr || change->state != ConnectionState::connected) return;
    inside = true;
    entered.set_value();
    for (int call = 0; call < 2000; ++call) static_cast<void>(elsewhere.status());
    inside = false;
  };
  Receiver receiver = must(Receiver::open(engine, {.from = {"tcp://127.0.0.1:0"},
                                                   .connection = patient_connection(),
                                                   .on_event = call_elsewhere}));
  const Sender sender = must(Sender::open(
      engine, {.to = {receiver.listening_urls().at(0)}, .connection = patient_connection()}));
  entered.get_future().wait();
  receiver.close();
  EXPECT_FALSE(inside);
}

TEST(Options, WrongOnesAreRefusedWithTheirValue) {
  EXPECT_TRUE(fails_with(Engine::create({.threads = 0}), Errc::invalid_argument, "not 0"));
  EXPECT_TRUE(fails_with(Engine::create({.cores = {99999}}), Errc::unavailable, "core 99999"));
  EXPECT_TRUE(
      fails_with(Engine::create({.realtime_priority = 100}), Errc::invalid_argument, "100"));
  EXPECT_TRUE(fails_with(Pool::create({.buffer_bytes = 1, .alignment_bytes = 48}),
                         Errc::invalid_argument, "48"));

  Sender sender = must(Sender::open(must(Engine::create()), {.limits = {.streams = 2}}));
  EXPECT_TRUE(
      fails_with(sender.add_stream({.format = RawFormat{1}}), Errc::invalid_argument, "name"));
  EXPECT_TRUE(fails_with(sender.add_stream({.name = "a", .format = RawFormat{(1U << 30) + 1}}),
                         Errc::limit_exceeded, "1073741825"));
  Stream first = must(sender.add_stream({.name = "a", .format = RawFormat{1}}));
  EXPECT_TRUE(fails_with(sender.add_stream({.name = "a", .format = RawFormat{1}}),
                         Errc::invalid_argument, "that name"));
  const Stream second = must(sender.add_stream({.name = "b", .format = RawFormat{1}}));
  EXPECT_TRUE(fails_with(sender.add_stream({.name = "c", .format = RawFormat{1}}),
                         Errc::limit_exceeded, "2 streams"));
  EXPECT_TRUE(fails_with(first.set_format(AudioFormat{}), Errc::invalid_argument, "cannot become"));
  const std::vector<std::byte> metadata(257);
  EXPECT_TRUE(fails_with(first.send(must(first.loan()), {.metadata = metadata}),
                         Errc::limit_exceeded, "257"));
}

}  // namespace
}  // namespace framewire::test
