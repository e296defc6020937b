target_sources(framewire_internal PRIVATE
  base/errors.cpp
  base/shared_library.cpp
  base/text.cpp
)
add_subdirectory(media)
add_subdirectory(cdi_profile)
