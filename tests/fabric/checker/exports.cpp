// The checker under libfabric's own names. They are in a module of their own because, linked into
// a program, they would also capture the real library's calls to itself.

#include "fabric/checker/checker.hpp"

using framewire::test::checker::functions;

#define FRAMEWIRE_EXPORTED extern "C" __attribute__((visibility("default")))

FRAMEWIRE_EXPORTED std::uint32_t fi_version() { return functions().version(); }

FRAMEWIRE_EXPORTED int fi_getinfo(std::uint32_t version, const char* node, const char* service,
                                  std::uint64_t flags, const fi_info* hints, fi_info** info) {
  return functions().getinfo(version, node, service, flags, hints, info);
}

FRAMEWIRE_EXPORTED fi_info* fi_dupinfo(const fi_info* info) { return functions().dupinfo(info); }

FRAMEWIRE_EXPORTED void fi_freeinfo(fi_info* info) { functions().freeinfo(info); }

FRAMEWIRE_EXPORTED int fi_fabric(fi_fabric_attr* attr, fid_fabric** fabric, void* context) {
  return functions().fabric(attr, fabric, context);
}

FRAMEWIRE_EXPORTED const char* fi_strerror(int errnum) { return functions().strerror(errnum); }
