#pragma once

#include <chrono>
#include <stdexcept>
#include <thread>

namespace framewire::test {

/// Calls `step`, which polls, until it returns true. Ends the test if that takes too long.
template <typename Step>
void poll_until(Step step) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!step()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("waited in vain");
    std::this_thread::yield();
  }
}

}  // namespace framewire::test
