#include "conformance/conformance.hpp"

#include "fabric/libraries.hpp"
#include "fabric/on_soft_efa.hpp"

namespace framewire::test {
namespace {

constexpr const char* kLoopback = "://127.0.0.1:0?";

AdapterUnderTest on(const std::string& name, const std::string& url, const std::string& library) {
  return {.name = name, .listen_url = [url] { return url; }, .libraries = {.libfabric = library}};
}

AdapterUnderTest on_provider(const std::string& name, const std::string& options) {
  return on(name, std::string("fabric") + kLoopback + options, "");
}

AdapterUnderTest needing(const char* variable, const char* reason, AdapterUnderTest adapter) {
  adapter.why_skipped = [=] { return std::getenv(variable) == nullptr ? reason : ""; };
  return adapter;
}

AdapterUnderTest on_release2(const std::string& name, const std::string& options) {
  AdapterUnderTest adapter = on_provider(name, options);
  adapter.libraries.libfabric = libfabric2_path();
  return needing("FRAMEWIRE_TEST_LIBFABRIC2", kNoLibfabric2, adapter);
}

AdapterUnderTest on_device(const std::string& name, const std::string& fabric) {
  AdapterUnderTest adapter = on(name, std::string("efa") + kLoopback + "fabric=" + fabric, "");
  if (!soft_efa::is_present()) {
    return needing("FRAMEWIRE_TEST_EFA",
                   "FRAMEWIRE_TEST_EFA is not set to say that there is a device", adapter);
  }
  adapter.zero_copy = adapter.zero_copy_user_memory = can_write_by_device(fabric);
  return adapter;
}

AdapterUnderTest in_guest() {
  return needing("FRAMEWIRE_RDMA_GUEST", kNoGuest, on("Verbs", kVerbsInGuest, ""));
}

INSTANTIATE_TEST_SUITE_P(Fabric, Conformance,
                         testing::Values(on_provider("Net", "provider=net"),
                                         on_provider("Shm", "provider=shm"),
                                         on_provider("Sockets", "provider=sockets"),
                                         on_release2("Release2Tcp", "provider=tcp"),
                                         on_release2("Release2Shm", "provider=shm"), in_guest(),
                                         on_device("DeviceEfa", "efa"),
                                         on_device("DeviceDirect", "efa-direct")),
                         name_of);

}  // namespace
}  // namespace framewire::test
