pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libswscale
                  libswresample)

framewire_library(framewire-graph graph
  src/convert/audio_converter.cpp
  src/convert/pixel_choice.cpp
  src/convert/scaler.cpp
  src/convert/video_converter.cpp
  src/files/container_writer.cpp
  src/files/decoder.cpp
  src/files/encoder.cpp
  src/files/encoding.cpp
  src/files/input.cpp
  src/files/muxer.cpp
  src/files/output_file.cpp
  src/files/png_writer.cpp
  src/files/raw_writer.cpp
  src/files/reader.cpp
  src/files/recorded_stream.cpp
  src/files/riff_writer.cpp
  src/nodes/ancillary.cpp
  src/nodes/bars.cpp
  src/nodes/discard.cpp
  src/nodes/file.cpp
  src/nodes/generator.cpp
  src/nodes/pattern.cpp
  src/nodes/receive.cpp
  src/nodes/receive_tally.cpp
  src/nodes/receiver_watch.cpp
  src/nodes/record.cpp
  src/nodes/send.cpp
  src/nodes/send_tally.cpp
  src/nodes/verify.cpp
  src/nodes/wire_format.cpp
  src/runtime/control.cpp
  src/runtime/graph.cpp
  src/runtime/host.cpp
  src/runtime/node_state.cpp
  src/runtime/status.cpp
  src/signals/bars.cpp
  src/signals/checker.cpp
  src/signals/frame_pool.cpp
  src/signals/pattern.cpp
  src/signals/tone.cpp
  ../src/base/text.cpp)
# sdk/src is here for the small helpers of base/; the linker allows nothing else of it.
target_include_directories(framewire-graph PRIVATE src ../src)
target_link_libraries(framewire-graph PUBLIC framewire
                      PRIVATE framewire-av PkgConfig::FFMPEG fmt::fmt Threads::Threads)
