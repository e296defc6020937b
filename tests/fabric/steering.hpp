#pragma once

#include <gtest/gtest.h>

#include "fabric/checker/checker.hpp"

namespace framewire::test {

/// For tests that steer the checker: it is put back as it was afterwards.
template <typename Base = testing::Test>
class Steering : public Base {
 protected:
  ~Steering() override {
    checker::set_device({});
    checker::set_faults({});
    checker::collect_violations(false);
  }
};

}  // namespace framewire::test
