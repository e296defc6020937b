add_executable(conformance_peer peer.cpp)
framewire_warnings(conformance_peer)
target_link_libraries(conformance_peer PRIVATE framewire framewire_test_payloads)

# The suite itself. A test program that links it brings the library, shared or internal.
add_library(framewire_conformance OBJECT
  conduct_test.cpp
  conformance.cpp
  delivery_test.cpp
  memory_test.cpp
  recovery_test.cpp
  streams_test.cpp
)
framewire_warnings(framewire_conformance)
target_compile_options(framewire_conformance PRIVATE -O0)
target_link_libraries(framewire_conformance PUBLIC framewire_test_payloads GTest::gtest)

# So that building a program that links the suite builds the peer too, without holding up compiling.
add_library(framewire_conformance_peer INTERFACE)
add_dependencies(framewire_conformance_peer conformance_peer)
target_link_libraries(framewire_conformance INTERFACE framewire_conformance_peer)

framewire_test(tcp_conformance SOURCES tcp_test.cpp LIBRARIES framewire_conformance framewire)

if(FRAMEWIRE_WITH_LIBFABRIC)
  # Debian's libfabric takes 0.2 s to load, so these tests share a process.
  add_executable(cdi_conformance cdi_test.cpp)
  framewire_warnings(cdi_conformance)
  target_compile_options(cdi_conformance PRIVATE -O0)
  target_link_libraries(cdi_conformance PRIVATE
    framewire_conformance framewire soft_efa GTest::gtest_main)
  add_test(NAME CdiConformance.Sockets COMMAND cdi_conformance --gtest_filter=*/Sockets)
  set_tests_properties(CdiConformance.Sockets PROPERTIES TIMEOUT 300)
endif()
