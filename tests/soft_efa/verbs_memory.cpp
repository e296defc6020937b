// Protection domains, registered memory and address handles.
#include <infiniband/efadv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "verbs.hpp"

#undef ibv_reg_mr

namespace soft_efa {
namespace {

/// The kernel counts a page once for each registration that touches it.
std::uint64_t pages_under(const void* address, std::size_t bytes) {
  const std::uint64_t page_bytes = getpagesize();
  const std::uint64_t offset = reinterpret_cast<std::uint64_t>(address) % page_bytes;
  return (offset + bytes + page_bytes - 1) / page_bytes;
}

std::uint64_t most_locked_pages() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return limit.rlim_cur / getpagesize();
}

}  // namespace
}  // namespace soft_efa

using namespace soft_efa;

extern "C" {

ibv_pd* ibv_alloc_pd(ibv_context* context) { return new ibv_pd{.context = context}; }

int ibv_dealloc_pd(ibv_pd* pd) {
  delete pd;
  return 0;
}

ibv_mr* ibv_reg_mr(ibv_pd* pd, void* addr, std::size_t length, int access) {
  unsigned offered = IBV_ACCESS_LOCAL_WRITE | unsigned{IBV_ACCESS_OPTIONAL_RANGE};
  if (can(Generation::read)) offered |= IBV_ACCESS_REMOTE_READ;
  if (can(Generation::write)) offered |= IBV_ACCESS_REMOTE_WRITE;
  trace("registration of %zu bytes with access %#x%s", length, access,
        (access & ~offered) != 0 ? ", which this generation refuses" : "");
  if ((access & ~offered) != 0) return refuse(EOPNOTSUPP);
  if ((access & IBV_ACCESS_REMOTE_WRITE) != 0 && (access & IBV_ACCESS_LOCAL_WRITE) == 0) {
    return refuse(EINVAL);
  }
  device().gate(Call::register_memory).pass();
  const auto held = device().lock();
  const std::uint64_t pages = device().locked_pages + pages_under(addr, length);
  if (device().faults.limits_locked_memory && pages > most_locked_pages()) return refuse(ENOMEM);
  device().locked_pages = pages;
  Counters& counters = device().counters;
  counters.registered_bytes += length;
  counters.most_registered_bytes =
      std::max(counters.most_registered_bytes, counters.registered_bytes);
  const std::uint32_t key = ++device().last_key;
  return device().regions[key] = new Region{{pd->context, pd, addr, length, key, key, key},
                                            unsigned(access),
                                            Lease(device().random)};
}

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, size_t length, uint64_t iova, unsigned access) {
  if (iova != reinterpret_cast<std::uint64_t>(addr)) return refuse(EOPNOTSUPP);
  return ibv_reg_mr(pd, addr, length, static_cast<int>(access));
}

int ibv_dereg_mr(ibv_mr* mr) {
  auto held = device().lock();
  device().forget(*static_cast<Region*>(mr), held);
  device().locked_pages -= pages_under(mr->addr, mr->length);
  device().counters.registered_bytes -= mr->length;
  delete static_cast<Region*>(mr);
  return 0;
}

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  const auto peer = std::to_array(attr->grh.dgid.raw);
  const auto held = device().lock();
  std::uint32_t number = device().route_to(pd, peer);
  if (number == kNoAddressHandle) number = lowest_free(device().routes);
  ++device().routes.try_emplace(number, Route{pd, peer}).first->second.users;
  return new ibv_ah{pd->context, pd, number};
}

int efadv_query_ah(ibv_ah* ibvah, efadv_ah_attr* attr, std::uint32_t) {
  *attr = {.ahn = static_cast<std::uint16_t>(ibvah->handle)};
  return 0;
}

int ibv_destroy_ah(ibv_ah* ah) {
  const auto held = device().lock();
  if (--device().routes[ah->handle].users == 0) device().routes.erase(ah->handle);
  delete ah;
  return 0;
}

}  // extern "C"
