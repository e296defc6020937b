#pragma once

#include <rdma/fabric.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/shared_library.hpp"
#include "framewire/result.hpp"

namespace framewire::detail::fabric {

/// The functions that libfabric exports. All else is reached through the objects that they make.
struct Functions {
  decltype(&::fi_version) version = nullptr;
  decltype(&::fi_getinfo) getinfo = nullptr;
  decltype(&::fi_dupinfo) dupinfo = nullptr;
  decltype(&::fi_freeinfo) freeinfo = nullptr;
  decltype(&::fi_fabric) fabric = nullptr;
  const char* (*strerror)(int) = nullptr;
};

/// One loaded libfabric. It must outlive all that is made from it, and any thread may use it.
///
/// Several releases may be loaded side by side. They share the first one's rdma-core, so load the
/// newest first if they were built against different ones.
class Library {
 public:
  /// An empty path means the system's library.
  static Result<std::shared_ptr<const Library>> load(const std::string& path);

  Library(SharedLibrary file, const Functions& functions);

  [[nodiscard]] const Functions& functions() const noexcept { return functions_; }
  [[nodiscard]] const std::string& path() const noexcept { return file_.path(); }

  /// Its release, as from FI_VERSION().
  [[nodiscard]] std::uint32_t version() const { return functions_.version(); }
  /// The version of the interface that we ask it for.
  [[nodiscard]] std::uint32_t api_version() const;

  /// "`action`: libfabric's words for `status`", which may have either sign.
  [[nodiscard]] Error error(std::string_view action, long status) const;
  /// That error if `status` is negative.
  Result<void> check(std::string_view action, long status) const;

 private:
  SharedLibrary file_;
  Functions functions_;
};

/// "1.17".
std::string describe_version(std::uint32_t version);

}  // namespace framewire::detail::fabric
