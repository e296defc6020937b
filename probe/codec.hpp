#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "probe/messages.hpp"

namespace framewire::probe {

/// Appends a message: the 32-bit length of what follows, a 16-bit type, and the fields.
void encode(const Message& message, std::vector<std::byte>& output);

/// More bytes are needed.
struct Incomplete {};

/// The bytes are no message, and the connection cannot go on.
struct Malformed {
  std::string reason;
};

struct Decoded {
  Message message;
  std::size_t consumed_bytes = 0;
};

/// Reads the message that starts `input`. One that is too long is refused from its length alone.
std::variant<Incomplete, Malformed, Decoded> decode(std::span<const std::byte> input,
                                                    std::size_t max_message_bytes);

}  // namespace framewire::probe
