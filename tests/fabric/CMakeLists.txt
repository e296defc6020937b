if(NOT FRAMEWIRE_WITH_LIBFABRIC)
  return()
endif()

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
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} soft_efa GTest::gtest_main)
endfunction()

function(fabric_group name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES LABELS fabric TIMEOUT 300
                       SKIP_REGULAR_EXPRESSION "FRAMEWIRE_[A-Z0-9_]+ is not set")
endfunction()

fabric_program(fabric_test
  SOURCES conformance_test.cpp efa_path_test.cpp efa_provider_test.cpp efa_recovery_test.cpp
          path_test.cpp paths.cpp
  LIBRARIES framewire_conformance framewire_internal)
fabric_group(Fabric.Paths fabric_test "-*Conformance*:*Release2*:*Verbs*")
fabric_group(Fabric.PathsOnRelease2 fabric_test "*FabricPath*Release2*")
foreach(provider Net Shm Sockets Release2Tcp Release2Shm DeviceEfa DeviceDirect)
  fabric_group(FabricConformance.${provider} fabric_test "*Conformance*/${provider}")
endforeach()

# Each release and each generation of the software device, once. ./dev efa runs every combination.
set(releases 1.22 newest)
set(generations read write)
if(NOT FRAMEWIRE_SANITIZE)
  list(APPEND releases 1.15 2.3)
  list(APPEND generations send unsolicited)
endif()
foreach(release generation IN ZIP_LISTS releases generations)
  soft_efa_test(Efa.Paths.${release} LIBFABRIC ${release} GENERATION ${generation}
                COMMAND fabric_test --gtest_filter=SoftEfa/*)
endforeach()
soft_efa_test(Efa.Writes LIBFABRIC newest COMMAND fabric_test --gtest_filter=*FabricPath*/Efa*)
soft_efa_test(Efa.RefusedRelease COMMAND fabric_test --gtest_filter=EfaDevice.IsRefused*)
soft_efa_test(Efa.LinkDown LIBFABRIC newest ENVIRONMENT SOFT_EFA_LINK=0
              COMMAND fabric_test --gtest_filter=EfaDevice.WhoseLinkIsDown*)

if(TARGET soft_efa_device AND TARGET framewire-command)
  foreach(cell system/write/cdi 1.22/write/efa 2.3/send/efa-direct newest/unsolicited/efa-direct
               newest/write/efa 1.15/send/cdi)
    add_test(NAME Efa.Table/${cell}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/efa_table.py ${PROJECT_BINARY_DIR} "^${cell}$")
    set_tests_properties(Efa.Table/${cell} PROPERTIES LABELS efa TIMEOUT 600 SKIP_RETURN_CODE 77)
  endforeach()
else()
  soft_efa_test(Efa.Conformance LIBFABRIC newest
                COMMAND fabric_test --gtest_filter=*Conformance*/DeviceEfa)
endif()

# The verbs provider sizes a completion queue for this many peers, and Soft-RoCE has none for 1024.
# The tests that move data, which the filter *Verbs* runs, stall or crash on it now and then.
framewire_guest_test(Fabric.OnVerbs
  env FI_UNIVERSE_SIZE=16 $<TARGET_FILE:fabric_test> --gtest_filter=FabricOnVerbs.*)
