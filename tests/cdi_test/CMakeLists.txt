framewire_test(cdi_test_tests
  SOURCES aws_program_test.cpp command_line_test.cpp faulty_sender_test.cpp two_ends_test.cpp
  LIBRARIES framewire framewire_test_payloads)
target_include_directories(cdi_test_tests PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(cdi_test_tests framewire-cdi-test)
target_compile_definitions(cdi_test_tests PRIVATE
  FRAMEWIRE_CDI_TEST="$<TARGET_FILE:framewire-cdi-test>"
  FRAMEWIRE_PROJECT_VERSION="${PROJECT_VERSION}"
  $<$<BOOL:${FRAMEWIRE_WITH_LIBFABRIC}>:FRAMEWIRE_CDI_TEST_HAS_LIBFABRIC>)
