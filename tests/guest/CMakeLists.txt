# A test that needs an RDMA device, and gets one from with-rdma. Each boots the guest once, so give
# it a whole program rather than a single case.
#   framewire_guest_test(NAME COMMAND [ARG...])
function(framewire_guest_test name)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/guest/with-rdma ${ARGN})
  # Emulation takes both of its cores, and would starve the tests beside it.
  set_tests_properties(${name} PROPERTIES LABELS guest PROCESSORS 2 SKIP_RETURN_CODE 77
                       TIMEOUT 960 ENVIRONMENT RDMA_GUEST_TIMEOUT=900)
endfunction()
