#include "adapters/fabric/domain.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/locked_memory.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace framewire::detail::fabric {
namespace {

/// For providers that let us choose. The top bit stays clear: all ones means "no key".
std::uint64_t choose_key(std::size_t key_bytes) {
  const std::size_t bits = key_bytes == 0 || key_bytes > 8 ? 64 : key_bytes * 8;
  return random_bits() >> (65 - bits);
}

}  // namespace

Result<void> check_efa_release(const Info& offer) {
  // rxr_ep_close() frees the inner endpoint, and then frees a pointer that it reads from there.
  if (!offer.is_efa() || offer.library().version() != FI_VERSION(1, 17)) return {};
  return fail(Errc::unsupported,
              "libfabric 1.17 ({}) uses freed memory whenever it closes an EFA endpoint; put a "
              "later release, such as that of AWS's EFA installer, in LD_LIBRARY_PATH",
              offer.library().path());
}

Result<std::unique_ptr<Domain>> Domain::open(Info offer) {
  FRAMEWIRE_TRY(check_efa_release(offer));
  auto domain = std::make_unique<Domain>(std::move(offer));
  const Info& info = domain->info_;
  const Library& library = info.library();
  const std::string action = fmt::format("cannot open {} of {}", info.domain(), info.provider());

  fid_fabric* fabric = nullptr;
  FRAMEWIRE_TRY(
      library.check(action, library.functions().fabric(info->fabric_attr, &fabric, nullptr)));
  domain->fabric_.reset(fabric);

  fid_domain* opened = nullptr;
  FRAMEWIRE_TRY(library.check(action, fi_domain(fabric, info.get(), &opened, nullptr)));
  domain->domain_.reset(opened);
  return domain;
}

Result<Region> Domain::register_memory(std::span<const std::byte> memory, std::uint64_t access) {
  const fi_domain_attr& rules = *info_->domain_attr;
  const std::uint64_t key =
      (rules.mr_mode & FI_MR_PROV_KEY) != 0 ? 0 : choose_key(rules.mr_key_size);
  fid_mr* region = nullptr;
  const int status =
      fi_mr_reg(get(), memory.data(), memory.size(), access, 0, key, 0, &region, nullptr);
  if (status != 0) {
    return pinning_error(
        library(),
        fmt::format("cannot register {} with {}", describe_bytes(memory.size()), info_.domain()),
        status, memory.size());
  }
  const bool by_address = (rules.mr_mode & FI_MR_VIRT_ADDR) != 0;
  return Region(region, by_address ? 0 : reinterpret_cast<std::uintptr_t>(memory.data()));
}

Error pinning_error(const Library& library, std::string_view action, long status,
                    std::uint64_t bytes) {
  // libfabric's codes below FI_ERRNO_OFFSET are errno values.
  const auto number = static_cast<int>(-status);
  if (!is_locked_memory_failure(number)) return library.error(action, status);
  return detail::pinning_error(action, bytes, number);
}

}  // namespace framewire::detail::fabric
