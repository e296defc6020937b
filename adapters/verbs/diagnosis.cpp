#include "adapters/verbs/diagnosis.hpp"

#include <memory>

#include "adapters/verbs/cm_channel.hpp"
#include "adapters/verbs/memory.hpp"
#include "base/locked_memory.hpp"
#include "base/text.hpp"

namespace framewire::detail::verbs {
namespace {

/// Eight 1080p frames of 4:2:2 10-bit video.
constexpr std::size_t kVideoPoolBytes = std::size_t{40} << 20U;

std::string_view describe_state(PortState state) {
  if (state == PortState::active) return "active";
  return state == PortState::down ? "down" : "waiting for a subnet manager";
}

void describe_port(const Port& port, std::vector<std::string>& details) {
  details.push_back(fmt::format("{}: {}, MTU {}, writes of up to {}", port.name(),
                                describe_state(port.state), port.mtu_bytes,
                                describe_bytes(port.max_message_bytes)));
  for (const GidEntry& entry : port.gids) {
    details.push_back(fmt::format("{}: {}", port.name(), entry.describe()));
  }
}

Result<std::string> find_cm(Libraries& libraries) {
  const Result<const Cm*> cm = libraries.cm();
  if (!cm) return cm.error();
  FRAMEWIRE_TRY(CmChannel::create(**cm));
  return (*cm)->library.path();
}

}  // namespace

Result<void> require_room_for_video(const Device& device) {
  if (locked_memory_limit().value_or(kVideoPoolBytes) >= kVideoPoolBytes) return {};
  // A privileged process is not held to its limit, and only trying tells for sure.
  const Result<ProtectionDomain> domain = ProtectionDomain::create(device);
  if (!domain) return domain.error();
  const auto pool = std::make_unique_for_overwrite<std::byte[]>(kVideoPoolBytes);
  const auto pinned = domain->pin({pool.get(), kVideoPoolBytes}, IBV_ACCESS_LOCAL_WRITE);
  if (!pinned) return pinned.error().within("there is no room for one stream of HD video");
  return {};
}

Result<void> examine_host(Libraries& libraries, PortFinder& finder,
                          std::vector<std::string>& details) {
  const Result<const Verbs*> verbs = libraries.verbs();
  if (!verbs) return verbs.error();
  details.push_back(fmt::format("libibverbs: {}", (*verbs)->library.path()));

  const Result<std::vector<Port>> ports = finder.survey(**verbs);
  if (!ports) return ports.error();
  const Result<std::string> cm = find_cm(libraries);
  details.push_back(cm ? fmt::format("librdmacm: {}", *cm)
                       : fmt::format("cm=1 will not work: {}", cm.error().message()));
  for (const Port& port : *ports) describe_port(port, details);

  const Result<OpenPort> best = finder.open(**verbs, {}, std::nullopt);
  if (!best) return best.error();
  return require_room_for_video(best->device);
}

}  // namespace framewire::detail::verbs
