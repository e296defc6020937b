target_sources(framewire_internal PRIVATE)
add_subdirectory(cdi)
target_sources(framewire_internal PRIVATE
  codec.cpp
  handshake.cpp
  heartbeat.cpp
  packet.cpp
  preamble.cpp
)

