// Promises 5, 8, 10, 11 and 12: how the library behaves towards its process and its peers.

#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include "conformance/conformance.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

std::ptrdiff_t entries_of(const char* directory) {
  return std::distance(std::filesystem::directory_iterator(directory), {});
}

/// A thread that has been joined may stay listed for a moment.
bool threads_fall_to(std::ptrdiff_t count) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (entries_of("/proc/self/task") > count && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
  }
  return entries_of("/proc/self/task") <= count;
}

Duration process_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

std::vector<std::string> process_settings() {
  std::vector<std::string> settings;
  for (char** variable = environ; *variable != nullptr; ++variable)
    settings.emplace_back(*variable);
  sigset_t blocked;
  ::pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int number = 1; number < 32; ++number) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    settings.push_back(std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)) + " " +
                       std::to_string(::sigismember(&blocked, number)));
  }
  return settings;
}

TEST_P(Conformance, ClosingAtFullRateLeavesNothingBehindAndCompletesEverything) {
  expect_trouble();
  // The first use may load a library, and a sanitizer starts a thread of its own.
  connect();
  const std::ptrdiff_t descriptors = entries_of("/proc/self/fd");
  const std::ptrdiff_t threads = entries_of("/proc/self/task");
  for (const bool receiver_first : {true, false}) {
    auto [receiver, sender] = connect();
    Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
    auto accepted = std::async(std::launch::async, [&] {
      for (std::uint64_t sequence = 0;; ++sequence) {
        auto buffer = stream.loan(kForever);
        if (buffer) fill(buffer->bytes(), sequence);
        if (!buffer || !stream.send(*std::move(buffer), {.timeout = kForever})) return sequence;
      }
    });
    expect_payload(receiver, 0);
    const Arrival held = expect_payload(receiver, 1);
    if (receiver_first) receiver.close();
    sender.close();
    receiver.close();

    std::uint64_t completed = 0;
    while (const auto event = sender.next())
      completed += std::holds_alternative<Completion>(*event);
    EXPECT_EQ(completed, accepted.get());
    EXPECT_TRUE(matches(held.payload, 1));
    EXPECT_TRUE(fails_with(stream.loan(kForever), Errc::closed, "closed"));
    EXPECT_TRUE(fails_with(sender.add_stream({.name = "x"}), Errc::closed, "closed"));
  }
  if (GetParam().library_lingers) return;
  // Without grants, sends may wait for a receiver that is full, and some providers cannot drop
  // them.
  if (!has(Feature::grants)) threads_fall_to(threads);
  EXPECT_EQ(entries_of("/proc/self/fd"), descriptors);
  EXPECT_TRUE(threads_fall_to(threads));
}

TEST_P(Conformance, ClosingWhileAPeerIsConnectingEndsItsCallbacks) {
  expect_trouble();
  for (int round = 0; round < 6; ++round) {
    std::atomic<bool> closed = false;
    std::atomic<int> late_callbacks = 0;
    Receiver receiver =
        open_receiver({.on_event = [&](auto) { late_callbacks += closed ? 1 : 0; }});
    Sender sender = open_sender(receiver.listening_urls().at(0));
    // Each call takes the I/O thread round once, so each round closes at another stage.
    for (int turn = 0; turn < round * round; ++turn) static_cast<void>(receiver.status());
    receiver.close();
    closed = true;
    sender.close();
    EXPECT_EQ(late_callbacks, 0);
    EXPECT_EQ(receiver.event_descriptor(), -1);
  }
}

TEST_P(Conformance, ACallbackMayCloseItsOwnReceiver) {
  expect_trouble();
  std::optional<Receiver> receiver;
  std::promise<Arrival> kept;
  receiver = open_receiver({.on_event = [&](ReceiverEvent event) {
    auto* const arrival = std::get_if<Arrival>(&event);
    if (arrival == nullptr) return;
    receiver->close();
    kept.set_value(std::move(*arrival));
  }});
  Sender sender = open_sender(receiver->listening_urls().at(0));
  Stream stream = must(sender.add_stream({.name = "raw", .format = RawFormat{100}}));
  send_filled(stream, 0);
  send_filled(stream, 1);
  EXPECT_TRUE(matches(kept.get_future().get().payload, 0));
  receiver.reset();
}

