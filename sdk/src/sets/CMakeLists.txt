# Frame sets use a receiver as an application does, and nothing in the core uses them.
target_sources(framewire_internal PRIVATE
  assembler.cpp
  pump.cpp
  source.cpp
  synchronizer.cpp
  track.cpp
)
