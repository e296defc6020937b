if(NOT FRAMEWIRE_WITH_RDMA_CORE)
  return()
endif()

framewire_test(verbs_test
  SOURCES address_test.cpp selection_test.cpp setup_test.cpp
  LIBRARIES framewire_internal)

# These need a device, so ctest runs them all in one go, and boots the guest once.
add_executable(verbs_device_test
  conformance_test.cpp connecting_test.cpp data_path_test.cpp host_faults_test.cpp opcodes_test.cpp
  path_rig.cpp wire.cpp wire_faults_test.cpp)
framewire_warnings(verbs_device_test)
target_compile_options(verbs_device_test PRIVATE -O0)
target_include_directories(verbs_device_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(verbs_device_test PRIVATE framewire_conformance framewire_internal GTest::gtest_main)
framewire_guest_test(Verbs.OnADevice $<TARGET_FILE:verbs_device_test>)

if(TARGET framewire-command)
  set(clip ${CMAKE_CURRENT_BINARY_DIR}/clip)
  target_sources(verbs_device_test PRIVATE command_test.cpp)
  add_dependencies(verbs_device_test framewire-command)
  set_source_files_properties(command_test.cpp PROPERTIES COMPILE_DEFINITIONS
    "FRAMEWIRE_COMMAND=\"$<TARGET_FILE:framewire-command>\";FRAMEWIRE_CLIP=\"${clip}\"")
  # Lossless H.264 and the pictures that it holds, made outside the guest, where FFmpeg is quick.
  add_test(NAME Verbs.MakesAClip COMMAND ffmpeg -v error -y
           -f lavfi -i testsrc2=s=640x360:r=25:d=0.4,format=yuv422p10le
           -c:v libx264 -qp 0 -preset ultrafast ${clip}.mkv -f rawvideo ${clip}.raw)
  set_tests_properties(Verbs.MakesAClip PROPERTIES FIXTURES_SETUP verbs_clip)
  set_tests_properties(Verbs.OnADevice PROPERTIES FIXTURES_REQUIRED verbs_clip)
endif()
