target_include_directories(framewire_internal SYSTEM PUBLIC ${FRAMEWIRE_LIBFABRIC_INCLUDE_DIR})
target_compile_definitions(framewire_internal PRIVATE FRAMEWIRE_HAS_LIBFABRIC)
target_sources(framewire_internal PRIVATE
  abilities.cpp
  completion_waiter.cpp
  domain.cpp
  endpoint.cpp
  fabric_adapter.cpp
  info.cpp
  library.cpp
  link.cpp
  offers.cpp
  path_address.cpp
  queues.cpp
  receive_path.cpp
  send_path.cpp
  settings.cpp
  signal_guard.cpp
  station.cpp
  survey.cpp
)
