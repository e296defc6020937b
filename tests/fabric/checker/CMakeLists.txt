find_library(FRAMEWIRE_REAL_LIBFABRIC fabric HINTS /opt/amazon/efa/lib64 /opt/amazon/efa/lib REQUIRED)

add_library(efa_checker SHARED
  carrier.cpp
  checked_endpoint.cpp
  initiator.cpp
  ledger.cpp
  objects.cpp
  provider.cpp
  state.cpp
  target.cpp
)
framewire_warnings(efa_checker)
target_link_libraries(efa_checker PRIVATE framewire_internal)
target_include_directories(efa_checker PUBLIC ${PROJECT_SOURCE_DIR}/tests
                           $<TARGET_PROPERTY:framewire_internal,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(efa_checker
  PRIVATE FRAMEWIRE_REAL_LIBFABRIC="${FRAMEWIRE_REAL_LIBFABRIC}"
  INTERFACE FRAMEWIRE_CHECKER_PATH="${CMAKE_CURRENT_BINARY_DIR}/module/libfabric.so.1")

# Named as the real one is, so that LD_LIBRARY_PATH puts it under any program. It has a
# directory to itself, which is on no program's run path.
add_library(efa_checker_module MODULE exports.cpp)
framewire_warnings(efa_checker_module)
target_link_libraries(efa_checker_module PRIVATE efa_checker)
set_target_properties(efa_checker_module PROPERTIES OUTPUT_NAME fabric SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/module)
set_target_properties(efa_checker PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
