#pragma once

#include <memory>
#include <string>

#include "ffmpeg.hpp"
#include "framewire/graph/node.hpp"

namespace framewire::detail {

/// An open demuxer. Its calls return early once the graph is stopping.
class MediaInput {
 public:
  /// `path` is a file, "-" for standard input, or a URL of FFmpeg's.
  static Result<MediaInput> open(const std::string& path, graph::Context& context);

  [[nodiscard]] AVFormatContext& format() const noexcept { return *format_; }
  /// For messages.
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  std::string name_;
  IoPtr standard_input_;
  std::unique_ptr<AVFormatContext, AvFree<avformat_close_input>> format_;
};

}  // namespace framewire::detail
