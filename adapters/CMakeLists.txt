target_sources(framewire_internal PRIVATE registry.cpp)

add_subdirectory(shm)
add_subdirectory(tcp)
add_subdirectory(fabric)
add_subdirectory(verbs)
add_subdirectory(cdi)
