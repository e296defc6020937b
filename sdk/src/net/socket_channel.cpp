#include "net/socket_channel.hpp"

#include <cerrno>

#include "base/errors.hpp"

namespace framewire::detail {

Result<std::size_t> SocketChannel::read(std::span<std::byte> buffer) {
  if (!watch_->readable) return 0;
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (count == 0) return Error::fixed(Errc::disconnected, "the peer closed without a goodbye");
  if (count < 0 && errno != EAGAIN) return system_error("the connection broke", errno);
  const auto received = static_cast<std::size_t>(count < 0 ? 0 : count);
  if (received < buffer.size()) {
    // The end of the stream raises no event of its own when it came with these bytes.
    watch_->readable = watch_->hung_up && count > 0;
    if (watch_->readable) worker_->wake();
  }
  return received;
}

Result<std::size_t> SocketChannel::write(std::span<const std::byte> bytes) {
  const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) return system_error("the connection broke", errno);
  const auto sent = static_cast<std::size_t>(count < 0 ? 0 : count);
  // Room to write is watched for only once it has run out: a local socket reports it at each read.
  if (sent < bytes.size()) watch_.emplace(*worker_, socket_.get(), Watch::Interest::read_write);
  return sent;
}

Descriptor SocketChannel::release() {
  watch_.reset();
  return std::move(socket_);
}

}  // namespace framewire::detail
