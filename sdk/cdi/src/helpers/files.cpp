#include <cerrno>
#include <string>
#include <system_error>

#include "base/errors.hpp"
#include "cdi_os_api.h"
#include "common/boundary.hpp"

namespace framewire::detail::cdi_api {
namespace {

bool open_file(const char* path, const char* mode, CdiFileID* opened) {
  if (path == nullptr || opened == nullptr) return false;
  *opened = std::fopen(path, mode);
  if (*opened != nullptr) return true;
  guarded([path, number = errno] {
    return refuse(
        fail(Errc::io, "cannot open '{}': {}", path, std::generic_category().message(number)));
  });
  return false;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

bool CdiOsOpenForRead(const char* path, CdiFileID* opened) {
  return api::open_file(path, "rbe", opened);
}

bool CdiOsOpenForWrite(const char* path, CdiFileID* opened) {
  return api::open_file(path, "wbe", opened);
}

bool CdiOsClose(CdiFileID file) { return file != nullptr && std::fclose(file) == 0; }

bool CdiOsRead(CdiFileID file, void* target, uint32_t bytes, uint32_t* bytes_read) {
  if (file == nullptr || target == nullptr) return false;
  const std::size_t count = std::fread(target, 1, bytes, file);
  if (bytes_read != nullptr) *bytes_read = static_cast<uint32_t>(count);
  return std::ferror(file) == 0;
}

bool CdiOsWrite(CdiFileID file, const void* source, uint32_t bytes) {
  return file != nullptr && source != nullptr && std::fwrite(source, 1, bytes, file) == bytes;
}

bool CdiOsFlush(CdiFileID file) { return file != nullptr && std::fflush(file) == 0; }

bool CdiOsFTell(CdiFileID file, uint64_t* position) {
  const off_t offset = file == nullptr ? -1 : ::ftello(file);
  if (offset < 0 || position == nullptr) return false;
  *position = static_cast<uint64_t>(offset);
  return true;
}

bool CdiOsFSeek(CdiFileID file, int64_t offset, int origin) {
  return file != nullptr && ::fseeko(file, offset, origin) == 0;
}
