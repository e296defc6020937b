add_subdirectory(src)

framewire_library(framewire framewire src/version.cpp)
target_compile_definitions(framewire PRIVATE FRAMEWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(framewire PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,framewire_internal>)

add_subdirectory(cdi)

if(FRAMEWIRE_WITH_FFMPEG)
  add_subdirectory(av)
  add_subdirectory(graph)
endif()
