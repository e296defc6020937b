#include "nodes/generator.hpp"

#include <vector>

#include "base/errors.hpp"
#include "framewire/frame_time.hpp"

namespace framewire::detail {

Result<void> Generator::open(graph::Context& context) {
  context_ = &context;
  FRAMEWIRE_TRY(validate(format()));
  if (format().rate.numerator == 0) {
    return fail(Errc::invalid_argument, "the format {} has no frame rate", to_string(format()));
  }
  if (const std::uint64_t most = SenderLimits{}.payload_bytes; format().frame_bytes() > most) {
    return fail(Errc::limit_exceeded, "a frame of {} takes {} bytes, and the limit is {}",
                to_string(format()), format().frame_bytes(), most);
  }
  auto pacer = Pacer::create({.rate = format().rate, .clock = options_.clock});
  FRAMEWIRE_TRY(pacer);
  pacer_ = std::move(*pacer);
  return {};
}

Result<void> Generator::run() {
  const auto track = context_->add_track({.name = "video", .format = format(), .pace = pace()});
  add_other_tracks();
  FramePool pool(format().frame_bytes(), pace());
  FRAMEWIRE_TRY(warm_up(pool));
  if (!context_->wait_for_consumers()) return {};

  for (; made_ != options_.frames && !context_->stopping(); ++made_) {
    auto buffer = pool.loan(*context_);
    FRAMEWIRE_TRY(buffer);
    if (!*buffer) break;
    const Tick tick = next_tick();
    FRAMEWIRE_TRY(paint(*buffer, made_, tick.timestamp));
    if (!options_.fast && !context_->sleep_until(tick.due)) break;
    const auto skipped = static_cast<std::uint64_t>(tick.skipped);
    skipped_ += skipped;
    FRAMEWIRE_TRY(emit(
        {track, Payload(std::move(*buffer)), tick.timestamp, {}, skipped, DropReason::deadline},
        tick));
  }
  return {};
}

void Generator::describe(graph::NodeStatus& status) const {
  status.streams.push_back({.name = "video", .format = format(), .dropped = skipped_});
  if (options_.frames > 0U) {
    status.progress = static_cast<double>(made_) / static_cast<double>(*options_.frames);
  }
}

// A live source seldom needs more than a few buffers, and should be on air soon.
Result<void> Generator::warm_up(FramePool& pool) {
  std::vector<Buffer> buffers;
  while (buffers.size() < (options_.fast ? pool.depth() : 4) && !context_->stopping()) {
    auto buffer = pool.loan(*context_);
    FRAMEWIRE_TRY(buffer);
    FRAMEWIRE_TRY(paint(*buffer, 0, {}));
    buffers.push_back(std::move(*buffer));
  }
  return {};
}

Tick Generator::next_tick() {
  if (options_.fast && tick_) {
    tick_->skipped = 0;
    tick_->timestamp = frame_time(format().rate, ++tick_->frame);
    return *tick_;
  }
  tick_ = pacer_->next();
  if (tick_->skipped > 0) {
    context_->report(LogLevel::warning,
                     fmt::format("the source fell behind, and skipped {} frames", tick_->skipped));
  }
  return *tick_;
}

}  // namespace framewire::detail
