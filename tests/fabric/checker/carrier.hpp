#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "adapters/fabric/endpoint.hpp"

namespace framewire::test::checker {

/// Laid out as an FI_ADDR_EFA. Its queue pair is a TCP port on loopback.
struct EfaAddress {
  std::array<std::uint8_t, 16> gid{};
  std::uint16_t queue_pair = 0;
  std::uint16_t padding = 0;
  std::uint32_t queue_key = 0;
  std::uint64_t check = 0;  ///< So that a damaged address never leads to another program's port.

  static EfaAddress make(std::uint16_t queue_pair, std::uint32_t queue_key);
  friend bool operator==(const EfaAddress&, const EfaAddress&) = default;
};

/// What travels between two checkers: a part of an operation, or the answer to one.
struct Fragment {
  enum class Kind : std::uint8_t { send, write, answer };

  EfaAddress from{};
  EfaAddress to{};
  Kind kind = Kind::send;
  bool has_immediate = false;
  std::uint32_t immediate = 0;
  std::uint64_t number = 0;
  std::uint64_t total_bytes = 0;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t key = 0;
  int error = 0;  ///< In an answer: the device's code.
};

/// Moves fragments to and from one peer, over an endpoint of the real libfabric.
class Carrier {
 public:
  static constexpr std::size_t kFragmentBytes = 64 << 10;
  using Listener = std::function<void(const Fragment&, std::span<const std::byte>)>;

  Carrier();

  [[nodiscard]] const EfaAddress& address() const { return address_; }
  /// Whether the peer's endpoint has gone.
  [[nodiscard]] bool broken() const { return broken_; }

  /// False if there is no room. The first fragment's `to` fixes the peer.
  bool send(Fragment fragment, std::span<const std::byte> bytes = {});
  void poll(const Listener& listener);

 private:
  struct Buffer {
    fi_context2 context;
    Fragment fragment;
    std::array<std::byte, kFragmentBytes> bytes;
  };

  void offer(Buffer& buffer);

  std::unique_ptr<detail::fabric::Domain> domain_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
  std::vector<Buffer*> idle_;
  std::unique_ptr<detail::fabric::Endpoint> endpoint_;
  EfaAddress address_;
  bool has_peer_ = false;
  bool broken_ = false;
};

}  // namespace framewire::test::checker
