#include "conformance/conformance.hpp"

#include "shm/ends.hpp"

namespace framewire::test {
namespace {

AdapterUnderTest over_shm(const std::string& name) {
  return {.name = name, .listen_url = shm::new_url, .zero_copy_user_memory = false};
}

/// Unlike with_key(), it still expects no copy: a key encrypts only the control channel here.
AdapterUnderTest over_shm_with_key() {
  AdapterUnderTest adapter = over_shm("keyed");
  adapter.connection.key = must(Key::parse(kTestKey));
  return adapter;
}

INSTANTIATE_TEST_SUITE_P(Shm, Conformance, testing::Values(over_shm("named"), over_shm_with_key()),
                         name_of);

}  // namespace
}  // namespace framewire::test
