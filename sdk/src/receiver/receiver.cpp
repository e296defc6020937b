#include "framewire/receiver.hpp"

#include "base/text.hpp"
#include "engine/loop_handle.hpp"
#include "receiver/reception.hpp"

namespace framewire {
namespace detail {

class ReceiverCore {
 public:
  ReceiverCore(std::shared_ptr<EngineCore> engine, ReceiverOptions options, EventFlag flag)
      : on_loop(std::move(engine)), shared(std::move(options), std::move(flag)) {
    on_loop.start(shared);
  }

  LoopHandle<Reception> on_loop;
  SharedReceiverState shared;
};

}  // namespace detail

using detail::Reception;

Result<Receiver> Receiver::open(const Engine& engine, ReceiverOptions options) {
  FRAMEWIRE_TRY(detail::complete(options.connection));
  FRAMEWIRE_TRY(detail::check_pool_settings(options.intake.depth, options.intake.alignment_bytes));
  if (options.from.empty()) return Error::fixed(Errc::invalid_argument, "a receiver needs a URL");
  if (options.delay < Duration::zero() || options.delay > kMaxReceiveDelay) {
    return detail::fail(Errc::invalid_argument, "the delay is {}, and must be from 0 to {}",
                        detail::describe_duration(options.delay),
                        detail::describe_duration(kMaxReceiveDelay));
  }

  const auto& engine_core = detail::EngineAccess::core(engine);
  std::vector<detail::PlannedUrl> urls;
  for (const std::string& text : options.from) {
    auto url = engine_core->plan(text, true, options.connection);
    FRAMEWIRE_TRY(url);
    urls.push_back(*std::move(url));
  }
  auto flag = detail::EventFlag::create();
  FRAMEWIRE_TRY(flag);
  Receiver receiver(
      std::make_shared<detail::ReceiverCore>(engine_core, std::move(options), *std::move(flag)));
  FRAMEWIRE_TRY(receiver.core_->on_loop.ask<void>([&](Reception& reception) -> Result<void> {
    for (const detail::PlannedUrl& url : urls) FRAMEWIRE_TRY(reception.open(url));
    return {};
  }));
  return receiver;
}

Receiver::Receiver(std::shared_ptr<detail::ReceiverCore> core) noexcept : core_(std::move(core)) {}

Receiver::Receiver(Receiver&& other) noexcept = default;

Receiver& Receiver::operator=(Receiver&& other) noexcept {
  Receiver taken(std::move(other));
  std::swap(core_, taken.core_);
  return *this;
}

Receiver::~Receiver() { close(); }

std::optional<ReceiverEvent> Receiver::next(Duration timeout) {
  auto notice = core_->shared.notices.pop(timeout);
  if (!notice) return std::nullopt;
  return std::move(*notice).take(core_->on_loop.loop().now());
}

int Receiver::event_descriptor() const { return core_->shared.notices.descriptor(); }

Result<void> Receiver::send_message(PeerId sender, std::span<const std::byte> bytes) {
  if (bytes.size() > kMaxMessageBytes) {
    return detail::fail(Errc::limit_exceeded, "a message of {} bytes is past the limit of {}",
                        bytes.size(), kMaxMessageBytes);
  }
  return core_->on_loop.ask<void>(
      [&](Reception& reception) { return reception.send_message(sender, bytes); });
}

Result<void> Receiver::set_tally(SourceId source, Tally tally) {
  return core_->on_loop.ask<void>(
      [&](Reception& reception) { return reception.set_tally(source, tally); });
}

void Receiver::confirm(const Arrival& arrival) {
  // Once it has closed there is nobody to tell.
  static_cast<void>(core_->on_loop.ask<void>([&](Reception& reception) {
    reception.confirm(arrival);
    return Result<void>();
  }));
}

std::vector<std::string> Receiver::listening_urls() const {
  return core_->on_loop.listening_urls();
}

Status Receiver::status() const { return core_->on_loop.status(); }

void Receiver::close() noexcept {
  if (!core_) return;
  // A callback that runs below may destroy this handle.
  const auto core = core_;
  core->on_loop.stop(core->on_loop.loop().now(), [&] { core->shared.close(); });
}

}  // namespace framewire
