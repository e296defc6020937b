#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "framewire/stream.hpp"
#include "framewire/time.hpp"

namespace framewire::gst {

/// An element's properties, as they were when it started.
struct Settings {
  std::string url{};
  std::string redundant_url{};
  std::string key_file{};
  std::string source_name{};  ///< A sink names its source; a source element chooses one.
  std::string stream_name{};
  std::uint32_t depth = 0;
  Duration timeout{};  ///< 0 waits for ever.

  // The sink's.
  std::optional<SlowReceiver> slow_receiver{};  ///< Nothing chooses by whether upstream is live.

  // The source's.
  Duration latency = std::chrono::milliseconds(50);
  bool stay = false;
  bool resync = true;
};

}  // namespace framewire::gst
