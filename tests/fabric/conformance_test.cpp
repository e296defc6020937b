#include "conformance/conformance.hpp"

#include "fabric/libraries.hpp"

namespace framewire::test {
namespace {

constexpr const char* kLoopback = "://127.0.0.1:0?";

AdapterUnderTest on(const std::string& name, const std::string& url, const std::string& library) {
  return {.name = name, .listen_url = [url] { return url; }, .libraries = {.libfabric = library}};
}

AdapterUnderTest on_provider(const std::string& name, const std::string& options) {
  return on(name, std::string("fabric") + kLoopback + options, "");
}

AdapterUnderTest on_efa(const std::string& name, const std::string& options,
                        const std::string& library) {
  return on(name, std::string("efa") + kLoopback + options, library);
}

AdapterUnderTest in_packets(AdapterUnderTest adapter) {
  adapter.zero_copy = adapter.zero_copy_user_memory = false;
  return adapter;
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

AdapterUnderTest on_device(const std::string& name, const std::string& options) {
  return needing("FRAMEWIRE_TEST_EFA",
                 "FRAMEWIRE_TEST_EFA is not set to say that there is a device",
                 on_efa(name, options, ""));
}

AdapterUnderTest in_guest() {
  return needing("FRAMEWIRE_RDMA_GUEST", kNoGuest, on("Verbs", kVerbsInGuest, ""));
}

INSTANTIATE_TEST_SUITE_P(
    Fabric, Conformance,
    testing::Values(
        on_provider("Net", "provider=net"), on_provider("Shm", "provider=shm"),
        on_provider("Sockets", "provider=sockets"),
        on_efa("CheckerEfa", "fabric=efa", FRAMEWIRE_CHECKER_PATH),
        on_efa("CheckerDirect", "fabric=efa-direct", FRAMEWIRE_CHECKER_PATH),
        in_packets(on_efa("CheckerPackets", "fabric=efa-direct&writes=0", FRAMEWIRE_CHECKER_PATH)),
        on_release2("Release2Tcp", "provider=tcp"), on_release2("Release2Shm", "provider=shm"),
        in_guest(), on_device("DeviceEfa", "fabric=efa"),
        on_device("DeviceDirect", "fabric=efa-direct")),
    name_of);

}  // namespace
}  // namespace framewire::test
