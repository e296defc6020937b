#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/fabric/library.hpp"

namespace framewire::detail::fabric {

/// Owns one fi_info: hints, or one of the offers that match them.
class Info {
 public:
  /// Hints that ask for nothing but these names; an empty one matches all.
  static Info hints(const Library& library, const std::string& provider,
                    const std::string& fabric = {}, const std::string& domain = {});

  /// The offers that match these hints, the best first; none is not an error.
  /// The arguments are those of fi_getinfo(3).
  Result<std::vector<Info>> find(const char* node = nullptr, const char* service = nullptr,
                                 std::uint64_t flags = 0) const;

  [[nodiscard]] Info copy() const { return {library(), get()}; }

  [[nodiscard]] const Library& library() const noexcept { return *info_.get_deleter().library; }
  [[nodiscard]] fi_info* get() const noexcept { return info_.get(); }
  fi_info* operator->() const noexcept { return info_.get(); }

  [[nodiscard]] std::string_view provider() const noexcept;
  [[nodiscard]] std::string_view fabric() const noexcept;
  [[nodiscard]] std::string_view domain() const noexcept;

  [[nodiscard]] bool is_efa() const noexcept { return provider() == "efa"; }
  /// Whether it is the efa provider's own protocol, as opposed to efa-direct.
  [[nodiscard]] bool is_efa_protocol() const noexcept {
    return is_efa() && fabric() != "efa-direct";
  }
  /// Whether its endpoints are named by IP address and port.
  [[nodiscard]] bool uses_ip() const noexcept;
  /// The link's MTU, or 0 if the provider does not say.
  [[nodiscard]] std::size_t mtu_bytes() const noexcept;

 private:
  struct Free {
    const Library* library;
    void operator()(fi_info* info) const noexcept { library->functions().freeinfo(info); }
  };

  /// Copies one entry, or makes an empty one from null. Throws std::bad_alloc.
  Info(const Library& library, const fi_info* original);

  std::unique_ptr<fi_info, Free> info_;
};

}  // namespace framewire::detail::fabric
