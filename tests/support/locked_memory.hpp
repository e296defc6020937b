#pragma once

#include <gtest/gtest.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/pinned.hpp"

namespace framewire::test {

/// Holds this thread, and those that it starts, to a locked-memory limit. Root too.
class LockedMemoryLimit : detail::Pinned {
 public:
  explicit LockedMemoryLimit(rlim_t bytes) {
    EXPECT_EQ(::getrlimit(RLIMIT_MEMLOCK, &limit_), 0);
    const rlimit lowered{bytes, limit_.rlim_max};
    EXPECT_EQ(::setrlimit(RLIMIT_MEMLOCK, &lowered), 0);
    EXPECT_EQ(::syscall(SYS_capget, &header_, capabilities_.data()), 0);
    auto fewer = capabilities_;
    fewer[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
    EXPECT_EQ(::syscall(SYS_capset, &header_, fewer.data()), 0);
  }
  ~LockedMemoryLimit() {
    ::syscall(SYS_capset, &header_, capabilities_.data());
    ::setrlimit(RLIMIT_MEMLOCK, &limit_);
  }

 private:
  rlimit limit_{};
  __user_cap_header_struct header_{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> capabilities_{};
};

}  // namespace framewire::test
