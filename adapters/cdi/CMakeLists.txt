target_sources(framewire_internal PRIVATE
  arriving_stream.cpp
  cdi_kind.cpp
  collector.cpp
  fabric_caller.cpp
  receive_port.cpp
  send_port.cpp
  settings.cpp
  stream_mapping.cpp
  stream_roster.cpp
  transmitter.cpp
  udp_caller.cpp
  udp_socket.cpp
  udp_writer.cpp
)
if(FRAMEWIRE_WITH_LIBFABRIC)
  target_sources(framewire_internal PRIVATE
    fabric_port.cpp
    fabric_provider.cpp
    fabric_reader.cpp
    fabric_writer.cpp
    provider_socket.cpp
  )
else()
  target_sources(framewire_internal PRIVATE no_fabric_provider.cpp)
endif()
