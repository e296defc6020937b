add_executable(framewire-cdi-test
  argument_file.cpp
  avm_config.cpp
  command_line.cpp
  content.cpp
  flags.cpp
  help.cpp
  log.cpp
  main.cpp
  pattern.cpp
  plan_check.cpp
  receive.cpp
  recording.cpp
  run.cpp
  stream_check.cpp
  tally.cpp
  transmit.cpp
  values.cpp
  ${PROJECT_SOURCE_DIR}/sdk/src/base/text.cpp)
framewire_strict(framewire-cdi-test)
# sdk/src is here for the small helpers of base/; the linker allows nothing else of it.
target_include_directories(framewire-cdi-test PRIVATE ${PROJECT_SOURCE_DIR}/sdk/src)
target_link_libraries(framewire-cdi-test PRIVATE framewire fmt::fmt Threads::Threads)
