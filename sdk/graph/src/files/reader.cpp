#include "files/reader.hpp"

namespace framewire::detail {

Result<std::unique_ptr<MediaReader>> MediaReader::open(const std::string& path,
                                                       graph::Context& context, bool notices) {
  auto input = MediaInput::open(path, context);
  FRAMEWIRE_TRY(input);
  std::unique_ptr<MediaReader> reader(new MediaReader(std::move(*input)));
  // Notices wait until the file is known to play, so that a bad file gets one line.
  const std::vector<std::string> left_out = reader->open_decoders();
  const auto first = reader->decoders_.empty() ? std::optional<std::size_t>() : reader->next();
  if (!first) return Error(Errc::malformed, std::string(first.error().message()));
  if (!*first) {
    return fail(Errc::malformed, "{} has no video or audio that can be decoded{}",
                reader->input_.name(), left_out.empty() ? "" : " (" + left_out.front() + ")");
  }
  for (const std::string& reason : left_out) {
    if (notices) context.report(LogLevel::info, "leaving out " + reason);
  }
  return reader;
}

std::vector<std::string> MediaReader::open_decoders() {
  std::vector<std::string> left_out;
  AVFormatContext& file = input_.format();
  for (AVStream* stream : std::span(file.streams, file.nb_streams)) {
    stream->discard = AVDISCARD_ALL;
    const AVMediaType type = stream->codecpar->codec_type;
    if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
      left_out.emplace_back("the cover picture");
    } else if (type != AVMEDIA_TYPE_VIDEO && type != AVMEDIA_TYPE_AUDIO) {
      left_out.push_back(fmt::format("stream {}: neither video nor audio", stream->index));
    } else if (auto decoder = Decoder::open(file, *stream)) {
      stream->discard = AVDISCARD_DEFAULT;
      decoders_.push_back(std::move(*decoder));
    } else {
      left_out.push_back(fmt::format("stream {}: {}", stream->index, decoder.error().message()));
    }
  }
  return left_out;
}

Result<std::optional<std::size_t>> MediaReader::next() {
  while (!ended_ && !knows_next()) FRAMEWIRE_TRY(read_packet());
  std::optional<std::size_t> earliest;
  for (std::size_t track = 0; track < decoders_.size(); ++track) {
    const auto& frames = decoders_[track].frames;
    if (frames.empty()) continue;
    if (!earliest || frames.front().time < decoders_[*earliest].frames.front().time) {
      earliest = track;
    }
  }
  if (!earliest) FRAMEWIRE_TRY(ending_);
  return earliest;
}

// A track may be sparse or end early, so the wait for its next frame has bounds.
bool MediaReader::knows_next() const {
  constexpr std::uint64_t kMostBytes = 192U << 20U;
  constexpr std::size_t kMostFrames = 128;
  bool every_track = true;
  std::uint64_t bytes = 0;
  for (const Decoder& decoder : decoders_) {
    const auto& frames = decoder.frames;
    every_track = every_track && !frames.empty();
    if (frames.empty()) continue;
    bytes += frames.size() * frames.back().payload.size_bytes();
    if (bytes >= kMostBytes || frames.size() >= kMostFrames) return true;
  }
  return every_track;
}

Result<void> MediaReader::read_packet() {
  av_packet_unref(packet_.get());
  const int got = av_read_frame(&input_.format(), packet_.get());
  if (got == AVERROR(EAGAIN)) return {};
  ended_ = got < 0;
  if (ended_ && got != AVERROR_EOF && got != AVERROR_EXIT) {
    ending_ = av_error(Errc::io, "cannot read " + input_.name(), got);
  }
  for (Decoder& decoder : decoders_) {
    if (ended_) {
      FRAMEWIRE_TRY(decoder.decode(nullptr));
    } else if (decoder.stream().index == packet_->stream_index) {
      FRAMEWIRE_TRY(decoder.decode(packet_.get()));
    }
  }
  return {};
}

}  // namespace framewire::detail
