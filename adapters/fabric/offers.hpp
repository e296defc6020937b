#pragma once

#include <string>
#include <vector>

#include "adapters/fabric/info.hpp"
#include "adapters/fabric/settings.hpp"

namespace framewire::detail::fabric {

/// Every device that the settings' provider can serve a data path on: with writes if it can, else
/// with packets alone. An empty provider means all. With `host`, only the device with that address.
Result<std::vector<Info>> list_offers(const Library& library, const Settings& settings,
                                      const std::string& host = {});

/// Refuses a device whose link is down, and a provider that is known to crash.
Result<void> check_usable(const Info& offer);

/// The one to use, or what is missing and how to get it. `host` is this end's IP address, or empty
/// if that is not known yet; it matters to the providers that go by one.
Result<Info> choose_offer(const Library& library, const Settings& settings,
                          const std::string& host = {});

/// Whether the kernel has an EFA device. It loads nothing.
bool host_has_efa_device();

}  // namespace framewire::detail::fabric
