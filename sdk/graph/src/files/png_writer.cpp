#include "files/encoder.hpp"
#include "files/writer.hpp"

namespace framewire::detail {

namespace {

/// Keeps the latest frame, and writes it at the end.
class PngWriter final : public Writer {
 public:
  explicit PngWriter(OutputFile& file) : file_(file) {}

  Result<void> write(const graph::Frame& frame) override {
    last_ = frame.share();
    return {};
  }

  Result<void> finish() override {
    if (!last_.track) return {};
    const auto encoding =
        encoding_with(AV_CODEC_ID_PNG, std::get<VideoFormat>(last_.track->format));
    FRAMEWIRE_TRY(encoding);
    auto encoder = Encoder::create(*encoding);
    FRAMEWIRE_TRY(encoder);
    const auto encoded = encoder->encode(last_);
    FRAMEWIRE_TRY(encoded);
    const AVPacket& packet = *encoded->packet;
    return file_.write(
        std::as_bytes(std::span(packet.data, static_cast<std::size_t>(packet.size))));
  }

 private:
  OutputFile& file_;
  graph::Frame last_;
};

}  // namespace

std::unique_ptr<Writer> make_png_writer(OutputFile& file, graph::Context& /*context*/) {
  return std::make_unique<PngWriter>(file);
}

}  // namespace framewire::detail
