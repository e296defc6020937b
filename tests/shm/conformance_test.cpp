#include "conformance/conformance.hpp"

#include "shm/ends.hpp"

namespace framewire::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Shm, Conformance,
                         testing::Values(AdapterUnderTest{.name = "named",
                                                          .listen_url = shm::new_url,
                                                          .zero_copy_user_memory = false}),
                         name_of);

}  // namespace
}  // namespace framewire::test
