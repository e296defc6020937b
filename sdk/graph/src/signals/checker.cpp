#include "signals/checker.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "framewire/frame_time.hpp"
#include "signals/pattern.hpp"
#include "signals/tone.hpp"

namespace framewire::detail {

Result<SignalChecker::Verdict> SignalChecker::check(const graph::Frame& frame) {
  Segment bytes = frame.payload.bytes();
  if (bytes.empty()) {
    gathered_.resize(frame.payload.size_bytes());
    frame.payload.copy_to(gathered_);
    bytes = gathered_;
  }
  Result<Verdict> verdict = Verdict{};
  if (std::holds_alternative<AudioFormat>(frame.track->format)) {
    verdict = check_tone(bytes, frame);
  } else if (const auto number = pattern::number_of(bytes); !number) {
    verdict = check_bars(bytes, frame);
  } else if (const auto offset = pattern::find_fault(bytes, frame.timestamp)) {
    verdict = Verdict{fmt::format("pattern frame {} is wrong at byte {}", *number, *offset)};
  } else {
    verdict = check_order(static_cast<std::int64_t>(*number), 1, frame);
  }
  // A wrong frame says nothing sure about where the next one belongs.
  if (verdict && !verdict->fault.empty()) expected_.reset();
  return verdict;
}

SignalChecker::Verdict SignalChecker::check_tone(Segment bytes, const graph::Frame& frame) {
  const auto& format = std::get<AudioFormat>(frame.track->format);
  if (!tone::has_format(format) || bytes.empty() || !tone::matches(bytes, frame.timestamp)) {
    return {"its samples are not the tone of their time"};
  }
  const auto samples = static_cast<std::int64_t>(bytes.size() / format.sample_frame_bytes());
  return check_order(tone::sample_at(frame.timestamp), samples, frame);
}

Result<SignalChecker::Verdict> SignalChecker::check_bars(Segment bytes, const graph::Frame& frame) {
  const auto& format = std::get<VideoFormat>(frame.track->format);
  FRAMEWIRE_TRY(draw_bars(format, frame.timestamp));
  const Segment expected = reference_.bytes();
  if (bytes.size() == expected.size() &&
      std::memcmp(bytes.data(), expected.data(), bytes.size()) == 0) {
    return check_order(frame_at(format.rate, frame.timestamp), 1, frame);
  }
  const auto wrong = std::mismatch(bytes.begin(), bytes.end(), expected.begin(), expected.end());
  return Verdict{fmt::format("a picture is not the pattern, and differs from the bars at byte {}",
                             wrong.first - bytes.begin())};
}

Result<void> SignalChecker::draw_bars(const VideoFormat& format, Timestamp timestamp) {
  reference_ = {};
  if (!bars_ || format != bars_format_) {
    auto bars = Bars::create(format);
    auto pool = Pool::create({.buffer_bytes = format.frame_bytes(), .depth = 1});
    FRAMEWIRE_TRY(bars);
    FRAMEWIRE_TRY(pool);
    bars_ = std::move(*bars);
    pool_ = std::move(*pool);
    bars_format_ = format;
  }
  auto buffer = pool_->loan();
  FRAMEWIRE_TRY(buffer);
  FRAMEWIRE_TRY(bars_->paint(*buffer, timestamp));
  reference_ = Payload(std::move(*buffer));
  return {};
}

SignalChecker::Verdict SignalChecker::check_order(std::int64_t position, std::int64_t length,
                                                  const graph::Frame& frame) {
  // Unsigned, as a peer's numbers may be anything.
  const auto place = static_cast<std::uint64_t>(position);
  const auto step = static_cast<std::uint64_t>(length);
  const auto expected = std::exchange(expected_, static_cast<std::int64_t>(place + step));
  if (!expected) return {};
  if (position < *expected) return {"a frame is repeated or out of order"};
  const std::uint64_t skipped = (place - static_cast<std::uint64_t>(*expected) + step / 2) / step;
  // Payloads of sound differ in length, so only a gap that nobody reported can be counted exactly.
  if (frame.lost_before != 0 && length > 1) return {};
  return {.missing = skipped - std::min(skipped, frame.lost_before)};
}

}  // namespace framewire::detail
