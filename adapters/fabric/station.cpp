#include "adapters/fabric/station.hpp"

#include <map>
#include <mutex>
#include <string>

namespace framewire::detail::fabric {
namespace {

// As wide as the process, like the provider's own list of names.
std::mutex stations_mutex;
std::map<std::string, std::weak_ptr<Station>> stations_by_name;

/// "fi_shm://PID:UID:NUMBER".
std::string text_of_name(std::span<const std::byte> name) {
  const std::string_view text(reinterpret_cast<const char*>(name.data()), name.size());
  return std::string(text.substr(0, text.find('\0')));
}

std::string process_of_name(const std::string& name) { return name.substr(0, name.rfind(':')); }

}  // namespace

void announce_in_process(const std::shared_ptr<Station>& station) {
  const std::scoped_lock lock(stations_mutex);
  std::erase_if(stations_by_name, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& endpoint : station->endpoints) {
    stations_by_name[text_of_name(endpoint->name())] = station;
  }
}

Result<std::shared_ptr<Station>> find_in_process(std::span<const std::byte> name,
                                                 const Station& own) {
  const std::string wanted = text_of_name(name);
  if (process_of_name(wanted) != process_of_name(text_of_name(own.endpoints[Lane::bulk]->name()))) {
    return std::shared_ptr<Station>();
  }
  const std::scoped_lock lock(stations_mutex);
  if (std::shared_ptr<Station> found = stations_by_name[wanted].lock()) return found;
  return Error::fixed(Errc::disconnected, "the peer's endpoint has closed");
}

}  // namespace framewire::detail::fabric
