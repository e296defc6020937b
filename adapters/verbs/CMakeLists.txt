target_include_directories(framewire_internal SYSTEM PUBLIC
                           ${FRAMEWIRE_VERBS_INCLUDE_DIR} ${FRAMEWIRE_RDMACM_INCLUDE_DIR})
target_compile_definitions(framewire_internal PRIVATE FRAMEWIRE_HAS_VERBS)
target_sources(framewire_internal PRIVATE
  cm_channel.cpp
  cm_connector.cpp
  completion_queue.cpp
  device.cpp
  diagnosis.cpp
  endpoint.cpp
  faults.cpp
  ipoib.cpp
  lane_queues.cpp
  libraries.cpp
  memory.cpp
  options.cpp
  path_address.cpp
  port.cpp
  port_finder.cpp
  queue_pair.cpp
  receive_path.cpp
  route.cpp
  selection.cpp
  send_path.cpp
  verbs_adapter.cpp
  work_request.cpp
)
