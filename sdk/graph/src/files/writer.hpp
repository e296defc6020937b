#pragma once

#include <memory>

#include "files/output_file.hpp"
#include "framewire/graph/node.hpp"

namespace framewire::detail {

/// Writes one kind of recording. It is given only the tracks that its kind holds.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual Result<void> on_track(graph::Input /*input*/, const graph::TrackRef& /*track*/,
                                graph::TrackChange /*change*/) {
    return {};
  }
  virtual Result<void> write(const graph::Frame& frame) = 0;
  virtual Result<void> finish() { return {}; }
  /// Adds what it was given but could not write. Called on any thread.
  virtual void describe(graph::NodeStatus& /*status*/) const {}
};

enum class Container : std::uint8_t { nut, matroska, mov, y4m, wav };

std::unique_ptr<Writer> make_container_writer(Container container, OutputFile& file,
                                              graph::Context& context);
std::unique_ptr<Writer> make_raw_writer(OutputFile& file, graph::Context& context);
std::unique_ptr<Writer> make_png_writer(OutputFile& file, graph::Context& context);
std::unique_ptr<Writer> make_riff_writer(OutputFile& file, graph::Context& context);

}  // namespace framewire::detail
