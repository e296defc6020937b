if(NOT FRAMEWIRE_WITH_LIBFABRIC)
  return()
endif()

add_subdirectory(checker)

# These need a process each, in which no libfabric has been loaded yet.
framewire_test(fabric_library_test SOURCES handles_test.cpp LIBRARIES framewire_internal)

# Debian's libfabric takes 0.2 s to load, so the other tests run in groups that share a process.
# Release 2 has groups of its own, since it cannot be loaded after an older one's rdma-core.
#   fabric_program(NAME SOURCES ... LIBRARIES ...)
function(fabric_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  framewire_warnings(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} efa_checker GTest::gtest_main)
  add_dependencies(${name} efa_checker_module)
endfunction()

function(fabric_group name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES LABELS fabric TIMEOUT 300
                       SKIP_REGULAR_EXPRESSION "FRAMEWIRE_[A-Z0-9_]+ is not set")
endfunction()

fabric_program(fabric_test
  SOURCES checker_test.cpp conformance_test.cpp efa_path_test.cpp efa_recovery_test.cpp
          path_test.cpp paths.cpp
  LIBRARIES framewire_conformance framewire_internal)
fabric_group(Fabric.Checker fabric_test "*EfaChecker*")
fabric_group(Fabric.Paths fabric_test "-*EfaChecker*:*Conformance*:*Release2*:*Verbs*")
fabric_group(Fabric.PathsOnRelease2 fabric_test "*FabricPath*Release2*")
foreach(provider Net Shm Sockets CheckerEfa CheckerDirect CheckerPackets Release2Tcp Release2Shm
                 DeviceEfa DeviceDirect)
  fabric_group(FabricConformance.${provider} fabric_test "*Conformance*/${provider}")
endforeach()

# The verbs provider sizes a completion queue for this many peers, and Soft-RoCE has none for 1024.
# The tests that move data, which the filter *Verbs* runs, stall or crash on it now and then.
framewire_guest_test(Fabric.OnVerbs
  env FI_UNIVERSE_SIZE=16 $<TARGET_FILE:fabric_test> --gtest_filter=FabricOnVerbs.*)
