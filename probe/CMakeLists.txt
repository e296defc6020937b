target_sources(framewire_internal PRIVATE)
add_subdirectory(cdi)
