#pragma once

#include <gst/gst.h>

#include <string_view>

#include "framewire/engine.hpp"
#include "framewire/result.hpp"

namespace framewire::gst {

/// Posts an error, and returns what a streaming thread then returns.
GstFlowReturn post_error(GstElement* element, const Error& error);

void post_warning(GstElement* element, std::string_view text);

/// Writes to GStreamer's log, in the category "framewire".
void write_log(LogLevel level, std::string_view text);

}  // namespace framewire::gst
