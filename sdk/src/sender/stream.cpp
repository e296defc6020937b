#include "framewire/stream.hpp"

#include "base/errors.hpp"
#include "sender/outbound_stream.hpp"

namespace framewire {

using detail::BlockAccess;

SlicedFrame::SlicedFrame(std::shared_ptr<detail::OutboundStream> stream, detail::BlockRef block,
                         std::uint64_t sequence, std::uint32_t height) noexcept
    : stream_(std::move(stream)), block_(std::move(block)), sequence_(sequence), height_(height) {}

SlicedFrame::SlicedFrame(SlicedFrame&& other) noexcept = default;

SlicedFrame& SlicedFrame::operator=(SlicedFrame&& other) noexcept {
  SlicedFrame taken(std::move(other));
  std::swap(stream_, taken.stream_);
  std::swap(block_, taken.block_);
  std::swap(sequence_, taken.sequence_);
  std::swap(height_, taken.height_);
  std::swap(released_, taken.released_);
  return *this;
}

SlicedFrame::~SlicedFrame() {
  // It fails only once the sender has closed, which has completed the frame.
  if (block_) static_cast<void>(stream_->note({sequence_, std::nullopt}));
}

std::span<std::byte> SlicedFrame::bytes() const noexcept {
  return block_ ? block_->memory.first(block_->size_bytes) : std::span<std::byte>{};
}

Result<void> SlicedFrame::release(std::uint32_t lines) {
  if (!block_) return Error::fixed(Errc::closed, "the frame is finished");
  if (lines < released_ || lines > height_) {
    return detail::fail(Errc::invalid_argument,
                        "cannot release {} lines of a frame of {}, with {} released already", lines,
                        height_, released_);
  }
  released_ = lines;
  if (lines == height_) block_.reset();
  return stream_->note({sequence_, lines});
}

Stream::Stream(std::shared_ptr<detail::OutboundStream> stream) noexcept
    : stream_(std::move(stream)) {}

Stream::Stream(Stream&& other) noexcept = default;

Stream& Stream::operator=(Stream&& other) noexcept {
  Stream taken(std::move(other));
  std::swap(stream_, taken.stream_);
  return *this;
}

Stream::~Stream() { close(); }

StreamId Stream::id() const noexcept { return stream_->traits().id; }

Format Stream::format() const { return stream_->revision()->format; }

QueueLevel Stream::queue_level() const { return stream_->level(); }

Result<Buffer> Stream::loan(Duration timeout) {
  for (;;) {
    auto block = stream_->pool()->loan(timeout);
    if (block) return BlockAccess::wrap<Buffer>(*std::move(block));
    // A change of size closes the old pool.
    if (block.error().code() != Errc::closed || stream_->is_closed()) return block.error();
  }
}

Result<std::uint64_t> Stream::send(Buffer&& buffer, const SendOptions& options) {
  return stream_->submit(BlockAccess::of(buffer), options, false);
}

Result<std::uint64_t> Stream::send(Payload&& payload, const SendOptions& options) {
  return stream_->pass_on(BlockAccess::of(payload), options);
}

Result<std::uint64_t> Stream::send_list(std::span<const Segment> segments, MemoryOwner& owner,
                                        const SendOptions& options) {
  return stream_->submit(segments, owner, options);
}

Result<void> Stream::skip(std::uint64_t count, DropReason reason) {
  return stream_->skip(count, reason);
}

Result<SlicedFrame> Stream::send_sliced(Buffer&& buffer, const SendOptions& options) {
  detail::BlockRef& block = BlockAccess::of(buffer);
  detail::BlockRef kept = block ? detail::share(block) : nullptr;
  const auto revision = stream_->revision();
  const auto sequence = stream_->submit(block, options, true);
  FRAMEWIRE_TRY(sequence);
  return SlicedFrame(stream_, std::move(kept), *sequence,
                     std::get<VideoFormat>(revision->format).height);
}

Result<void> Stream::set_format(const Format& format, std::optional<Attributes> attributes) {
  return stream_->set_format(format, std::move(attributes));
}

Result<void> Stream::flush(Duration timeout) { return stream_->flush(timeout); }

void Stream::close() noexcept {
  if (stream_) stream_->close();
}

}  // namespace framewire
