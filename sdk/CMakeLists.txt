add_subdirectory(src)

framewire_library(framewire framewire src/version.cpp)
target_compile_definitions(framewire PRIVATE FRAMEWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(framewire PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,framewire_internal>)
