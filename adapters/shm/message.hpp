#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "adapter/data_path.hpp"
#include "base/descriptor.hpp"

// What travels from the sender to the receiver, on one SOCK_SEQPACKET socket. Both lanes share it,
// which keeps memory ahead of the packets that refer to it. The receiver always has room for what
// it is sent, so the express lane waits for one socket buffer at most.
namespace framewire::detail::shm {

/// Starts every message.
struct Header {
  enum class Kind : std::uint8_t {
    hello,           ///< Comes first. `key` is the token of the receiver's address.
    bulk_packet,     ///< The packet follows.
    express_packet,  ///< Likewise.
    share,           ///< The memfd that comes with it is known as `key` from now on.
    forget,          ///< No later packet refers to `key`.
  };

  Kind kind{};
  std::uint64_t key = 0;
};

struct Received {
  Header header;
  std::size_t body_bytes = 0;
  Descriptor file;
};

/// Returns false if the socket has no room. `body` has up to Capabilities::max_packet_sources.
Result<bool> send_message(int socket, Header header, std::span<const Source> body = {},
                          int file = -1);

/// Nothing if no message is waiting.
Result<std::optional<Received>> receive_message(int socket, std::span<std::byte> body);

}  // namespace framewire::detail::shm
