# Each file of the page becomes a raw string in the library.
set(PAGE_FILES "")
foreach(name index.html monitor.css monitor.js dom.js events.js graph.js latency.js tiles.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  file(READ page/${name} text)
  string(APPEND PAGE_FILES "  if (name == \"${name}\") return R\"page(${text})page\";\n")
endforeach()
configure_file(page.cpp.in page.cpp @ONLY)

target_sources(framewire-graph PRIVATE
  health.cpp
  http.cpp
  listener.cpp
  metrics.cpp
  monitor.cpp
  observer.cpp
  previews.cpp
  status_json.cpp
  thumbnail.cpp
  traffic.cpp
  viewers.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_link_libraries(framewire-graph PRIVATE PkgConfig::FRAMEWIRE_HTTPLIB
                                              PkgConfig::FRAMEWIRE_PROMETHEUS)
