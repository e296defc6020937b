framewire_test(av_test SOURCES bridge_test.cpp LIBRARIES framewire-av)
