#include "files/encoder.hpp"

namespace framewire::detail {

Result<Encoder> Encoder::create(const Encoding& encoding) {
  Encoder encoder;
  encoder.encoding_ = encoding;
  const bool stored_as_is = std::holds_alternative<AudioFormat>(encoding.format) ||
                            encoding.codec == AV_CODEC_ID_RAWVIDEO ||
                            encoding.codec == AV_CODEC_ID_V210;
  if (!stored_as_is) FRAMEWIRE_TRY(encoder.open_codec());
  return encoder;
}

Result<void> Encoder::open_codec() {
  const std::string action = fmt::format("cannot encode {}", avcodec_get_name(encoding_.codec));
  const AVCodec* codec = avcodec_find_encoder(encoding_.codec);
  codec_.reset(allocated(avcodec_alloc_context3(codec)));
  const std::unique_ptr<AVCodecParameters, AvFree<avcodec_parameters_free>> parameters(
      allocated(avcodec_parameters_alloc()));
  set_parameters(*parameters, encoding_);
  FRAMEWIRE_TRY(av_check(avcodec_parameters_to_context(codec_.get(), parameters.get()), action));
  codec_->time_base = {1, 25};  // Packets are timed by their muxer.
  codec_->thread_type = FF_THREAD_SLICE;
  codec_->thread_count = 0;
  if (encoding_.codec == AV_CODEC_ID_FFV1) {
    // Version 3 has slices, and so threads; but they cannot tile small or odd pictures.
    const auto tiles = [](int side) { return side >= 64 && side % 4 == 0; };
    codec_->level = tiles(codec_->width) && tiles(codec_->height) ? 3 : 1;
    codec_->gop_size = 1;
  }
  return av_check(avcodec_open2(codec_.get(), codec, nullptr), action);
}

Result<void> Encoder::describe(AVCodecParameters& parameters) const {
  if (codec_) return av_check(avcodec_parameters_from_context(&parameters, codec_.get()), "codec");
  set_parameters(parameters, encoding_);
  return {};
}

Result<void> Encoder::adapt_to(const graph::TrackRef& track) {
  const bool same = source_ && source_->format == track->format;
  source_ = track;
  if (same) return {};
  if (auto* audio = std::get_if<AudioFormat>(&encoding_.format)) {
    audio->max_samples =
        resampled_samples(std::get<AudioFormat>(track->format), audio->sample_rate);
  }
  auto converter = Converter::create(track->format, encoding_.format);
  FRAMEWIRE_TRY(converter);
  converter_ = std::move(*converter);
  if (!converter_) return {};
  // A codec may keep the two pictures before the one that it is given.
  auto pool = Pool::create({.buffer_bytes = max_payload_bytes(encoding_.format), .depth = 3});
  FRAMEWIRE_TRY(pool);
  pool_ = std::move(*pool);
  return {};
}

Result<Encoder::Encoded> Encoder::encode(const graph::Frame& frame) {
  av_packet_unref(packet_.get());
  converted_ = {};
  if (frame.track != source_) FRAMEWIRE_TRY(adapt_to(frame.track));
  Encoded encoded{packet_.get(), frame.timestamp};
  if (converter_) {
    auto buffer = pool_->loan();
    FRAMEWIRE_TRY(buffer);
    const auto timestamp = converter_->convert(frame.payload, frame.timestamp, *buffer);
    FRAMEWIRE_TRY(timestamp);
    encoded.timestamp = *timestamp;
    converted_ = Payload(std::move(*buffer));
  }
  const Payload& payload = converter_ ? converted_ : frame.payload;
  FRAMEWIRE_TRY(codec_ ? compress(payload) : point_at(payload));
  return encoded;
}

// The packet has no reference, so a muxer that must keep it makes a copy. Keeping the payload
// instead would hold a receiver's slots, and stall the very stream that the muxer waits for.
Result<void> Encoder::point_at(const Payload& payload) {
  if (payload.size_bytes() > INT_MAX) return fail(Errc::limit_exceeded, "a frame is over 2 GiB");
  Segment bytes = payload.bytes();
  if (bytes.empty()) {
    gathered_.resize(payload.size_bytes());
    payload.copy_to(gathered_);
    bytes = gathered_;
  }
  packet_->data = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data()));
  packet_->size = static_cast<int>(bytes.size());
  packet_->flags = AV_PKT_FLAG_KEY;
  return {};
}

Result<void> Encoder::compress(const Payload& payload) {
  const auto picture = av::to_frame(payload, encoding_.format);
  FRAMEWIRE_TRY(picture);
  (*picture)->pts = pictures_++;
  constexpr std::string_view kAction = "cannot encode a picture";
  FRAMEWIRE_TRY(av_check(avcodec_send_frame(codec_.get(), picture->get()), kAction));
  return av_check(avcodec_receive_packet(codec_.get(), packet_.get()), kAction);
}

}  // namespace framewire::detail
