#pragma once

#include <cstddef>
#include <span>

#include "adapter/data_path.hpp"
#include "adapters/verbs/device.hpp"

namespace framewire::detail::verbs {

/// Pinned memory that the device may use.
class MemoryRegion final : public Registration {
 public:
  explicit MemoryRegion(Handle<ibv_mr> region) noexcept : region_(std::move(region)) {}

  /// A scatter-gather entry for bytes within the region: at least one, and under 4 GiB.
  [[nodiscard]] ibv_sge entry(std::span<const std::byte> bytes) const noexcept {
    return {reinterpret_cast<std::uintptr_t>(bytes.data()),
            static_cast<std::uint32_t>(bytes.size()), region_->lkey};
  }

  [[nodiscard]] RemoteAddress remote(const std::byte* byte) const override {
    return {reinterpret_cast<std::uintptr_t>(byte), region_->rkey};
  }

 private:
  Handle<ibv_mr> region_;
};

/// The scope of memory keys: one works only through the queue pairs of its own domain.
class ProtectionDomain {
 public:
  static Result<ProtectionDomain> create(const Device& device);

  /// `access` is a set of ibv_access_flags. The device may always read the memory.
  [[nodiscard]] Result<std::unique_ptr<MemoryRegion>> pin(std::span<std::byte> bytes,
                                                          unsigned access) const;

  [[nodiscard]] const Verbs& verbs() const noexcept { return *verbs_; }
  [[nodiscard]] ibv_pd* get() const noexcept { return domain_.get(); }

 private:
  ProtectionDomain(const Verbs& verbs, Handle<ibv_pd> domain) noexcept;

  const Verbs* verbs_;
  Handle<ibv_pd> domain_;
};

}  // namespace framewire::detail::verbs
