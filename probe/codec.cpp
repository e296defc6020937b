#include "probe/codec.hpp"

#include "probe/bytes.hpp"

namespace framewire::probe {
namespace {

constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);

template <typename Kind>
void append_message(const Kind& message, std::vector<std::byte>& output) {
  Writer measure({});
  measure(Kind::kType, message);
  const std::size_t start = output.size();
  output.resize(start + kLengthBytes + measure.size());
  Writer write{std::span(output).subspan(start)};
  write(static_cast<std::uint32_t>(measure.size()), Kind::kType, message);
}

template <typename... Kinds>
void read_body(Reader& read, std::uint16_t type, std::variant<Kinds...>& message) {
  ((type == Kinds::kType ? read(message.template emplace<Kinds>()) : void()), ...);
}

}  // namespace

void encode(const Message& message, std::vector<std::byte>& output) {
  std::visit([&](const auto& kind) { append_message(kind, output); }, message);
}

std::variant<Incomplete, Malformed, Decoded> decode(std::span<const std::byte> input,
                                                    std::size_t max_message_bytes) {
  Reader frame(input);
  std::uint32_t length = 0;
  frame(length);
  if (!frame.ok()) return Incomplete{};
  if (length > max_message_bytes) {
    return Malformed{"a control message of " + std::to_string(length) +
                     " bytes is past the limit of " + std::to_string(max_message_bytes)};
  }
  if (frame.rest().size() < length) return Incomplete{};

  Reader read(frame.rest().first(length));
  std::uint16_t type = 0;
  read(type);
  Decoded decoded{.message = Unknown{}, .consumed_bytes = kLengthBytes + length};
  read_body(read, type, decoded.message);
  if (!read.ok()) {
    return Malformed{"a control message of type " + std::to_string(type) + " is cut short at " +
                     std::to_string(length) + " bytes"};
  }
  return decoded;
}

}  // namespace framewire::probe
