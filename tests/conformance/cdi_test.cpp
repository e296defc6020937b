#include "conformance/conformance.hpp"
#include "soft_efa/control.hpp"

namespace framewire::test {
namespace {

AdapterUnderTest over_cdi(const std::string& name, const std::string& provider) {
  using enum Feature;
  return {.name = name,
          .listen_url = [provider] { return "cdi://127.0.0.1:0?provider=" + provider; },
          .lacks = {confirmation, labels, any_format, empty_payloads, modes, slices, grants,
                    replies, continuity, roles, second_path, examination},
          .zero_copy = false};
}

AdapterUnderTest over_efa() {
  AdapterUnderTest adapter = over_cdi("Efa", "efa");
  adapter.why_skipped = [] {
    const bool has_device = soft_efa::is_present() || std::getenv("FRAMEWIRE_TEST_EFA") != nullptr;
    return has_device ? "" : "FRAMEWIRE_TEST_EFA is not set to say that there is a device";
  };
  return adapter;
}

INSTANTIATE_TEST_SUITE_P(Cdi, Conformance,
                         testing::Values(over_efa(), over_cdi("Sockets", "sockets")), name_of);

}  // namespace
}  // namespace framewire::test
