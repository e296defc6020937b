if(NOT FRAMEWIRE_LIBFABRIC_INCLUDE_DIR)
  return()
endif()

framewire_test(fabric_test
  SOURCES handles_test.cpp
  LIBRARIES framewire_internal)
