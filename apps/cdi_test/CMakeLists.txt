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
  values.cpp)
framewire_strict(framewire-cdi-test)
target_link_libraries(framewire-cdi-test PRIVATE framewire framewire_support Threads::Threads)

framewire_install_program(framewire-cdi-test MANUAL framewire-cdi-test.1)
