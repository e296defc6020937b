#include "fabric/checker/state.hpp"

#include <rdma/fi_errno.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace framewire::test::checker {
namespace {

struct Shared {
  std::mutex mutex;
  Device device;
  Faults faults;
  bool collecting = false;
  std::vector<Violation> violations;
  std::array<std::optional<Arrival>, 2> bequests;
} shared;

}  // namespace

const detail::fabric::Library& real_library() {
  static const auto library = *detail::fabric::Library::load(FRAMEWIRE_REAL_LIBFABRIC);
  return *library;
}

void set_device(const Device& device) {
  const std::scoped_lock lock(shared.mutex);
  shared.device = device;
}

Device current_device() {
  const std::scoped_lock lock(shared.mutex);
  return shared.device;
}

void set_faults(const Faults& faults) {
  const std::scoped_lock lock(shared.mutex);
  shared.faults = faults;
}

Faults current_faults() {
  const std::scoped_lock lock(shared.mutex);
  return shared.faults;
}

std::uint32_t seed() {
  const char* const text = std::getenv("FRAMEWIRE_TEST_SEED");
  return text == nullptr ? 1 : static_cast<std::uint32_t>(std::strtoul(text, nullptr, 10));
}

void collect_violations(bool collect) {
  const std::scoped_lock lock(shared.mutex);
  shared.collecting = collect;
}

std::vector<Violation> take_violations() {
  const std::scoped_lock lock(shared.mutex);
  return std::exchange(shared.violations, {});
}

int violate(int duty, std::string_view text) {
  const std::scoped_lock lock(shared.mutex);
  shared.violations.push_back({duty, std::string(text)});
  if (shared.collecting) return -FI_EINVAL;
  std::fprintf(stderr, "EFA checker, duty %d, seed %u: %s\n", duty, seed(),
               shared.violations.back().text.c_str());
  std::abort();
}

void bequeath(const Arrival& arrival) {
  const std::scoped_lock lock(shared.mutex);
  shared.bequests[arrival.is_write ? 1 : 0].emplace(arrival).to_acknowledge.reset();
}

std::optional<Arrival> bequest(bool is_write) {
  const std::scoped_lock lock(shared.mutex);
  return shared.bequests[is_write ? 1 : 0];
}

}  // namespace framewire::test::checker
