#pragma once

#include <rdma/fi_domain.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "adapters/fabric/handle.hpp"
#include "adapters/fabric/info.hpp"
#include "base/pinned.hpp"

namespace framewire::detail::fabric {

/// Registered memory. Closing it does not stop a write that has begun: close the endpoint first.
class Region {
 public:
  /// What a local operation passes along with a buffer inside it.
  [[nodiscard]] void* descriptor() const noexcept { return fi_mr_desc(region_.get()); }
  [[nodiscard]] std::uint64_t key() const noexcept { return fi_mr_key(region_.get()); }
  /// How a peer names `byte`: by its address or by its offset, as the provider wants.
  [[nodiscard]] std::uint64_t remote_address(const std::byte* byte) const noexcept {
    return reinterpret_cast<std::uintptr_t>(byte) - origin_;
  }
  [[nodiscard]] fid_mr* get() const noexcept { return region_.get(); }

 private:
  friend class Domain;
  Region(fid_mr* region, std::uintptr_t origin) noexcept : region_(region), origin_(origin) {}

  Handle<fid_mr> region_;
  std::uintptr_t origin_;
};

/// A fabric and one domain in it, which is to say one device. It must outlive its regions and
/// endpoints, and only one thread at a time may use them unless it is FI_THREAD_SAFE.
class Domain : Pinned {
 public:
  static Result<std::unique_ptr<Domain>> open(Info offer);

  explicit Domain(Info offer) noexcept : info_(std::move(offer)) {}

  /// `access` is made of FI_SEND, FI_RECV, FI_WRITE and FI_REMOTE_WRITE.
  Result<Region> register_memory(std::span<const std::byte> memory, std::uint64_t access);

  [[nodiscard]] const Info& info() const noexcept { return info_; }
  [[nodiscard]] const Library& library() const noexcept { return info_.library(); }
  [[nodiscard]] fid_fabric* fabric() const noexcept { return fabric_.get(); }
  [[nodiscard]] fid_domain* get() const noexcept { return domain_.get(); }

 private:
  Info info_;
  Handle<fid_fabric> fabric_;
  Handle<fid_domain> domain_;
};

/// Refuses a release whose efa provider is known to corrupt memory. Domain::open() asks too.
Result<void> check_efa_release(const Info& offer);

/// As Library::error(), for a call that pins memory: if that is what failed, it names the limit.
/// `bytes` is 0 if only the provider knows the amount.
Error pinning_error(const Library& library, std::string_view action, long status,
                    std::uint64_t bytes = 0);

}  // namespace framewire::detail::fabric
