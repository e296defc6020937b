#include "verbs/path_rig.hpp"

#include <stdexcept>
#include <utility>

#include "adapters/verbs/verbs_adapter.hpp"
#include "support/results.hpp"
#include "verbs/wire.hpp"

namespace framewire::detail::verbs {

using test::must;

RigEnd::RigEnd(PathRig& rig, Url url)
    : Worker(*rig.loop_),
      rig_(rig),
      url_(std::move(url)),
      logger_([this](LogLevel, std::string_view line) { log.emplace_back(line); },
              LogLevel::debug) {}

RigEnd::~RigEnd() {
  if (sender || receiver) shut_down();
  registrations_.clear();
  sender.reset();
  receiver.reset();
}

Result<void> RigEnd::open(Adapter& adapter, Direction direction, bool dialled,
                          const std::string& local) {
  FRAMEWIRE_TRY(adapter.prepare(url_));
  const SocketAddress address = SocketAddress::numeric(local, 0).value();
  const PathContext context{nullptr, nullptr, logger_, url_, dialled, address, address};
  const auto keep = [](auto opened, auto& member) -> Result<void> {
    FRAMEWIRE_TRY(opened);
    member = *std::move(opened);
    return {};
  };
  return direction == Direction::sending ? keep(adapter.open_sender(context), sender)
                                         : keep(adapter.open_receiver(context), receiver);
}

void RigEnd::connect(std::span<const std::byte> peer_address) {
  const Result<void> started = path().connect(peer_address);
  if (!started) failure = started.error();
  running_ = !failure;
}

const Registration& RigEnd::pin(std::span<std::byte> memory, Access access) {
  return *registrations_.emplace_back(must(path().register_memory({memory}, access)));
}

void RigEnd::shut_down() {
  running_ = false;
  if (std::exchange(shut_, true)) return;
  path().watch(nullptr);
  path().shut_down();
}

Instant RigEnd::step(Instant now) {
  if (running_) {
    if (const Result<void> result = progress(); !result) failure = result.error();
    running_ = !failure;
  }
  asked_for = kNever;
  if (running_) asked_for = connected ? path().next_poll(now) : now + std::chrono::milliseconds(1);
  rig_.check_awaited();
  return asked_for;
}

Result<void> RigEnd::progress() {
  if (connected) return sender ? sender->poll() : receiver->poll(*this);
  const Result<bool> done = path().poll_connected();
  FRAMEWIRE_TRY(done);
  connected = *done;
  if (connected) path().watch(this);
  return {};
}

void RigEnd::on_packet(Lane lane, std::uint32_t cookie, std::size_t bytes) {
  landed[lane].push_back({cookie, bytes});
}

void RigEnd::on_write(Lane lane, std::uint32_t tag) { landed[lane].push_back({tag, 0}); }

PathRig::PathRig()
    : loop_(must(Loop::create())),
      adapter_(make_adapter({})),
      thread_([this] { loop_->run(Loop::Manner::alone); }) {}

PathRig::~PathRig() {
  loop_->call([this] { ends_.clear(); });
  loop_->stop();
  thread_.join();
}

Result<RigEnd*> PathRig::open(const std::string& url, Direction direction, bool dialled,
                              const std::string& local) {
  return run([&]() -> Result<RigEnd*> {
    auto end = std::make_unique<RigEnd>(*this, must(Url::parse(url)));
    FRAMEWIRE_TRY(end->open(*adapter_, direction, dialled, local));
    return ends_.emplace_back(std::move(end)).get();
  });
}

void PathRig::introduce(RigEnd& one, RigEnd& other) {
  run([&] {
    one.connect(other.path().address());
    other.connect(one.path().address());
  });
  await([&] { return (one.connected && other.connected) || one.failure || other.failure; });
}

PathRig::Pair PathRig::connect(const std::string& sender_url, const std::string& receiver_url,
                               bool sender_dials) {
  const Pair pair{*must(open(sender_url, Direction::sending, sender_dials)),
                  *must(open(receiver_url, Direction::receiving, !sender_dials))};
  introduce(pair.from, pair.to);
  run([&] {
    for (const RigEnd* end : {&pair.from, &pair.to}) {
      if (end->failure) must(*end->failure);
    }
  });
  return pair;
}

void PathRig::await(const std::function<bool()>& condition) {
  std::future<void> met;
  std::string failures;
  loop_->call([&] {
    met_ = {};
    met = met_.get_future();
    awaited_ = condition;
    check_awaited();
  });
  const bool in_time = met.wait_for(kPatience) == std::future_status::ready;
  loop_->call([&] {
    awaited_ = nullptr;
    for (const auto& end : ends_) {
      if (end->failure) failures.append("; ").append(end->failure->message());
    }
  });
  if (!in_time) throw std::runtime_error("waited in vain" + failures);
}

void PathRig::check_awaited() {
  if (!awaited_ || !awaited_()) return;
  awaited_ = nullptr;
  met_.set_value();
}

}  // namespace framewire::detail::verbs
