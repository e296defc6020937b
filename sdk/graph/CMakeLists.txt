framewire_library(framewire-graph graph
  src/runtime/control.cpp
  src/runtime/graph.cpp
  src/runtime/host.cpp
  src/runtime/node_state.cpp
  src/runtime/status.cpp)
# sdk/src is here for the header-only helpers of base/; the linker allows nothing else of it.
target_include_directories(framewire-graph PRIVATE src ../src)
target_link_libraries(framewire-graph PUBLIC framewire PRIVATE fmt::fmt Threads::Threads)
