#pragma once

#include <optional>
#include <string_view>

#include "adapters/fabric/library.hpp"
#include "fabric/checker/checker.hpp"

// What all of the checker's domains share. Any thread may call these.

namespace framewire::test::checker {

const detail::fabric::Library& real_library();

Device current_device();
Faults current_faults();
std::uint32_t seed();

/// Reports a broken rule, and returns the status for the call that broke it.
int violate(int duty, std::string_view text);

/// A send or a write, all of whose bytes have reached its target.
struct Arrival {
  bool is_write = false;
  std::optional<std::uint32_t> immediate;
  std::vector<std::byte> packet;
  std::optional<std::uint64_t> to_acknowledge;  ///< The initiator's number for it.
};

/// What closed endpoints leave behind for Faults to replay: the last of each kind.
void bequeath(const Arrival& arrival);
std::optional<Arrival> bequest(bool is_write);

}  // namespace framewire::test::checker
