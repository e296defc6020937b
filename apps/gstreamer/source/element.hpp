#pragma once

#include <gst/gst.h>

namespace framewire::gst {

/// The type of `framewiresrc`.
GType source_type();

}  // namespace framewire::gst
