# A program that a suite in suites/ runs.
#   framewire_bench(NAME SOURCES ... LIBRARIES ...)
function(framewire_bench name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  framewire_warnings(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

framewire_bench(tcp_floor SOURCES tcp_floor.c)
if(FRAMEWIRE_WITH_FFMPEG)
  framewire_bench(packing_bench SOURCES packing_bench.cpp LIBRARIES framewire PkgConfig::media_ffmpeg)
endif()
