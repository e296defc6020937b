#include "source/inbox.hpp"

#include <algorithm>

#include "framewire/frame_time.hpp"

namespace framewire::gst {

bool Inbox::accepts(const StreamInfo& offered) const {
  const bool digestible = (appetite.video && std::holds_alternative<VideoFormat>(offered.format)) ||
                          (appetite.audio && std::holds_alternative<AudioFormat>(offered.format));
  if (ended || !digestible) return false;
  if (!settings.stream_name.empty() && settings.stream_name != offered.name) return false;
  if (!stream) return true;
  // It keeps to one kind, and does not wander among the streams of one sender.
  return stream->format.index() == offered.format.index() &&
         (stream->sender != offered.sender || stream->name == offered.name);
}

bool Inbox::is_free_for(const StreamInfo& offered) const { return vacant && accepts(offered); }

int Inbox::claim_on(const StreamInfo& offered) const {
  if (!settings.stream_name.empty()) return 3;
  if (stream && stream->name == offered.name) return 2;
  return appetite.video && appetite.audio ? 0 : 1;
}

bool Inbox::plays(const StreamInfo& offered) const {
  return !ended && stream && stream->id == offered.id;
}

// Frames wait here for the pipeline's latency, which a sound card makes about 200 ms, and small
// payloads should be able to fill a `queue` element.
std::uint32_t Inbox::depth_for(const Format& format) const {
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

std::uint32_t Inbox::lent() const { return static_cast<std::uint32_t>(token.use_count() - 1); }

bool Inbox::is_nearly_full() const {
  return !letters.empty() && letters.size() + lent() + kReservedSlots >= depth;
}

}  // namespace framewire::gst
