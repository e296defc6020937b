#include "simulation/chain.hpp"

#include <fmt/core.h>

#include "simulation/ledger.hpp"
#include "support/must.hpp"
#include "support/test_payloads.hpp"

namespace framewire::simulation {
namespace {

using test::must;

constexpr int kChainActions = 40;

/// The port picks the hop's wire.
std::string url_of_hop(std::size_t hop) { return fmt::format("sim://127.0.0.1:{}", hop + 3); }

Receiver listen_at_hop(const Program& program, std::size_t hop) {
  return must(Receiver::open(
      program.engine(),
      {.from = {url_of_hop(hop)}, .connection = {.name = "in"}, .intake = {.depth = 4}}));
}

}  // namespace

Chain::Chain(std::uint64_t seed)
    : world_(seed),
      fabric_{.capabilities = {.max_write_bytes = world_.one_in(2) ? 0U : 4096U,
                               .max_packet_bytes = 1024,
                               .window = 4,
                               .needs_registration = true},
              .jitter = world_.up_to(500us),
              .loss = world_.one_in(2) ? 0U : 30U,
              .slowest_call = world_.one_in(2) ? Duration{} : 1us + world_.up_to(4ms)},
      viewing_(world_, ports_, fabric_),
      viewer_(listen_at_hop(viewing_, kHops - 1)) {
  for (std::uint16_t hop = 0; hop < kHops; ++hop) {
    world_.wire(hop).delay = 10us + world_.up_to(1ms);
    manners_.at(hop) = world_.one_in(2) ? SlowReceiver::wait : SlowReceiver::drop;
  }
}

std::uint64_t Chain::run() {
  for (std::size_t hop = kHops; hop-- > 0;) start(hop);
  pass(250ms);
  expect(by_source_.size() == 1 && by_source_.begin()->second->lineage.first_sequence == 0,
         "the viewer joins at the start");

  for (int action = 0; action < kChainActions; ++action) {
    if (world_.one_in(6)) cause_fault();
    for (Stage* camera : {stages_[0].get(), zombies_[0].get()}) {
      if (camera != nullptr && !camera->program.is_frozen()) shoot(*camera);
    }
    pass(world_.up_to(world_.one_in(25) ? 1200ms : 30ms));
  }

  // A gap is named when the payload after it comes.
  heal();
  Stage& camera = *stages_[0];
  const std::uint64_t before = camera.next_sequence;
  const std::uint64_t arrivals_before = arrivals_;
  must(camera.stream->send(std::span<const Segment>(), nullptr));
  pass(100ms);
  const Account& account = *by_source_.begin()->second;
  expect(arrivals_ == arrivals_before + 1, "a chain that has healed delivers");
  expect(account.next() == before + 1, "deliveries and gaps add up to what was sent");
  return arrivals_;
}

void Chain::start(std::size_t hop) {
  auto stage = std::make_unique<Stage>(world_, ports_, fabric_);
  Sender sender =
      must(Sender::open(stage->program.engine(),
                        {.to = {url_of_hop(hop)}, .connection = {.name = std::to_string(hop)}}));
  if (hop == 0) {
    stage->stream = must(sender.add_stream(
        {.name = "video", .format = RawFormat{2000}, .slow_receiver = manners_[0], .depth = 3}));
    stage->sender = std::move(sender);
  } else {
    stage->relay.emplace(listen_at_hop(stage->program, hop - 1), std::move(sender),
                         manners_.at(hop));
  }
  stages_.at(hop) = std::move(stage);
}

void Chain::shoot(Stage& camera) {
  if (world_.one_in(20)) {
    const std::uint64_t count = 1 + world_.below(5);
    must(camera.stream->skip(count, DropReason::deadline));
    camera.next_sequence += count;
  }
  auto buffer = camera.stream->loan();
  if (!buffer || !buffer->resize(1 + world_.below(2000))) return;
  test::fill(buffer->bytes(), camera.next_sequence);
  if (camera.stream->send(*std::move(buffer))) ++camera.next_sequence;
}

void Chain::cause_fault() {
  const auto hop = static_cast<std::uint16_t>(world_.below(kHops));
  Program& program = stages_.at(hop)->program;
  const std::uint64_t fault = world_.below(6);
  say(fmt::format("fault {} at hop {}", fault, hop));
  switch (fault) {
    case 0: return restart(hop, false);
    case 1: return restart(hop, true);
    case 2: return replace_frozen(hop);
    case 3: return program.is_frozen() ? program.thaw() : program.freeze();
    case 4: return fabric_.break_a_path(world_);
    default:
      if (world_.wire(hop).cut) return world_.mend(hop);
      world_.wire(hop).cut = true;
  }
}

/// With a zombie about, the one that connects first would be anybody's guess.
void Chain::restart(std::size_t hop, bool killed) {
  end_zombies();
  Program& program = stages_.at(hop)->program;
  if (killed || program.is_frozen()) program.kill();
  stages_.at(hop).reset();
  pass(world_.up_to(50ms));
  start(hop);
}

void Chain::replace_frozen(std::size_t hop) {
  heal();
  Stage& zombie = *(zombies_.at(hop) = std::move(stages_.at(hop)));
  zombie.program.freeze();
  start(hop);
  pass(300ms + world_.up_to(1s));
  if (world_.one_in(2)) zombie.program.thaw();
}

void Chain::end_zombies() {
  for (auto& zombie : zombies_) {
    if (zombie) zombie->program.kill();
    zombie.reset();
  }
}

void Chain::heal() {
  say("all is healed");
  end_zombies();
  for (std::uint16_t hop = 0; hop < kHops; ++hop) {
    world_.mend(hop);
    if (stages_.at(hop)->program.is_frozen()) stages_.at(hop)->program.thaw();
  }
  // Long enough for a silent peer to be given up, and all that waits to get through.
  pass(1500ms);
}

void Chain::pass(Duration span) {
  world_.run(span, [&] {
    for (const auto* group : {&stages_, &zombies_}) {
      for (const auto& stage : *group) {
        if (stage && stage->relay && !stage->program.is_frozen()) stage->relay->work();
      }
    }
    while (const auto event = viewer_.next()) {
      std::visit([&](const auto& kind) { watch(kind); }, *event);
    }
  });
}

void Chain::watch(const StreamEvent& event) {
  const StreamInfo& info = *event.stream;
  say(fmt::format("stream {} of source {}: change {}, origin {:x} from {}",
                  static_cast<int>(info.id), static_cast<int>(info.source),
                  static_cast<int>(event.change), info.lineage.origin,
                  info.lineage.first_sequence));
  if (event.change != StreamChange::added && event.change != StreamChange::resumed) {
    by_stream_.erase(info.id);
    return;
  }
  std::shared_ptr<Account>& account = by_source_[info.source];
  if (account && account->lineage.is_same_stream(info.lineage)) {
    expect(account->next() == info.lineage.first_sequence, "a stream carries on where it was");
  } else {
    const bool is_first = !account && info.incarnation == 1 && event.change == StreamChange::added;
    account =
        std::make_shared<Account>(Account{.lineage = info.lineage, .is_discontinuous = !is_first});
  }
  by_stream_[info.id] = account;
}

void Chain::watch(const Arrival& arrival) {
  say(fmt::format("stream {}: payload {}", static_cast<int>(arrival.stream->id), arrival.sequence));
  expect(by_stream_.contains(arrival.stream->id), "a stream that has gone delivers nothing");
  Account& account = *by_stream_[arrival.stream->id];
  expect(arrival.sequence == account.next(),
         "payloads come once and in order, or a gap names them");
  expect(test::matches(arrival.payload, arrival.sequence), "a payload keeps its number and bytes");
  expect(arrival.discontinuity == std::exchange(account.is_discontinuous, false),
         "a new camera's first payload is a discontinuity, and no other");
  ++account.delivered;
  ++arrivals_;
}

void Chain::watch(const Gap& gap) {
  say(fmt::format("stream {}: {} missing from {}", static_cast<int>(gap.stream->id), gap.count,
                  gap.first_sequence));
  expect(by_stream_.contains(gap.stream->id), "a stream that has gone has no gaps");
  Account& account = *by_stream_[gap.stream->id];
  expect(gap.first_sequence == account.next() && gap.count > 0, "a gap names what was missed");
  account.missing += gap.count;
}

void Chain::say(std::string_view what) const {
  if (narrates_) fmt::print("{:>12} us  {}\n", (world_.now().time_since_epoch() - 1h) / 1us, what);
}

}  // namespace framewire::simulation
