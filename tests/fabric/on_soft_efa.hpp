#pragma once

#include <gtest/gtest.h>
#include <rdma/fabric.h>

#include "adapters/fabric/library.hpp"
#include "soft_efa/control.hpp"
#include "support/results.hpp"

namespace framewire::test {

inline std::uint32_t libfabric_version() {
  return must(detail::fabric::Library::load(""))->version();
}

/// Whether both the software device and this release of libfabric can, on that fabric.
inline bool can_write_by_device(const std::string& fabric) {
  using enum soft_efa::Generation;
  const bool needs_newest = fabric == "efa-direct" && libfabric_version() <= FI_VERSION(2, 3);
  return soft_efa::control().generation() >= (needs_newest ? unsolicited : write) &&
         libfabric_version() >= FI_VERSION(1, 18);
}

/// The fabrics that this release has. There are none unless the process runs under soft-efa.
inline std::vector<std::string> soft_efa_fabrics() {
  if (!soft_efa::is_present()) return {};
  if (libfabric_version() < FI_VERSION(2, 1)) return {"efa"};
  return {"efa", "efa-direct"};
}

/// A test of each fabric on the software device, which is put back as it was afterwards.
class OnSoftEfa : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { device.reset(); }

  static bool is_direct() { return GetParam() == "efa-direct"; }
  static std::string url(const std::string& options = {}) {
    return "efa://127.0.0.1:0?fabric=" + GetParam() + options;
  }

  soft_efa::Control& device = soft_efa::control();
};

/// ctest runs every suite that is instantiated so on several releases and generations of device.
#define FRAMEWIRE_ON_SOFT_EFA(Suite)                         \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite);      \
  INSTANTIATE_TEST_SUITE_P(                                  \
      SoftEfa, Suite, testing::ValuesIn(soft_efa_fabrics()), \
      [](const auto& each) { return each.param == "efa" ? "Efa" : "Direct"; })

}  // namespace framewire::test
