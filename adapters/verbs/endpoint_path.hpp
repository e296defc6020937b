#pragma once

#include <memory>
#include <utility>

#include "adapter/data_path.hpp"
#include "adapters/verbs/endpoint.hpp"

namespace framewire::detail::verbs {

/// A SendPath or a ReceivePath, as far as an Endpoint can answer for it.
template <typename Interface>
class EndpointPath : public Interface {
 public:
  explicit EndpointPath(std::unique_ptr<Endpoint> endpoint) : endpoint_(std::move(endpoint)) {}

  [[nodiscard]] Capabilities capabilities() const final { return endpoint_->capabilities(); }
  [[nodiscard]] std::string describe() const final { return endpoint_->describe(); }
  [[nodiscard]] std::vector<std::byte> address() const final { return endpoint_->address(); }
  Result<void> connect(std::span<const std::byte> peer) final { return endpoint_->connect(peer); }
  Result<bool> poll_connected() final { return endpoint_->poll_connected(); }
  void watch(Worker* worker) final { endpoint_->watch(worker); }
  Result<std::unique_ptr<Registration>> register_memory(MemoryRange memory, Access access) final {
    return endpoint_->register_memory(memory.bytes, access);
  }
  Instant next_poll(Instant now) final { return endpoint_->next_poll(now); }
  void shut_down() noexcept final { endpoint_->shut_down(); }

 protected:
  Endpoint& endpoint() noexcept { return *endpoint_; }

  /// A path is given back only the registrations that it made.
  static const MemoryRegion& region_of(const Registration& registration) noexcept {
    return static_cast<const MemoryRegion&>(registration);
  }

 private:
  std::unique_ptr<Endpoint> endpoint_;
};

}  // namespace framewire::detail::verbs
