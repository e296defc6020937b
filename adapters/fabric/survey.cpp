#include "adapters/fabric/survey.hpp"

#include <arpa/inet.h>

#include <array>
#include <map>
#include <set>
#include <utility>

#include "adapters/fabric/offers.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail::fabric {
namespace {

/// An EFA address starts with the device's GID.
std::string gid_of(const Info& offer) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (offer->src_addr == nullptr || offer->src_addrlen < sizeof(in6_addr)) return "unknown";
  return ::inet_ntop(AF_INET6, offer->src_addr, text.data(), text.size());
}

std::string describe_efa_device(Info offer, const Settings& settings) {
  const std::string device = fmt::format("{}, fabric {}: GID {}, MTU {}", offer.domain(),
                                         offer.fabric(), gid_of(offer), offer.mtu_bytes());
  const std::uint64_t pinned_bytes =
      kLanes.size() * (provider_buffer_bytes(offer, lane_options(offer, settings, true)) +
                       std::uint64_t{window_for(offer, settings)} * settings.packet_bytes);
  const Result<Abilities> abilities = try_device(std::move(offer), settings);
  if (!abilities) return fmt::format("{}, {}", device, abilities.error().message());
  return fmt::format("{}, {}; a connection pins up to {} besides its frames", device,
                     to_string(abilities->carriage), describe_bytes(pinned_bytes));
}

Settings efa_settings(const char* fabric) {
  Settings settings;
  settings.provider = "efa";
  settings.fabric = fabric;
  return settings;
}

}  // namespace

Result<Abilities> try_device(Info offer, const Settings& settings) {
  const Result<std::unique_ptr<Domain>> domain = Domain::open(std::move(offer));
  FRAMEWIRE_TRY(domain);
  const Info& info = (*domain)->info();
  const Result<std::unique_ptr<Endpoint>> endpoint =
      Endpoint::open(**domain, lane_options(info, settings, false));
  FRAMEWIRE_TRY(endpoint);
  return abilities_of(info, **endpoint, settings);
}

void survey_efa(const Library& library, AdapterReport& report) {
  for (const char* fabric : {"efa", "efa-direct"}) {
    const Settings settings = efa_settings(fabric);
    Result<std::vector<Info>> offers = list_offers(library, settings);
    if (!offers) continue;  // The choice below meets the same error.
    for (Info& offer : *offers) {
      report.details.push_back(describe_efa_device(std::move(offer), settings));
    }
  }
  const Settings usual = efa_settings("efa");
  Result<Info> offer = choose_offer(library, usual);
  const Result<Abilities> tried = offer ? try_device(*std::move(offer), usual) : offer.error();
  if (!tried) report.problem = tried.error().message();
}

void survey_providers(const Library& library, AdapterReport& report) {
  Settings any;
  any.writes = false;
  const Result<std::vector<Info>> offers = list_offers(library, any);
  if (!offers) {
    report.problem = offers.error().message();
    return;
  }
  std::map<std::string_view, std::set<std::string_view>> devices;
  for (const Info& offer : *offers) {
    if (check_usable(offer) && check_efa_release(offer))
      devices[offer.provider()].insert(offer.domain());
  }
  for (const auto& [provider, names] : devices) {
    std::string line = fmt::format("provider {}:", provider);
    for (const std::string_view name : names) line.append(" ").append(name);
    report.details.push_back(std::move(line));
  }
  if (devices.empty()) {
    report.problem =
        "libfabric has no provider of reliable datagrams here; unset FI_PROVIDER, or install a "
        "build with the tcp provider";
  }
}

}  // namespace framewire::detail::fabric
