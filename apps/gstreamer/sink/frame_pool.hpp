#pragma once

#include <gst/gst.h>

#include "common/handles.hpp"
#include "framewire/payload.hpp"

namespace framewire::gst {

/// A pool for upstream to draw frames in, whose memory every adapter sends without a copy.
/// It grows with what upstream and the sender hold, so acquiring never waits for a receiver.
Ref<GstBufferPool> make_frame_pool(bool shareable);

/// The payload that `memory` is, if it came from such a pool.
const Payload* pooled_payload(GstMemory* memory);

}  // namespace framewire::gst
