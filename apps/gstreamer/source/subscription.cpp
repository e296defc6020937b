#include "source/subscription.hpp"

#include <algorithm>

#include "framewire/frame_time.hpp"

namespace framewire::gst {

bool Subscription::accepts(const StreamInfo& offered) const {
  const bool is_wanted = (kinds.video && std::holds_alternative<VideoFormat>(offered.format)) ||
                         (kinds.audio && std::holds_alternative<AudioFormat>(offered.format));
  if (ended || !is_wanted) return false;
  if (!settings.stream_name.empty() && settings.stream_name != offered.name) return false;
  if (!settings.source_name.empty() && settings.source_name != offered.sender_name) return false;
  if (!stream) return true;
  // It keeps to one kind, and does not wander among the streams of one sender.
  return stream->format.index() == offered.format.index() &&
         (stream->sender != offered.sender || stream->name == offered.name ||
          followed_name == offered.name);
}

bool Subscription::is_free_for(const StreamInfo& offered) const {
  if (!accepts(offered)) return false;
  if (vacant) return true;
  if (stream->source != offered.source) return false;
  // A successor comes before any source that stands by, and may offer its streams in a new order.
  return superseded || (offered.name == followed_name && stream->name != followed_name);
}

int Subscription::claim_on(const StreamInfo& offered) const {
  if (stream && stream->source == offered.source && followed_name == offered.name) return 6;
  if (stream && stream->id == offered.id) return 5;
  if (!settings.source_name.empty()) return 4;
  if (!settings.stream_name.empty()) return 3;
  if (stream && stream->name == offered.name) return 2;
  return kinds.video && kinds.audio ? 0 : 1;
}

bool Subscription::plays(const StreamInfo& offered) const {
  return !ended && stream && stream->id == offered.id && stream->source == offered.source;
}

void Subscription::take_up(const StreamInfo& offered) {
  if (!stream || stream->source != offered.source) followed_name = offered.name;
  stream = offered;
  vacant = superseded = false;
  depth = depth_for(offered.format);
  gap.reset();
}

// Frames wait here for the pipeline's latency, which a sound card makes about 200 ms, and small
// payloads should be able to fill a `queue` element.
std::uint32_t Subscription::depth_for(const Format& format) const {
  constexpr Duration kDownstreamLatency = std::chrono::milliseconds(300);
  constexpr std::uint64_t kQueueBytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 30;
  const std::uint64_t bytes = std::max<std::uint64_t>(max_payload_bytes(format), 1);
  std::uint64_t wanted = settings.depth;
  if (wanted == 0) {
    const auto* video = std::get_if<VideoFormat>(&format);
    const std::int64_t waiting =
        video != nullptr ? frame_at(video->rate, settings.latency + kDownstreamLatency) : 64;
    wanted = std::max(static_cast<std::uint64_t>(waiting) + kReservedSlots, kQueueBytes / bytes);
    wanted = std::clamp<std::uint64_t>(wanted, 8, 512);
  }
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(kMostBytes / bytes, 1, wanted));
}

std::uint32_t Subscription::lent() const {
  return static_cast<std::uint32_t>(token.use_count() - 1);
}

bool Subscription::is_nearly_full() const {
  return !queue.empty() && queue.size() + lent() + kReservedSlots >= depth;
}

}  // namespace framewire::gst
