#pragma once

#include <string>

#include "files/encoder.hpp"
#include "files/muxer.hpp"
#include "framewire/timeline.hpp"

namespace framewire::detail {

/// One stream of a container: it encodes frames, and gives them times that the muxer accepts.
class RecordedStream {
 public:
  static Result<RecordedStream> add(Muxer& muxer, Container container, const graph::Track& track);

  [[nodiscard]] const Format& format() const noexcept { return encoder_.format(); }
  /// Where its last frame ends, on the file's timeline.
  [[nodiscard]] Instant end() const noexcept;
  /// The longest time without a frame that the container can hold for it.
  [[nodiscard]] Duration longest_gap() const noexcept;

  Result<void> write(const graph::Frame& frame, const ClockMapping& to_file);

 private:
  RecordedStream(Muxer& muxer, Container container, Encoder encoder)
      : muxer_(&muxer),
        stream_(&muxer.add_stream()),
        container_(container),
        encoder_(std::move(encoder)) {}

  [[nodiscard]] std::int64_t ticks_in(const AVPacket& packet) const;
  [[nodiscard]] std::int64_t place(std::int64_t stated) const;
  Result<void> fill_with_silence(std::int64_t until);
  Result<void> write_at(AVPacket& packet, std::int64_t time);

  Muxer* muxer_;
  AVStream* stream_;
  Container container_;
  Encoder encoder_;
  bool from_file_ = false;
  std::int64_t last_ = -1;  // In the stream's ticks, as is next_.
  std::int64_t next_ = 0;
};

}  // namespace framewire::detail
