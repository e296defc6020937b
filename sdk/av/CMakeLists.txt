pkg_check_modules(AVUTIL REQUIRED IMPORTED_TARGET GLOBAL libavutil>=57.28)

framewire_library(framewire-av av src/formats.cpp src/to_frame.cpp src/to_payload.cpp)
# sdk/src is here for the header-only helpers of base/; the linker allows nothing else of it.
target_include_directories(framewire-av PRIVATE ../src)
target_link_libraries(framewire-av PUBLIC framewire PkgConfig::AVUTIL PRIVATE fmt::fmt)
