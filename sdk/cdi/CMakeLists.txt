framewire_library(cdisdk cdi EXPORTS cdisdk.map SOURCES
  src/common/boundary.cpp
  src/common/log.cpp
  src/common/segments.cpp
  src/connection/adapter.cpp
  src/connection/connection.cpp
  src/connection/meter.cpp
  src/connection/reporter.cpp
  src/connection/rx_connection.cpp
  src/connection/rx_labels.cpp
  src/connection/tx_connection.cpp
  src/connection/tx_endpoint.cpp
  src/connection/tx_stream.cpp
  src/core_calls.cpp
  src/helpers/clocks.cpp
  src/helpers/files.cpp
  src/helpers/logger.cpp
  src/helpers/memory.cpp
  src/helpers/names.cpp
  src/helpers/pool.cpp
  src/helpers/queue.cpp
  src/helpers/signals.cpp
  src/helpers/threads.cpp
  src/media/ancillary.cpp
  src/media/baseline_names.cpp
  src/media/baseline_reader.cpp
  src/media/baseline_writer.cpp
  src/media/repacker.cpp
  src/payload_calls.cpp)
target_include_directories(cdisdk PRIVATE src)
target_link_libraries(cdisdk PRIVATE framewire framewire_support Threads::Threads)
framewire_install_library(cdisdk GROUP core HEADERS_IN framewire/cdi
                          DESCRIPTION "The C API of the AWS CDI SDK, on Framewire")
framewire_install_cdi_dir()