TEST_P(Conformance, AnIdleConnectionSleeps) {
  if (GetParam().spins) GTEST_SKIP() << "this adapter's provider spins";
  auto [receiver, sender] = connect();
  Stream stream = must(sender.add_stream({.name = "mic", .format = AudioFormat{}}));
  send_filled(stream, 0);
  expect_payload(receiver, 0);
  // Two threads that spun would take two cores. The benchmark measures the true figure.
  const Duration before = process_cpu_time();
  EXPECT_FALSE(receiver.next(500ms));
  EXPECT_LT(process_cpu_time() - before, 125ms);
}

TEST_P(Conformance, AnAddressInUseIsNamedWithTheRemedy) {
  const Receiver first = open_receiver();
  const std::string url = first.listening_urls().at(0);
  const auto second = Receiver::open(make_engine(), {.from = {url}});
  EXPECT_TRUE(fails_with(second, Errc::unavailable, url));
  EXPECT_TRUE(fails_with(second, Errc::unavailable, "in use"));
  EXPECT_TRUE(fails_with(second, Errc::unavailable, "choose another"));
}

TEST_P(Conformance, TheLibraryLeavesItsProcessAsItFoundIt) {
  const std::vector<std::string> before = process_settings();
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  {
    // Two users in one process, one of which leaves while the other streams.
    auto [receiver, sender] = connect();
    Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
    connect();
    send_filled(stream, 0);
    expect_payload(receiver, 0);
  }
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(process_settings(), before);
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_P(Conformance, WhatIsPastALimitIsRefusedInWordsAndDisturbsNothing) {
  FRAMEWIRE_NEEDS(replies);
  expect_trouble();
  auto [receiver, sender] = connect({.limits = {.senders = 1,
                                                .streams_per_sender = 3,
                                                .payload_bytes = 1000000,
                                                .pool_bytes_per_sender = 500000}});
  Stream good = must(sender.add_stream({.name = "good", .format = RawFormat{100}}));
  const Stream huge = must(sender.add_stream({.name = "huge", .format = RawFormat{1000001}}));
  EXPECT_TRUE(contains(await<StreamDeclined>(sender).reason,
                       "1000001 bytes are past the limit of 1000000"));
  const Stream wide = must(sender.add_stream({.name = "wide", .format = frame_format()}));
  EXPECT_TRUE(contains(await<StreamDeclined>(sender).reason, "for one sender's pools"));
  const Stream fourth = must(sender.add_stream({.name = "fourth", .format = RawFormat{1}}));
  EXPECT_TRUE(contains(await<StreamDeclined>(sender).reason, "3 streams"));

  Sender second = open_sender(receiver.listening_urls().at(0));
  const auto refusal = expect_next<ConnectionEvent>(second);
  EXPECT_EQ(refusal.state, ConnectionState::refused);
  EXPECT_TRUE(contains(refusal.reason, "limit of 1 senders"));

  send_filled(good, 0);
  expect_payload(receiver, 0);
  EXPECT_GE(receiver.status().rejected_connections, 1U);
}

TEST_P(Conformance, AnExaminationPassesEveryStageUnseenByTheApplication) {
  FRAMEWIRE_NEEDS(examination);
  auto [receiver, sender] = connect({.limits = {.senders = 1}});
  const auto stages = must(diagnose_peer(make_engine(), dial_url(receiver.listening_urls().at(0)),
                                         GetParam().connection));
  for (const StageReport& stage : stages) EXPECT_TRUE(stage.passed) << stage.detail;
  EXPECT_EQ(stages.back().stage, "probe packets");
  EXPECT_FALSE(receiver.next());
  EXPECT_EQ(receiver.status().peers.size(), 1U);
}

}  // namespace
}  // namespace framewire::test
