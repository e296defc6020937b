#include "connection/adapter.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "base/errors.hpp"
#include "cdi_logger_api.h"
#include "common/boundary.hpp"

namespace framewire::detail::cdi_api {
namespace {

// By CdiAdapterTypeSelection.
constexpr std::array<std::string_view, 3> kProviders{"efa", "udp", "sockets"};
// By LogLevel.
constexpr std::array kEngineLevels{kLogDebug, kLogInfo, kLogWarning, kLogError};

constexpr std::uint64_t kHugePageBytes = std::uint64_t{2} << 20;

Result<UserMemory> map_transmit_memory(std::uint64_t bytes) {
  if (bytes == 0) return UserMemory{};
  // A size that wraps becomes 0, which mmap() refuses.
  const std::uint64_t mapped = (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  void* const start =
      ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    return fail(Errc::unavailable, "no memory for a tx_buffer_size_bytes of {}", bytes);
  }
  ::madvise(start, mapped, MADV_HUGEPAGE);
  return UserMemory{{static_cast<std::byte*>(start), mapped},
                    MemoryOwner(start, [mapped](void* memory) { ::munmap(memory, mapped); })};
}

/// "tcp" for "TCP" or "tcp://", and nothing for "auto".
std::string scheme_in(std::string_view text) {
  if (text.ends_with("://")) text.remove_suffix(3);
  std::string scheme(text);
  std::transform(scheme.begin(), scheme.end(), scheme.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return scheme == "auto" ? "" : scheme;
}

}  // namespace

Result<std::shared_ptr<NetworkAdapter>> NetworkAdapter::create(CdiAdapterHandle handle,
                                                               const CdiAdapterData& data) {
  if (data.adapter_type > kCdiAdapterTypeSocketLibfabric ||
      text_of(data.adapter_ip_addr_str).empty()) {
    return fail(Errc::invalid_argument, "an adapter needs an adapter_ip_addr_str and a known type");
  }
  auto memory = map_transmit_memory(data.tx_buffer_size_bytes);
  FRAMEWIRE_TRY(memory);

  auto adapter = std::make_shared<NetworkAdapter>();
  adapter->handle_ = handle;
  adapter->address_ = data.adapter_ip_addr_str;
  adapter->memory_ = *std::move(memory);
  adapter->libfabric_ = text_of(::secure_getenv("FRAMEWIRE_CDI_LIBFABRIC"));

  const std::string_view choice = text_of(::secure_getenv("FRAMEWIRE_CDI_ADAPTER"));
  const std::size_t question = choice.find('?');
  adapter->scheme_ = choice.empty() ? "cdi" : scheme_in(choice.substr(0, question));
  if (question != std::string_view::npos) adapter->options_ = choice.substr(question + 1);
  if (adapter->scheme_ == "cdi" && adapter->options_.find("provider=") == std::string::npos) {
    adapter->options_ += fmt::format("{}provider={}", adapter->options_.empty() ? "" : "&",
                                     kProviders[data.adapter_type]);
  }
  return adapter;
}

Result<std::string> NetworkAdapter::url(std::string_view host, int port,
                                        std::string_view bind) const {
  if (host.empty() || port < 1 || port > UINT16_MAX) {
    return fail(Errc::invalid_argument,
                "a connection needs an address and a dest_port from 1 to 65535, not '{}' and {}",
                host, port);
  }
  std::string url = scheme_.empty() ? "" : scheme_ + "://";
  std::string options = options_;
  if (scheme_ == "shm") {
    url += fmt::format("cdi-{}", port);
  } else {
    const bool is_ipv6 = host.find(':') != std::string_view::npos;
    url += is_ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
    if (!bind.empty()) options += fmt::format("{}bind={}", options.empty() ? "" : "&", bind);
  }
  return options.empty() ? url : url + "?" + options;
}

Result<std::shared_ptr<Engine>> NetworkAdapter::engine(int shared_id, int core, CdiLogHandle log) {
  const std::lock_guard lock(mutex_);
  if (shared_id > 0) {
    log = nullptr;
    if (auto shared = engines_[shared_id].engine.lock()) {
      if (engines_[shared_id].core == core) return shared;
      return fail(Errc::invalid_argument, "shared_thread_id {} has the thread_core_num {}, not {}",
                  shared_id, engines_[shared_id].core, core);
    }
  }
  EngineOptions options{.log_level = LogLevel::debug, .libraries = {.libfabric = libfabric_}};
  if (core >= 0) options.cores = {static_cast<std::uint32_t>(core)};
  options.log = [log](LogLevel level, std::string_view line) {
    CdiLogger(log, kLogComponentGeneric, kEngineLevels[static_cast<std::size_t>(level)], nullptr, 0,
              "%.*s", static_cast<int>(line.size()), line.data());
  };
  auto created = Engine::create(std::move(options));
  FRAMEWIRE_TRY(created);
  auto engine = std::make_shared<Engine>(*std::move(created));
  if (shared_id > 0) engines_[shared_id] = {engine, core};
  return engine;
}

}  // namespace framewire::detail::cdi_api
