#include "source/gap_filler.hpp"

#include <algorithm>

#include "common/handles.hpp"

namespace framewire::gst {
namespace {

/// Ordinary caps among those that downstream takes, or nothing if it takes none of ours.
Ref<GstCaps> placeholder_caps(GstPad* pad) {
  const Ref<GstCaps> ours(gst_pad_get_pad_template_caps(pad));
  Ref<GstCaps> caps(gst_pad_peer_query_caps(pad, ours.get()));
  if (gst_caps_is_empty(caps.get())) return nullptr;
  caps.reset(gst_caps_make_writable(gst_caps_truncate(caps.release())));
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  if (gst_structure_has_name(fields, "audio/x-raw")) {
    gst_structure_fixate_field_nearest_int(fields, "rate", 48000);
    gst_structure_fixate_field_nearest_int(fields, "channels", 2);
  } else {
    gst_structure_fixate_field_nearest_int(fields, "width", 320);
    gst_structure_fixate_field_nearest_int(fields, "height", 180);
    gst_structure_fixate_field_nearest_fraction(fields, "framerate", 25, 1);
  }
  return Ref<GstCaps>(gst_caps_fixate(caps.release()));
}

}  // namespace

void GapFiller::fill_until(Duration running_time) {
  const Duration end = std::max(running_time, Duration{});
  if (filled_until_ ? end <= *filled_until_ : !begin()) return;
  const Duration start = filled_until_.value_or(end);
  filled_until_ = end;
  gst_pad_push_event(GST_BASE_SRC_PAD(source_),
                     gst_event_new_gap(static_cast<GstClockTime>(start.count()),
                                       static_cast<GstClockTime>((end - start).count())));
}

// A sound card's sink fails on a gap that comes without caps, and the base class sends its segment
// only with a buffer.
bool GapFiller::begin() {
  GstPad* pad = GST_BASE_SRC_PAD(source_);
  const Ref<GstCaps> caps = placeholder_caps(pad);
  return caps && gst_base_src_set_caps(source_, caps.get()) &&
         gst_pad_push_event(pad, gst_event_new_segment(&source_->segment));
}

}  // namespace framewire::gst
