target_sources(framewire_internal PRIVATE
  audio.cpp
  color.cpp
  items.cpp
  pixels.cpp
  profile.cpp
  video.cpp
)
