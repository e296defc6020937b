#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <utility>

#include "base/errors.hpp"

namespace framewire::detail {

Result<SharedLibrary> SharedLibrary::open(const std::string& path) {
  void* const handle = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) return fail(Errc::unavailable, "cannot load {}: {}", path, ::dlerror());
  const link_map* map = nullptr;
  const bool located = ::dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0;
  return SharedLibrary(handle, located ? map->l_name : path);
}

SharedLibrary::SharedLibrary(void* handle, std::string path) noexcept
    : handle_(handle), path_(std::move(path)) {}

void SharedLibrary::Close::operator()(void* handle) const noexcept { ::dlclose(handle); }

Result<void*> SharedLibrary::find(const char* name, const char* version) const {
  void* const address =
      version == nullptr ? ::dlsym(handle_.get(), name) : ::dlvsym(handle_.get(), name, version);
  if (address != nullptr) return address;
  return fail(Errc::unavailable, "{} has no function {}: it is too old, or another library", path_,
              name);
}

}  // namespace framewire::detail
