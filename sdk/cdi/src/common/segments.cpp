#include "common/segments.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace framewire::detail::cdi_api {
namespace {

constexpr std::size_t kMostListEntries = 65536;

}  // namespace

Result<std::uint64_t> read_list(const CdiSgList& list, std::vector<Segment>& segments) {
  segments.clear();
  std::int64_t bytes = 0;
  for (const CdiSglEntry* entry = list.sgl_head_ptr; entry != nullptr; entry = entry->next_ptr) {
    if (entry->size_in_bytes < 0 || (entry->size_in_bytes > 0 && entry->address_ptr == nullptr)) {
      return fail(Errc::invalid_argument, "entry {} of the list has a negative size or no address",
                  segments.size());
    }
    if (segments.size() == kMostListEntries) {
      return fail(Errc::limit_exceeded, "the list has more than {} entries", kMostListEntries);
    }
    segments.emplace_back(static_cast<const std::byte*>(entry->address_ptr),
                          static_cast<std::size_t>(entry->size_in_bytes));
    bytes += entry->size_in_bytes;
  }
  if (bytes != list.total_data_size) {
    return fail(Errc::invalid_argument, "the list's entries hold {} bytes, but it claims {}", bytes,
                list.total_data_size);
  }
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace framewire::detail::cdi_api

int CdiCoreGather(const CdiSgList* list, int offset, void* target, int bytes) {
  if (list == nullptr || target == nullptr || offset < 0 || bytes < 0) return -1;
  int copied = 0;
  for (const CdiSglEntry* entry = list->sgl_head_ptr; entry != nullptr && copied < bytes;
       entry = entry->next_ptr) {
    if (entry->size_in_bytes < 0) return -1;
    const int skipped = std::min(offset, entry->size_in_bytes);
    const int taken = std::min(entry->size_in_bytes - skipped, bytes - copied);
    offset -= skipped;
    std::copy_n(static_cast<const char*>(entry->address_ptr) + skipped, taken,
                static_cast<char*>(target) + copied);
    copied += taken;
  }
  return copied;
}
