#pragma once

#include "framewire/av.hpp"

// FFmpeg 6.1 moved a frame's field order into its flags.
namespace framewire::detail {

inline Scan scan_of(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  const bool interlaced = (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
  const bool top_first = (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
  const bool interlaced = frame.interlaced_frame != 0;
  const bool top_first = frame.top_field_first != 0;
#endif
  if (!interlaced) return Scan::progressive;
  return top_first ? Scan::top_field_first : Scan::bottom_field_first;
}

inline void set_scan(AVFrame& frame, Scan scan) {
  const bool top_first = scan == Scan::top_field_first;
  const bool interlaced = top_first || scan == Scan::bottom_field_first;
#ifdef AV_FRAME_FLAG_INTERLACED
  if (interlaced) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (top_first) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
  frame.interlaced_frame = interlaced ? 1 : 0;
  frame.top_field_first = top_first ? 1 : 0;
#endif
}

}  // namespace framewire::detail
