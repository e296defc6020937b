add_compile_definitions(FRAMEWIRE_CDI_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors")

framewire_test(cdi_protocol_test
  SOURCES control_packet_test.cpp data_packet_test.cpp handshake_test.cpp profile_test.cpp
          reassembler_test.cpp
  LIBRARIES framewire_internal)

if(FRAMEWIRE_WITH_LIBFABRIC)
  framewire_test(cdi_wire_test
    SOURCES aws_sdk_test.cpp efa_test.cpp fabric_link_test.cpp refusals_test.cpp
            streaming_test.cpp udp_socket_test.cpp unruly_peer_test.cpp
    LIBRARIES framewire_internal efa_checker)
  add_dependencies(cdi_wire_test efa_checker_module)
endif()
