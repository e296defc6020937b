#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/verbs/handle.hpp"
#include "adapters/verbs/libraries.hpp"
#include "adapters/verbs/port.hpp"

namespace framewire::detail::verbs {

/// Something that happened to a device, or to an object made from it, outside any work request.
struct DeviceEvent {
  ibv_event_type type{};
  std::uint8_t port = 0;  ///< 0 unless it is about a port.
};

/// An open device. Each opening has an event queue of its own, so connections that open the device
/// for themselves share nothing, whichever threads they run on.
class Device {
 public:
  /// The devices that have reliable connections with immediate data, which iWARP and EFA lack.
  /// It is an error if there is none.
  static Result<std::vector<std::string>> names(const Verbs& verbs);

  static Result<Device> open(const Verbs& verbs, const std::string& name);

  [[nodiscard]] const Verbs& verbs() const noexcept { return *verbs_; }
  [[nodiscard]] ibv_context* get() const noexcept { return context_.get(); }
  [[nodiscard]] std::string_view name() const noexcept { return context_->device->name; }
  [[nodiscard]] const ibv_device_attr& limits() const noexcept { return limits_; }

  /// Its ports as they are now.
  [[nodiscard]] Result<std::vector<Port>> ports() const;

  /// Readable while next_event() has something.
  [[nodiscard]] int event_descriptor() const noexcept { return context_->async_fd; }
  /// Takes and acknowledges an event, without waiting.
  std::optional<DeviceEvent> next_event();

 private:
  Device(const Verbs& verbs, Handle<ibv_context> context) noexcept;

  const Verbs* verbs_;
  Handle<ibv_context> context_;
  ibv_device_attr limits_{};
};

}  // namespace framewire::detail::verbs
