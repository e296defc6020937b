# What the core shares with the other libraries and the programs. It holds no state, so each links
# a private copy. This and the public headers are all that they can include of the core.
add_library(framewire_support STATIC base/errors.cpp base/text.cpp base/text_file.cpp net/url.cpp)
framewire_strict(framewire_support)
target_include_directories(framewire_support PUBLIC . ../include)
target_include_directories(framewire_support SYSTEM PRIVATE ${FRAMEWIRE_RAPIDJSON_INCLUDE_DIR})
target_link_libraries(framewire_support PUBLIC fmt::fmt)
