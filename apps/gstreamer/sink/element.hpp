#pragma once

#include <gst/gst.h>

namespace framewire::gst {

/// The type of `framewiresink`.
GType sink_type();

}  // namespace framewire::gst
