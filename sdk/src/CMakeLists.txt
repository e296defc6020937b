target_sources(framewire_internal PRIVATE
  base/errors.cpp
  base/text.cpp
)
