framewire_test(graph_test SOURCES runtime_test.cpp signals_test.cpp LIBRARIES framewire-graph)
