# Only libfabric's headers are needed here: the library is loaded at run time.
find_path(FRAMEWIRE_LIBFABRIC_INCLUDE_DIR rdma/fabric.h HINTS /opt/amazon/efa/include)
if(NOT FRAMEWIRE_LIBFABRIC_INCLUDE_DIR)
  message(NOTICE "libfabric's headers (libfabric-dev) are missing: "
                 "building without the efa and fabric adapters")
  return()
endif()

target_include_directories(framewire_internal SYSTEM PUBLIC ${FRAMEWIRE_LIBFABRIC_INCLUDE_DIR})
target_compile_definitions(framewire_internal PRIVATE FRAMEWIRE_HAS_LIBFABRIC)
target_sources(framewire_internal PRIVATE
  domain.cpp
  endpoint.cpp
  info.cpp
  library.cpp
  queues.cpp
  signal_guard.cpp
)
