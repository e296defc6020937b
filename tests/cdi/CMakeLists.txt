framewire_test(cdi_protocol_test
  SOURCES control_packet_test.cpp data_packet_test.cpp handshake_test.cpp profile_test.cpp
          reassembler_test.cpp
  LIBRARIES framewire_internal)
target_compile_definitions(cdi_protocol_test PRIVATE
  FRAMEWIRE_CDI_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors")
