pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)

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
target_link_libraries(framewire-graph PRIVATE PkgConfig::HTTPLIB PkgConfig::PROMETHEUS)
