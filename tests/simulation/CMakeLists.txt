# A library, so that it is optimised: it runs many thousands of seeds.
add_library(framewire_simulation STATIC
  chain.cpp
  ledger.cpp
  program.cpp
  relay.cpp
  scenario.cpp
  simulated_adapter.cpp
  simulated_network.cpp
  world.cpp
)
framewire_warnings(framewire_simulation)
target_link_libraries(framewire_simulation PUBLIC framewire_internal framewire_test_payloads)

framewire_test(simulation_tests SOURCES simulation_test.cpp sources_test.cpp
               LIBRARIES framewire_simulation)
