#pragma once

#include <memory>
#include <string>

#include "framewire/result.hpp"

namespace framewire::detail {

/// A vendor's library, loaded at run time so that one build also runs on hosts that lack it.
///
/// Its code stays mapped for the life of the process, since such libraries leave threads, exit
/// handlers and plugins behind that would outlive an unload.
class SharedLibrary {
 public:
  /// Loads a file, or a name such as "libibverbs.so.1" from the system's directories. Fails as
  /// Errc::unavailable, with the loader's reason; the caller adds the remedy.
  static Result<SharedLibrary> open(const std::string& path);

  /// Points `function` at a symbol: its default version, unless `version` names another.
  template <typename Function>
  Result<void> bind(Function*& function, const char* name, const char* version = nullptr) const {
    const Result<void*> address = find(name, version);
    if (!address) return address.error();
    function = reinterpret_cast<Function*>(*address);
    return {};
  }

  /// The file that the loader chose.
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

 private:
  struct Close {
    void operator()(void* handle) const noexcept;
  };

  SharedLibrary(void* handle, std::string path) noexcept;
  Result<void*> find(const char* name, const char* version) const;

  std::unique_ptr<void, Close> handle_;
  std::string path_;
};

}  // namespace framewire::detail
