#pragma once

#include <string>
#include <string_view>

#include "framewire/video_format.hpp"

namespace framewire::detail {

std::string video_text(const VideoFormat& format);

/// Reads the syntax alone; the caller validates.
Result<VideoFormat> read_video_text(std::string_view text);

}  // namespace framewire::detail
