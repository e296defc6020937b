cmake_minimum_required(VERSION 3.25)
project(framewire VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Uncompressed video, audio and ancillary data between programs and hosts")

option(FRAMEWIRE_BUILD_APPS "Build the programs" ${PROJECT_IS_TOP_LEVEL})
option(FRAMEWIRE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(FRAMEWIRE_BUILD_FUZZERS "Build the libFuzzer programs, in place of the tests" OFF)
option(FRAMEWIRE_WITH_FFMPEG "Build the libraries that need FFmpeg" ON)
option(FRAMEWIRE_WERROR "Treat warnings as errors" OFF)
set(FRAMEWIRE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/conventions.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)

# probe/, sdk/src/ and adapters/ add their sources to this. Tests of internals link it directly;
# everything else links the shared library, which exports the public API alone.
add_library(framewire_internal STATIC)
framewire_strict(framewire_internal)
target_include_directories(framewire_internal PUBLIC . sdk/include sdk/src)
target_link_libraries(framewire_internal PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(probe)
add_subdirectory(sdk)
add_subdirectory(adapters)

if(FRAMEWIRE_BUILD_APPS)
  add_subdirectory(apps)
endif()
if(FRAMEWIRE_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
elseif(FRAMEWIRE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
