#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "files/decoder.hpp"
#include "files/input.hpp"

namespace framewire::detail {

/// The video and audio of a file, decoded and in order of time, however the file interleaves them.
class MediaReader {
 public:
  /// Fails unless there is at least one frame. With `notices`, says what it leaves out.
  static Result<std::unique_ptr<MediaReader>> open(const std::string& path, graph::Context& context,
                                                   bool notices);

  [[nodiscard]] std::size_t track_count() const noexcept { return decoders_.size(); }
  [[nodiscard]] Decoder& decoder(std::size_t track) { return decoders_[track]; }
  [[nodiscard]] const MediaInput& input() const noexcept { return input_; }

  /// The track whose queue starts with the next frame; nothing at the end.
  Result<std::optional<std::size_t>> next();

 private:
  explicit MediaReader(MediaInput input) : input_(std::move(input)) {}
  /// Returns what it leaves out, and why.
  std::vector<std::string> open_decoders();
  [[nodiscard]] bool knows_next() const;
  Result<void> read_packet();

  MediaInput input_;
  std::deque<Decoder> decoders_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  bool ended_ = false;
  Result<void> ending_;  // A read error, which is held back until the good frames have gone.
};

}  // namespace framewire::detail
