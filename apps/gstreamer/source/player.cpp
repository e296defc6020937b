#include "source/player.hpp"

#include <algorithm>
#include <utility>

#include "common/bus.hpp"
#include "framewire/frame_time.hpp"
#include "media/caps.hpp"

namespace framewire::gst {
namespace {

using namespace std::chrono_literals;

/// How often warnings and the timeout are looked at. Payloads and state changes never wait for it.
constexpr Duration kWatchInterval = 100ms;
constexpr Duration kReportMismatchAfter = 2s;
/// Time for the rest of a sender's streams to follow its first.
constexpr Duration kStandAsideAfter = 1s;

Appetite appetite_of(GstBaseSrc* source) {
  const Ref<GstCaps> wanted(gst_pad_peer_query_caps(GST_BASE_SRC_PAD(source), nullptr));
  // By kind alone: a stream that then does not fit is an error that says why.
  Appetite appetite{.video = false, .audio = false};
  for (guint index = 0; index < gst_caps_get_size(wanted.get()); ++index) {
    const GstStructure* structure = gst_caps_get_structure(wanted.get(), index);
    if (gst_structure_has_name(structure, "video/x-raw")) appetite.video = true;
    if (gst_structure_has_name(structure, "audio/x-raw")) appetite.audio = true;
  }
  return appetite.video || appetite.audio ? appetite : Appetite();
}

/// Only to tell pipelines apart.
const void* pipeline_of(GstElement* element) {
  GstObject* top = GST_OBJECT(element);
  Ref<GstObject> held;
  while (GstObject* parent = gst_object_get_parent(top)) {
    held.reset(parent);
    top = parent;
  }
  return top;
}

Duration running_time_at(GstElement* element, Instant moment) {
  const GstClockTime running_time = gst_element_get_current_running_time(element);
  if (!GST_CLOCK_TIME_IS_VALID(running_time)) return {};
  return Duration(running_time) - (now() - moment);
}

}  // namespace

Player::Player(GstBaseSrc* source, const Settings& settings, Share<Inlet> inlet)
    : source_(source),
      element_(GST_ELEMENT(source)),
      inlet_(std::move(inlet)),
      inbox_{settings, appetite_of(source)},
      timeline_(inlet_->anchors(), settings.latency, settings.resync),
      absence_(settings.timeout),
      gap_filler_(source) {
  inlet_->add(inbox_);
}

Player::~Player() { inlet_->remove(inbox_); }

std::optional<Duration> Player::capacity() const {
  const Duration capacity = capacity_;
  return capacity != Duration{} ? std::optional(capacity) : std::nullopt;
}

GstFlowReturn Player::create(GstBuffer** buffer) {
  absence_.end();
  for (;;) {
    auto taken = inlet_->take(inbox_, kWatchInterval);
    while (const auto text = inlet_->groundwork().warnings->take()) post_warning(element_, *text);
    if (auto* letter = std::get_if<Letter>(&taken)) return play(std::move(*letter), buffer);
    switch (std::get<Lull>(taken)) {
      case Lull::interrupted: return GST_FLOW_FLUSHING;
      case Lull::ended: return finish();
      case Lull::quiet: absence_.end(); break;
      case Lull::no_stream:
        if (const auto fine = wait_for_stream(); !fine) return post_error(element_, fine.error());
    }
  }
}

GstFlowReturn Player::play(Letter letter, GstBuffer** buffer) {
  const StreamInfo& stream = *letter.arrival.stream;
  if (std::exchange(stream_, stream.id) != stream.id) latest_.begin(stream.id);
  if (letter.gap) report(*letter.gap);
  const Duration arrived = running_time_at(element_, letter.landed);
  if (!maker_ || maker_->format() != stream.format) {
    if (const GstFlowReturn flow = change_format(letter); flow != GST_FLOW_OK) return flow;
  }
  const Duration duration = maker_->duration_of(letter.arrival.payload);
  const Placement placement = timeline_.place({.stream = stream.id,
                                               .origin = {stream.sender, pipeline_of(element_)},
                                               .timestamp = letter.arrival.timestamp,
                                               .duration = duration,
                                               .arrived = arrived,
                                               .after_gap = letter.gap.has_value(),
                                               .held_up = letter.held_up});
  auto made = make_buffer(letter);
  if (!made) return post_error(element_, made.error());
  *buffer = made->release();
  GST_BUFFER_PTS(*buffer) = static_cast<GstClockTime>(placement.running_time.count());
  if (duration != Duration{}) {
    GST_BUFFER_DURATION(*buffer) = static_cast<GstClockTime>(duration.count());
  }
  if (placement.discontinuous) GST_BUFFER_FLAG_SET(*buffer, GST_BUFFER_FLAG_DISCONT);
  return GST_FLOW_OK;
}

GstFlowReturn Player::change_format(const Letter& letter) {
  const StreamInfo& stream = *letter.arrival.stream;
  auto maker = BufferMaker::create(letter.arrival.stream);
  if (!maker) return post_error(element_, maker.error());
  maker_ = *std::move(maker);
  if (!gst_base_src_negotiate(source_)) {
    const Ref<GstCaps> caps = maker_->caps();
    maker_.reset();
    if (GST_PAD_IS_FLUSHING(GST_BASE_SRC_PAD(source_))) return GST_FLOW_FLUSHING;
    const bool is_video = std::holds_alternative<VideoFormat>(stream.format);
    post_error(element_,
               detail::fail(Errc::unsupported,
                            "the stream \"{}\" is {}, which downstream does not take; put {} after "
                            "the source",
                            detail::printable(stream.name),
                            Ref<gchar>(gst_caps_to_string(caps.get())).get(),
                            is_video ? "videoconvert" : "audioconvert"));
    return GST_FLOW_NOT_NEGOTIATED;
  }
  const auto* video = std::get_if<VideoFormat>(&stream.format);
  const Duration capacity = video != nullptr ? frame_offset(video->rate, letter.depth) : Duration{};
  if (capacity_.exchange(capacity) != capacity) {
    gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
  }
  return GST_FLOW_OK;
}

// An encoder may keep more frames than the stream has slots, and give none back until it gets more.
Result<Ref<GstBuffer>> Player::make_buffer(Letter& letter) {
  Payload& payload = letter.arrival.payload;
  if (maker_->can_wrap(takes_video_meta_) && inbox_.lent() + kReservedSlots < letter.depth) {
    return maker_->wrap(std::move(payload), inbox_.token);
  }
  latest_.count_copy(payload.size_bytes());
  return maker_->copy(payload);
}

bool Player::negotiate() {
  takes_video_meta_ = false;
  if (!maker_) return true;
  const Ref<GstCaps> caps = maker_->caps();
  return gst_pad_peer_query_accept_caps(GST_BASE_SRC_PAD(source_), caps.get()) &&
         gst_base_src_set_caps(source_, caps.get());
}

void Player::note_allocation(GstQuery* query) {
  takes_video_meta_ = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  // Payloads bring their own memory.
  while (gst_query_get_n_allocation_pools(query) != 0)
    gst_query_remove_nth_allocation_pool(query, 0);
}

// One a second at most: a pipeline that is too slow has gaps all the time.
void Player::report(const Gap& gap) {
  if (now() < next_gap_report_) return;
  next_gap_report_ = now() + 1s;
  post_warning(element_,
               fmt::format("the stream \"{}\" lost {} payloads: {}",
                           detail::printable(gap.stream->name), gap.count, to_string(gap.reason)));
}

Result<void> Player::wait_for_stream() {
  if (!stream_ && inlet_->has_dealt()) stand_aside();
  const bool overdue = absence_.note() > kReportMismatchAfter;
  if (overdue && !stream_ && !mismatch_reported_ && !inlet_->declined().empty()) {
    mismatch_reported_ = true;
    post_warning(element_, "still without " + describe_wish());
  }
  return absence_.check(describe_wish());
}

// The gap stays behind the present, where a stream that comes after all will begin.
void Player::stand_aside() {
  if (!left_out_since_) left_out_since_ = now();
  if (now() - *left_out_since_ < kStandAsideAfter) return;
  if (!std::exchange(mismatch_reported_, true)) {
    post_warning(element_, "still without " + describe_wish());
  }
  gap_filler_.fill_until(running_time_at(element_, now() - inbox_.settings.latency));
}

// One silent source among others only means that a clip has no sound, say.
GstFlowReturn Player::finish() {
  if (stream_) return GST_FLOW_EOS;
  const std::string text = "the sender finished without " + describe_wish();
  if (!inlet_->has_dealt()) return post_error(element_, {Errc::disconnected, text});
  post_warning(element_, text);
  gap_filler_.fill_until({});
  return GST_FLOW_EOS;
}

std::string Player::describe_wish() const {
  std::string text = "a stream";
  if (!inbox_.appetite.audio) text = "a video stream";
  if (!inbox_.appetite.video) text = "an audio stream";
  const std::string& name = inbox_.settings.stream_name;
  if (!name.empty()) text += fmt::format(" named \"{}\"", detail::printable(name));
  const std::string declined = inlet_->declined();
  return declined.empty() ? text : text + "; on offer: " + declined;
}

}  // namespace framewire::gst
