#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "framewire/connection.hpp"
#include "framewire/format.hpp"

namespace framewire {

/// Names a stream within its sender or receiver. Never reused.
enum class StreamId : std::uint64_t {};

/// The application's own facts about a stream, such as its language. Up to 8 KiB in all.
using Attributes = std::map<std::string, std::string, std::less<>>;

/// A stream as its receiver knows it.
struct StreamInfo {
  StreamId id{};
  PeerId sender{};
  std::string sender_name{};
  std::string name{};
  Format format{};
  Attributes attributes{};
};

}  // namespace framewire
