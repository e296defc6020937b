#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "convert/converter.hpp"
#include "files/encoding.hpp"
#include "framewire/pool.hpp"

namespace framewire::detail {

/// Turns a stream's frames, of whatever format, into packets of one encoding. Every codec here
/// gives one packet for one frame, and the uncompressed ones are the converted bytes themselves.
class Encoder {
 public:
  static Result<Encoder> create(const Encoding& encoding);

  [[nodiscard]] const Format& format() const noexcept { return encoding_.format; }
  Result<void> describe(AVCodecParameters& parameters) const;

  struct Encoded {
    AVPacket* packet = nullptr;  ///< Valid with the frame, until the next call. May be empty.
    Timestamp timestamp{};
  };
  Result<Encoded> encode(const graph::Frame& frame);

 private:
  Encoder() = default;
  Result<void> open_codec();
  Result<void> adapt_to(const graph::TrackRef& track);
  Result<void> point_at(const Payload& payload);
  Result<void> compress(const Payload& payload);

  Encoding encoding_;
  CodecPtr codec_;
  std::int64_t pictures_ = 0;
  graph::TrackRef source_;
  std::unique_ptr<Converter> converter_;
  std::optional<Pool> pool_;
  Payload converted_;
  std::vector<std::byte> gathered_;
  PacketPtr packet_{allocated(av_packet_alloc())};
};

}  // namespace framewire::detail
