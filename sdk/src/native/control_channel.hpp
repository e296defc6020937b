#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "net/network.hpp"
#include "probe/messages.hpp"

namespace framewire::detail {

/// Control messages over a channel, in buffers that stop growing once they fit the traffic.
class ControlChannel {
 public:
  ControlChannel(std::unique_ptr<Channel> channel, Worker& worker, std::size_t max_message_bytes);

  /// Queues a message for flush().
  void send(const probe::Message& message);
  /// Writes what the channel takes. A broken channel shows in receive(), after what it still holds.
  void flush();
  [[nodiscard]] std::size_t unsent_bytes() const noexcept { return output_.size(); }

  /// Reads once. The messages that were complete before an error are still to be had.
  Result<void> receive();
  Result<std::optional<probe::Message>> next();
  void discard_input() noexcept { consumed_ = filled_; }

 private:
  std::unique_ptr<Channel> channel_;
  Worker& worker_;
  std::size_t max_message_bytes_;
  std::vector<std::byte> output_;
  std::vector<std::byte> input_;
  std::size_t consumed_ = 0;
  std::size_t filled_ = 0;
};

}  // namespace framewire::detail
