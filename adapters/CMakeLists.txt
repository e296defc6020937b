target_sources(framewire_internal PRIVATE)
add_subdirectory(fabric)
add_subdirectory(verbs)
