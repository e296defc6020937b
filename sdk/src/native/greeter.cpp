#include "native/greeter.hpp"

#include "base/errors.hpp"

namespace framewire::detail {

Result<void> write_preamble(Channel& channel, const probe::Preamble& preamble) {
  const probe::PreambleBytes bytes = probe::encode(preamble);
  const auto written = channel.write(bytes);
  FRAMEWIRE_TRY(written);
  if (*written == bytes.size()) return {};
  return Error::fixed(Errc::io, "a new socket has no room to write");
}

Greeter::Greeter(std::unique_ptr<Channel> channel, bool dialled, Worker& worker)
    : channel_(std::move(channel)), dialled_(dialled) {
  channel_->attach(worker);
}

Result<void> Greeter::send_preamble() {
  if (std::exchange(sent_, true)) return {};
  return write_preamble(*channel_, {});
}

Result<bool> Greeter::poll() {
  if (dialled_) FRAMEWIRE_TRY(send_preamble());
  // Not a byte more, since a lane's socket is passed on with all that follows.
  const auto count = channel_->read(std::span(received_).subspan(received_bytes_));
  FRAMEWIRE_TRY(count);
  received_bytes_ += *count;
  if (received_bytes_ < received_.size()) return false;

  preamble_ = probe::decode_preamble(received_);
  if (!preamble_ || (dialled_ && preamble_->use != probe::Preamble::Use::control)) {
    return Error::fixed(Errc::refused, "the peer does not speak Framewire's protocol");
  }
  if (preamble_->use == probe::Preamble::Use::control) FRAMEWIRE_TRY(send_preamble());
  return true;
}

}  // namespace framewire::detail
