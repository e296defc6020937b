framewire_library(framewire-av av EXPORTS framewire.map
  SOURCES src/formats.cpp src/to_frame.cpp src/to_payload.cpp)
target_link_libraries(framewire-av PUBLIC framewire PkgConfig::FRAMEWIRE_AVUTIL
                      PRIVATE framewire_support)
framewire_install_library(framewire-av GROUP ffmpeg REQUIRES framewire libavutil
                          DESCRIPTION "FFmpeg's frames as Framewire's payloads, without a copy")
