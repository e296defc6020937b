framewire_test(media_test
  SOURCES ancillary_test.cpp audio_test.cpp format_test.cpp packing_test.cpp riff_test.cpp
          delay_line_test.cpp frame_set_test.cpp over_tcp_test.cpp time_test.cpp timeline_test.cpp
  LIBRARIES framewire_internal hwy::hwy)

if(FRAMEWIRE_WITH_FFMPEG)
  pkg_check_modules(media_ffmpeg REQUIRED IMPORTED_TARGET GLOBAL libavcodec libavutil)
  framewire_test(media_ffmpeg_test
    SOURCES packing_ffmpeg_test.cpp
    LIBRARIES framewire PkgConfig::media_ffmpeg)
endif()
