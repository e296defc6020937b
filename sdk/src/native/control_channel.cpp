#include "native/control_channel.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "probe/codec.hpp"

namespace framewire::detail {
namespace {

constexpr std::size_t kControlReadBytes = 16384;

}  // namespace

ControlChannel::ControlChannel(std::unique_ptr<Channel> channel, Worker& worker,
                               std::size_t max_message_bytes)
    : channel_(std::move(channel)), worker_(worker), max_message_bytes_(max_message_bytes) {
  output_.reserve(kControlReadBytes);
  input_.reserve(2 * kControlReadBytes);
}

void ControlChannel::send(const probe::Message& message) { probe::encode(message, output_); }

void ControlChannel::flush() {
  if (output_.empty()) return;
  const auto written = channel_->write(output_);
  output_.erase(output_.begin(),
                written ? output_.begin() + static_cast<std::ptrdiff_t>(*written) : output_.end());
}

Result<void> ControlChannel::receive() {
  const auto unread = std::span(input_).subspan(consumed_, filled_ - consumed_);
  if (consumed_ != 0) std::copy(unread.begin(), unread.end(), input_.begin());
  filled_ -= std::exchange(consumed_, 0);
  input_.resize(std::max(input_.size(), filled_ + kControlReadBytes));

  const auto count = channel_->read(std::span(input_).subspan(filled_, kControlReadBytes));
  FRAMEWIRE_TRY(count);
  filled_ += *count;
  if (*count == kControlReadBytes) worker_.wake();
  return {};
}

Result<std::optional<probe::Message>> ControlChannel::next() {
  auto outcome =
      probe::decode(std::span(input_).subspan(consumed_, filled_ - consumed_), max_message_bytes_);
  if (auto* malformed = std::get_if<probe::Malformed>(&outcome)) {
    return Error(Errc::malformed, std::move(malformed->reason));
  }
  auto* decoded = std::get_if<probe::Decoded>(&outcome);
  if (decoded == nullptr) return std::optional<probe::Message>();
  consumed_ += decoded->consumed_bytes;
  return std::optional(std::move(decoded->message));
}

}  // namespace framewire::detail
