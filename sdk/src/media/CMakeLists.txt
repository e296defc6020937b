target_sources(framewire_internal PRIVATE
  audio_format.cpp
  format.cpp
  format_text.cpp
  format_words.cpp
  pixel_format.cpp
  video_layout.cpp
  video_text.cpp
)
