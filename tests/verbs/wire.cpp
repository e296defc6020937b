#include "verbs/wire.hpp"

#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "support/results.hpp"

namespace framewire::detail::verbs {

const Verbs& system_verbs() {
  static Libraries libraries({});
  return *test::must(libraries.verbs());
}

std::string device_on(Side side) {
  const char* const variable = std::getenv("FRAMEWIRE_RDMA_DEVICE");
  if (variable == nullptr) throw std::runtime_error("run this through tests/guest/with-rdma");
  const std::string names = variable;
  const std::size_t comma = names.find(',');
  return side == Side::far && comma != std::string::npos ? names.substr(comma + 1)
                                                         : names.substr(0, comma);
}

OpenPort open_port_on(Side side) {
  return test::must(PortFinder().open(system_verbs(), {.device = device_on(side)}, std::nullopt));
}

std::string url_on(Side side, std::uint16_t port) {
  return fmt::format("verbs://127.0.0.1:{}?device={}&ack_timeout={}", port, device_on(side),
                     kPatientRetry.ack_timeout);
}

bool in_guest() { return std::getenv("FRAMEWIRE_RDMA_GUEST") != nullptr; }

void run_in_guest(const std::string& command) {
  if (!in_guest()) throw std::runtime_error("not in the guest: " + command);
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

NetworkChange::NetworkChange(const std::string& command, std::string undo)
    : undo_(std::move(undo)) {
  run_in_guest(command);
}

NetworkChange::~NetworkChange() { EXPECT_NO_THROW(run_in_guest(undo_)); }

}  // namespace framewire::detail::verbs
