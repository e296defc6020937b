# Small helpers without state, of which each library and program links a private copy: the headers
# of base/, text and the URL parser. The linker keeps all but the core from the rest of sdk/src.
add_library(framewire_helpers STATIC base/text.cpp net/url.cpp)
framewire_strict(framewire_helpers)
target_include_directories(framewire_helpers PUBLIC . ../include)
target_link_libraries(framewire_helpers PUBLIC fmt::fmt)

target_sources(framewire_internal PRIVATE
  adapter/path_handle.cpp
  adapter/registrations.cpp
  base/errors.cpp
  base/histogram.cpp
  base/locked_memory.cpp
  base/random.cpp
  base/shared_library.cpp
  connection/leaving_ports.cpp
  connection/names.cpp
  connection/peer_tracker.cpp
  connection/statistics.cpp
  engine/diagnostics.cpp
  engine/engine_core.cpp
  io/assist.cpp
  io/background.cpp
  io/loop.cpp
  memory/block_pool.cpp
  memory/payload.cpp
  memory/pool.cpp
  memory/region.cpp
  native/control_channel.cpp
  native/greeter.cpp
  native/lane_socket_supply.cpp
  native/native_kind.cpp
  native/native_port.cpp
  native/negotiation.cpp
  native/receive_binding.cpp
  native/receive_flow.cpp
  native/receive_lane.cpp
  native/send_binding.cpp
  native/send_flow.cpp
  native/send_lane.cpp
  native/session.cpp
  native/transmission.cpp
  net/lookup.cpp
  net/socket_address.cpp
  net/socket_channel.cpp
  net/sockets.cpp
  net/system_network.cpp
  receiver/admission.cpp
  receiver/delay_line.cpp
  receiver/inbound_stream.cpp
  receiver/receiver.cpp
  receiver/reception.cpp
  receiver/remote_sender.cpp
  receiver/succession.cpp
  sender/dispatcher.cpp
  sender/fan_out.cpp
  sender/outbound_stream.cpp
  sender/outlet.cpp
  sender/route.cpp
  sender/sender.cpp
  sender/sender_desk.cpp
  sender/stream.cpp
  sender/stream_head.cpp
  sender/stream_table.cpp
)
add_subdirectory(media)
add_subdirectory(cdi_profile)
add_subdirectory(security)
