# A test that runs under soft-efa. It is skipped if that release of libfabric is not installed.
# Its program links soft_efa, which brings soft_efa/control.hpp and has the device built.
#   soft_efa_test(NAME [LIBFABRIC system|1.15|1.22|2.3|newest]
#                 [GENERATION send|read|write|unsolicited]
#                 [ENVIRONMENT NAME=VALUE...] COMMAND TARGET_OR_PROGRAM [ARG...])
function(soft_efa_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LIBFABRIC;GENERATION" "ENVIRONMENT;COMMAND")
  if(NOT TARGET soft_efa_device)
    return()
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  list(APPEND arg_ENVIRONMENT SOFT_EFA_LIBFABRIC=${arg_LIBFABRIC}
                              SOFT_EFA_GENERATION=${arg_GENERATION})
  add_test(NAME ${name} COMMAND ${FRAMEWIRE_SOFT_EFA} ${program} ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES LABELS efa TIMEOUT 300 SKIP_RETURN_CODE 77
                       ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

set(FRAMEWIRE_SOFT_EFA ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/soft-efa CACHE INTERNAL "")

add_library(soft_efa INTERFACE)
target_include_directories(soft_efa INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(soft_efa INTERFACE ${CMAKE_DL_LIBS})
target_compile_definitions(soft_efa INTERFACE FRAMEWIRE_SOFT_EFA="${FRAMEWIRE_SOFT_EFA}")

if(NOT FRAMEWIRE_WITH_LIBFABRIC OR NOT FRAMEWIRE_VERBS_INCLUDE_DIR)
  return()
endif()

add_library(soft_efa_device SHARED
  control.cpp
  device.cpp
  dma.cpp
  initiator.cpp
  settings.cpp
  target.cpp
  verbs_completions.cpp
  verbs_device.cpp
  verbs_memory.cpp
  verbs_posting.cpp
  verbs_queue_pairs.cpp
  wire.cpp
)
framewire_warnings(soft_efa_device -Wno-missing-field-initializers)
target_include_directories(soft_efa_device SYSTEM PRIVATE ${FRAMEWIRE_VERBS_INCLUDE_DIR})
target_link_libraries(soft_efa_device PRIVATE Threads::Threads)
# It is loaded into programs that have no sanitizer too, such as the shell and fi_pingpong.
target_compile_options(soft_efa_device PRIVATE -O2 -fno-sanitize=all)
target_link_options(soft_efa_device PRIVATE -fno-sanitize=all
                    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(soft_efa_device PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(soft_efa soft_efa_device)

# The few entries of sysfs that the provider reads, and by which a host is seen to have EFA.
set(sysfs ${CMAKE_CURRENT_BINARY_DIR}/sys)
set(pci ${sysfs}/devices/0000:00:06.0)
file(MAKE_DIRECTORY ${pci} ${sysfs}/bus/pci/drivers/efa ${sysfs}/class/infiniband/efa_0)
file(CREATE_LINK ../../bus/pci/drivers/efa ${pci}/driver SYMBOLIC)
file(CREATE_LINK ../../../devices/0000:00:06.0 ${sysfs}/class/infiniband/efa_0/device SYMBOLIC)
file(WRITE ${sysfs}/class/infiniband_verbs/abi_version "6\n")

configure_file(soft-efa.in ${FRAMEWIRE_SOFT_EFA} @ONLY)

add_executable(soft_efa_tests device_test.cpp dma.cpp pingpong_test.cpp settings.cpp)
framewire_warnings(soft_efa_tests -Wno-missing-field-initializers)
target_compile_options(soft_efa_tests PRIVATE -O0)
target_include_directories(soft_efa_tests PRIVATE ${PROJECT_SOURCE_DIR}/sdk/support)
target_link_libraries(soft_efa_tests PRIVATE soft_efa soft_efa_device GTest::gtest_main)
soft_efa_test(SoftEfa.Verbs GENERATION unsolicited COMMAND soft_efa_tests --gtest_filter=SoftEfa.*)

# conda-forge's 2.x has no fi_pingpong.
if(NOT FRAMEWIRE_SANITIZE)
  set(releases system 1.15 1.22)
  set(generations write send unsolicited)
  foreach(release generation IN ZIP_LISTS releases generations)
    soft_efa_test(SoftEfa.PingPong.${release} LIBFABRIC ${release} GENERATION ${generation}
                  COMMAND soft_efa_tests --gtest_filter=PingPong.*)
  endforeach()
endif()
