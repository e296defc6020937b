#include "simulation/scenario.hpp"

#include "support/test_payloads.hpp"

namespace framewire::simulation {
namespace {

constexpr int kActions = 80;
constexpr std::uint32_t kHeight = 16;

template <typename T>
T value_of(Result<T> result) {
  if (!result) throw std::runtime_error(std::string(result.error().message()));
  return *std::move(result);
}

}  // namespace

Scenario::Scenario(std::uint64_t seed)
    : world_(seed),
      fabric_{.capabilities = {.max_write_bytes = world_.one_in(4) ? 0U : 4096U << world_.below(3),
                               .max_packet_bytes = 1024U << world_.below(3),
                               .window = 4U << world_.below(3),
                               .max_write_sources = world_.one_in(2) ? 1U : 4U,
                               .max_packet_sources = world_.one_in(4) ? 1U : 4U,
                               .needs_registration = true},
              .jitter = world_.up_to(500us),
              .loss = world_.one_in(2) ? 0U : 30U,
              .slowest_call = world_.one_in(2) ? Duration{} : 1us + world_.up_to(8ms)},
      redundant_(world_.one_in(3)),
      sender_listens_(world_.one_in(4)),
      checksum_(world_.one_in(16)) {
  for (const std::uint16_t port : {1, 2}) world_.wire(port).delay = 10us + world_.up_to(2ms);
}

Scenario::~Scenario() {
  sources_.clear();
  sender_.reset();
  receiver_.reset();
}

std::uint64_t Scenario::run() {
  start_sender();
  pass(world_.up_to(20ms));
  start_receiver();
  for (int action = 0; action < kActions; ++action) {
    act();
    const Duration pause = world_.one_in(40) ? 1500ms : (world_.one_in(6) ? 150ms : 4ms);
    pass(world_.up_to(pause));
  }
  recover_and_drain();
  return ledger_.arrivals();
}

void Scenario::start(std::optional<Program>& program) {
  const char* const who = &program == &sending_ ? "sender" : "receiver";
  say(who, "starts");
  EngineOptions options{.log_level = LogLevel::debug};
  if (narrates_) options.log = [this, who](LogLevel, std::string_view line) { say(who, line); };
  program.emplace(world_, ports_, fabric_, std::move(options));
  last_change_ = world_.now();
}

void Scenario::stop(std::optional<Program>& program) {
  say(&program == &sending_ ? "sender" : "receiver", program->is_killed() ? "is killed" : "ends");
  program.reset();
  last_change_ = world_.now();
}

std::vector<std::string> Scenario::urls(bool listens) const {
  const std::string role = listens ? "?role=listen" : "?role=connect";
  return {"sim://127.0.0.1:1" + role, redundant_ ? "sim://127.0.0.1:2" + role : ""};
}

void Scenario::start_sender() {
  start(sending_);
  const auto to = urls(sender_listens_);
  // One seat, so that the ledger has one completion for each payload.
  sender_ =
      value_of(Sender::open(sending_->engine(), {.to = {Destination(to[0], to[1])},
                                                 .connection = {.name = "s", .checksum = checksum_},
                                                 .completion_events = true,
                                                 .limits = {.receivers = 1}}));
  add_stream();
}

void Scenario::start_receiver() {
  start(receiving_);
  ReceiverOptions options{
      .from = urls(!sender_listens_),
      .connection = {.name = "r"},
      .intake = {.depth = 1 + static_cast<std::uint32_t>(world_.below(4)),
                 .delivery = world_.one_in(3) ? Delivery::list : Delivery::contiguous,
                 .slices = world_.one_in(2)}};
  std::erase(options.from, "");
  receiver_ = value_of(Receiver::open(receiving_->engine(), std::move(options)));
}

void Scenario::stop_sender(bool killed) {
  if (killed) sending_->kill();
  ledger_.on_sender_closing();
  sender_->close();
  observe();
  expect(ledger_.open_payloads() == 0, "closing completes every payload");
  sources_.clear();
  stop(sending_);
  sender_.reset();
  ledger_.on_new_sender();
}

void Scenario::stop_receiver(bool killed) {
  if (killed) receiving_->kill();
  receiver_->close();
  observe();
  stop(receiving_);
  receiver_.reset();
  release_held();
  ledger_.on_new_receiver();
}

void Scenario::act() {
  const std::uint64_t choice = world_.below(100);
  if (choice < 10) return cause_fault();
  if (choice < 14) consumer_stalled_ = !consumer_stalled_;
  if (!sender_) return;
  if (sources_.empty() || (choice >= 97 && sources_.size() < 3)) return add_stream();
  const auto source = std::next(sources_.begin(), static_cast<long>(world_.below(sources_.size())));
  if (source->sliced) {
    go_on_slicing(*source, false);
  } else if (choice == 20 || choice == 21) {
    ledger_.on_removed(source->stream.id());
    sources_.erase(source);
  } else if (choice > 21 && choice < 26) {
    const bool video = std::holds_alternative<VideoFormat>(source->stream.format());
    expect(static_cast<bool>(source->stream.set_format(random_format(video))),
           "a format can change");
  } else {
    for (auto count = 1 + world_.below(3); count > 0 && !source->sliced; --count) send(*source);
  }
}

Format Scenario::random_format(bool video) {
  if (!video) return RawFormat{1 + world_.below(world_.one_in(2) ? 200 : 12000)};
  return VideoFormat{.width = 2 + 2 * static_cast<std::uint32_t>(world_.below(200)),
                     .height = kHeight,
                     .pixel_format = PixelFormat::yuv420p};
}

void Scenario::add_stream() {
  const SlowReceiver policy = world_.one_in(2) ? SlowReceiver::wait : SlowReceiver::drop;
  const StreamOptions options{.name = "stream " + std::to_string(++streams_made_),
                              .format = random_format(world_.one_in(2)),
                              .slow_receiver = policy,
                              .drop_late = policy == SlowReceiver::drop && world_.one_in(2),
                              .depth = 1 + static_cast<std::uint32_t>(world_.below(5)),
                              .mode = static_cast<TransferMode>(world_.below(3))};
  sources_.push_back({options.name, value_of(sender_->add_stream(options))});
  ledger_.on_added(sources_.back().stream.id(), options.name, policy);
}

void Scenario::send(Source& source) {
  auto buffer = source.stream.loan();
  if (!buffer) return expect(buffer.error().code() == Errc::full, "a loan fails only when full");
  const Format format = source.stream.format();
  const bool video = std::holds_alternative<VideoFormat>(format);
  if (!video)
    expect(buffer->resize(world_.below(buffer->capacity_bytes() + 1)), "a buffer shrinks");
  const std::span<std::byte> bytes = buffer->bytes();
  test::fill(bytes, Ledger::seed_of(source.name, source.next));
  SendOptions options;
  if (world_.one_in(3)) options.deadline = world_.up_to(world_.one_in(2) ? 2ms : 20ms);
  if (world_.one_in(10)) options.send_at = world_.now() + world_.up_to(10ms);

  Result<std::uint64_t> sequence = source.next;
  if (video && world_.one_in(5)) {
    auto frame = source.stream.send_sliced(*std::move(buffer), options);
    if (!frame) sequence = frame.error();
    if (frame) source.sliced = *std::move(frame);
    source.lines = 0;
  } else if (world_.one_in(16)) {
    const std::size_t cut = world_.below(bytes.size() + 1);
    sequence = source.stream.send(std::array<Segment, 2>{bytes.first(cut), bytes.subspan(cut)},
                                  std::make_shared<Buffer>(*std::move(buffer)), options);
  } else {
    sequence = source.stream.send(*std::move(buffer), options);
  }
  if (!sequence)
    return expect(sequence.error().code() == Errc::full, "a send fails only when full");
  ledger_.on_sent(source.stream.id(), *sequence, format, bytes.size());
  ++source.next;
}

void Scenario::go_on_slicing(Source& source, bool finish) {
  if (!finish && world_.one_in(5)) {
    ledger_.on_abandoned(source.stream.id(), source.sliced->sequence());
    return source.sliced.reset();
  }
  const auto more = static_cast<std::uint32_t>(finish ? kHeight : world_.below(kHeight));
  source.lines = std::min(kHeight, source.lines + more);
  expect(static_cast<bool>(source.sliced->release(source.lines)), "lines can be released");
  if (source.lines == kHeight) source.sliced.reset();
}

void Scenario::cause_fault() {
  ledger_.on_fault();
  // What is down comes back sooner than the next thing fails.
  if (!sender_) return start_sender();
  if (!receiver_) return start_receiver();
  const auto port = static_cast<std::uint16_t>(redundant_ ? 1 + world_.below(2) : 1);
  const std::uint64_t choice = world_.below(8);
  last_change_ = world_.now();
  const std::string wire = "wire " + std::to_string(port);
  if (world_.wire(port).cut && choice < 6) {
    say(wire, "is mended");
    world_.mend(port);
  } else if (choice < 4) {
    say(wire, "is cut");
    world_.wire(port).cut = true;
  } else if (choice < 6) {
    say("a device", "fails");
    fabric_.break_a_path(world_);
  } else if (choice == 6) {
    stop_sender(world_.one_in(2));
  } else {
    stop_receiver(world_.one_in(2));
  }
}

void Scenario::release_held() {
  for (const Slice& slice : std::exchange(held_slices_, {})) {
    expect(Ledger::is_intact(slice), "a held slice does not change");
  }
  for (const Arrival& arrival : std::exchange(held_, {})) {
    expect(test::matches(arrival.payload, Ledger::seed_of(arrival.stream->name, arrival.sequence)),
           "a held payload does not change");
  }
}

void Scenario::recover_and_drain() {
  say("everything", "is mended");
  for (const std::uint16_t port : {1, 2}) world_.mend(port);
  if (!sender_) start_sender();
  if (!receiver_) start_receiver();
  last_change_ = world_.now();
  consumer_stalled_ = false;
  for (Source& source : sources_) {
    if (source.sliced) go_on_slicing(source, true);
  }
  for (int round = 0; round < 20 && (round == 0 || !sender_->flush({})); ++round) pass(260ms);
  expect(ledger_.open_payloads() == 0, "every payload completes");
  for (const Source& source : sources_) ledger_.on_removed(source.stream.id());
  stop_sender(false);
  pass(110ms);
}

void Scenario::say(std::string_view who, std::string_view what) const {
  if (!narrates_) return;
  const std::chrono::duration<double, std::milli> time = world_.now().time_since_epoch() - 1h;
  fmt::print("{:10.3f} ms  {} {}\n", time.count(), who, what);
}

void Scenario::pass(Duration span) {
  world_.run(span, [&] {
    observe();
    check_times();
  });
  check_times();
}

void Scenario::observe() {
  while (auto event = receiver_ ? receiver_->next() : std::nullopt) {
    ledger_.on_event(*event);
    if (auto* arrival = std::get_if<Arrival>(&*event)) held_.push_back(std::move(*arrival));
    if (auto* slice = std::get_if<Slice>(&*event)) held_slices_.push_back(std::move(*slice));
  }
  if (!consumer_stalled_) release_held();
  while (const auto event = sender_ ? sender_->next() : std::nullopt) ledger_.on_event(*event);
}

bool Scenario::is_cut_off() { return world_.wire(1).cut && (!redundant_ || world_.wire(2).cut); }

/// Promise 4, once the wires and programs have stayed as they are for long enough.
void Scenario::check_times() {
  const Duration calm = world_.now() - last_change_;
  const bool any_cut = world_.wire(1).cut || world_.wire(2).cut;
  const ConnectionState state = ledger_.sender_state();
  const bool connected = state == ConnectionState::connected || state == ConnectionState::degraded;
  const bool both_run = sender_ && receiver_;
  if (!both_run && !any_cut && calm > 100ms) {
    expect(!connected && ledger_.senders_connected() == 0, "a killed peer is noticed in 100 ms");
  } else if (is_cut_off() && calm > 1s) {
    expect(!connected && ledger_.senders_connected() == 0, "a silent peer is noticed in 1 s");
  } else if (both_run && !any_cut && calm > 250ms) {
    expect(state == ConnectionState::connected && ledger_.senders_connected() == 1,
           "a peer is connected within 250 ms of its return");
    ledger_.on_steady();
  } else if (both_run && any_cut && !is_cut_off() && calm > 1300ms) {
    expect(state == ConnectionState::degraded, "a lost path shows as degraded");
  }
}

}  // namespace framewire::simulation
