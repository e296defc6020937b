add_compile_definitions(FRAMEWIRE_CDI_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors")

framewire_test(cdi_protocol_test
  SOURCES control_packet_test.cpp data_packet_test.cpp handshake_test.cpp profile_test.cpp
          reassembler_test.cpp
  LIBRARIES framewire_internal)

if(NOT FRAMEWIRE_WITH_LIBFABRIC)
  return()
endif()

framewire_test(cdi_wire_test
  SOURCES aws_sdk_test.cpp fabric_link_test.cpp refusals_test.cpp streaming_test.cpp
          udp_socket_test.cpp unruly_peer_test.cpp
  LIBRARIES framewire_internal soft_efa)

# Its tests run only on the software device, so ctest does not list them one by one.
add_executable(cdi_efa_test efa_test.cpp)
framewire_warnings(cdi_efa_test)
target_compile_options(cdi_efa_test PRIVATE -O0)
target_compile_definitions(cdi_efa_test PRIVATE FRAMEWIRE_PEER="$<TARGET_FILE:conformance_peer>")
target_link_libraries(cdi_efa_test PRIVATE
  framewire framewire_conformance_peer framewire_test_payloads soft_efa GTest::gtest_main)
if(FRAMEWIRE_BUILD_APPS)
  target_sources(cdi_efa_test PRIVATE aws_efa_test.cpp)
  target_compile_definitions(cdi_efa_test PRIVATE
    FRAMEWIRE_CDI_TEST="$<TARGET_FILE:framewire-cdi-test>")
  add_dependencies(cdi_efa_test framewire-cdi-test)
endif()

function(aws_test_on_efa name release program filter)
  soft_efa_test(${name}.${release} LIBFABRIC ${release} COMMAND ${program} --gtest_filter=${filter})
  if(TEST ${name}.${release})
    set_tests_properties(${name}.${release} PROPERTIES RUN_SERIAL ON
                         SKIP_REGULAR_EXPRESSION "CDI_TEST does not name")
  endif()
endfunction()

foreach(release 1.15 1.22 2.3 newest)
  soft_efa_test(CdiOnEfa.${release} LIBFABRIC ${release}
                COMMAND cdi_efa_test --gtest_filter=CdiOnEfa*)
  aws_test_on_efa(AwsSdkOnEfa ${release} cdi_wire_test AwsSdk*-*Udp:*OlderVersions)
  if(FRAMEWIRE_BUILD_APPS)
    aws_test_on_efa(AwsProgramOnEfa ${release} cdi_efa_test AwsProgramOnEfa*)
  endif()
endforeach()
