target_sources(framewire_internal PRIVATE
  control_packet.cpp
  data_packet.cpp
  extra_data.cpp
  packetizer.cpp
  reassembler.cpp
  receiver_handshake.cpp
  sender_handshake.cpp
)
