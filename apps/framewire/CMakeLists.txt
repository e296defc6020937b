find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(framewire-command
  check.cpp
  console.cpp
  doctor.cpp
  keygen.cpp
  main.cpp
  recv.cpp
  report.cpp
  run.cpp
  security.cpp
  send.cpp
  session.cpp
  signals.cpp
  summary.cpp
  ${PROJECT_SOURCE_DIR}/sdk/src/base/text.cpp)
set_target_properties(framewire-command PROPERTIES OUTPUT_NAME framewire)
framewire_strict(framewire-command)
# sdk/src is here for the small helpers of base/; the linker allows nothing else of it.
target_include_directories(framewire-command PRIVATE ${PROJECT_SOURCE_DIR}/sdk/src)
target_link_libraries(framewire-command PRIVATE framewire-graph PkgConfig::AVUTIL CLI11::CLI11
                      nlohmann_json::nlohmann_json fmt::fmt Threads::Threads)
# Arguments are parsed once, and optimising the parser would take half of the program's build.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
