#pragma once

#include <optional>

#include "net/network.hpp"

namespace framewire::detail {

/// A connected stream socket.
class SocketChannel final : public Channel {
 public:
  explicit SocketChannel(Descriptor socket)
      : socket_(std::move(socket)),
        local_(SocketAddress::local_of(socket_.get())),
        peer_(SocketAddress::peer_of(socket_.get())) {}

  void attach(Worker& worker) override {
    watch_.emplace(worker, socket_.get());
    worker_ = &worker;
  }
  Result<std::size_t> read(std::span<std::byte> buffer) override;
  Result<std::size_t> write(std::span<const std::byte> bytes) override;
  [[nodiscard]] SocketAddress local() const override { return local_; }
  [[nodiscard]] SocketAddress peer() const override { return peer_; }
  Descriptor release() override;

 private:
  Descriptor socket_;
  SocketAddress local_;
  SocketAddress peer_;
  Worker* worker_ = nullptr;
  std::optional<Watch> watch_;
};

}  // namespace framewire::detail
