#include "adapters/fabric/station.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <string>

#include "base/descriptor.hpp"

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

/// "PID:UID:NUMBER" with its terminator; empty if the name has another form.
std::array<char, 48> file_of_name(std::span<const std::byte> name) noexcept {
  constexpr std::string_view kScheme = "fi_shm://";
  std::string_view text(reinterpret_cast<const char*>(name.data()), name.size());
  text = text.substr(0, text.find('\0'));
  std::array<char, 48> file{};
  if (!text.starts_with(kScheme)) return file;
  text.remove_prefix(kScheme.size());
  if (text.size() < file.size() && std::ranges::count(text, ':') == 2 &&
      text.find_first_not_of("0123456789:") == std::string_view::npos) {
    std::ranges::copy(text, file.begin());
  }
  return file;
}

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

bool shm_file_exists(std::span<const std::byte> name) {
  return static_cast<bool>(Descriptor(::shm_open(file_of_name(name).data(), O_RDONLY, 0)));
}

void remove_shm_file(std::span<const std::byte> name) noexcept {
  ::shm_unlink(file_of_name(name).data());
}

}  // namespace framewire::detail::fabric
