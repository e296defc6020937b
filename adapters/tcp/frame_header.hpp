#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace framewire::detail::tcp {

/// Leads each operation's bytes on a lane's socket.
struct FrameHeader {
  std::uint32_t bytes = 0;
  std::uint32_t tag = 0;
  std::uint64_t key = 0;  ///< 0 for a packet; for a write, the memory that it lands in.
  std::uint64_t offset = 0;

  static void fields(auto& io, auto& m) { io(m.bytes, m.tag, m.key, m.offset); }
};

using FrameHeaderBytes = std::array<std::byte, 24>;

}  // namespace framewire::detail::tcp
