#include "adapters/cdi/packet_link.hpp"
#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {

Result<std::shared_ptr<const Provider>> Provider::load(const std::string& name,
                                                       const std::string& /*library_path*/) {
  return fail(Errc::unsupported,
              "provider={} needs libfabric, whose headers this build lacked; provider=udp does not",
              name);
}

}  // namespace framewire::detail::cdi_wire
