if(FRAMEWIRE_WITH_FFMPEG)
  add_subdirectory(framewire)
endif()
add_subdirectory(cdi_test)
