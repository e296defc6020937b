add_executable(cdi_api_loopback loopback.c)
framewire_warnings(cdi_api_loopback -Wpedantic)
set_target_properties(cdi_api_loopback PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_link_libraries(cdi_api_loopback PRIVATE cdisdk)

framewire_test(cdi_api_test
  SOURCES connection_test.cpp helpers_test.cpp media_test.cpp other_senders_test.cpp
          programs_test.cpp restarts_test.cpp
  LIBRARIES cdisdk framewire)
add_dependencies(cdi_api_test cdi_api_loopback)
target_compile_definitions(cdi_api_test PRIVATE
  FRAMEWIRE_CDI_LOOPBACK="$<TARGET_FILE:cdi_api_loopback>"
  FRAMEWIRE_CDI_HEADERS="${PROJECT_SOURCE_DIR}/sdk/cdi/include"
  FRAMEWIRE_CDI_LIBRARY="$<TARGET_FILE:cdisdk>"
  FRAMEWIRE_CDI_VECTORS="${PROJECT_SOURCE_DIR}/tests/cdi/vectors"
  FRAMEWIRE_C_COMPILER="${CMAKE_C_COMPILER}"
  FRAMEWIRE_SANITIZE="${FRAMEWIRE_SANITIZE}")

if(TARGET framewire-command)
  target_sources(cdi_api_test PRIVATE command_test.cpp)
  add_dependencies(cdi_api_test framewire-command)
  target_compile_definitions(cdi_api_test PRIVATE
                             FRAMEWIRE_COMMAND="$<TARGET_FILE:framewire-command>")
endif()
