#include "plan/claims.hpp"

#include <filesystem>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail {

namespace {

/// Empty for every address of a host.
std::string listening_address(const Url& url) {
  const std::string address = lower_case(url.host);
  if (address == "localhost") return "127.0.0.1";
  return url.is_local() || address == "0.0.0.0" || address == "::" ? "" : address;
}

}  // namespace

bool is_loopback(const Url& url) {
  const std::string address = listening_address(url);
  return url.is_local() || address.starts_with("127.") || address == "::1";
}

void Claims::listen(const Url& url, const Claimant& claimant) {
  if (!url.is_local() && url.port == 0) return;
  const std::string port =
      url.is_local() ? "shared memory " + json::quote(url.host) : fmt::format("port {}", url.port);
  const std::string address = listening_address(url);
  // Hosts that meet at one address are on one machine, so an address is also claimed for them all.
  const std::string everywhere(1, '\0');
  for (const std::string& host : {claimant.host, everywhere}) {
    if (host == everywhere && address.empty() && !url.is_local()) return;
    auto& holders = ports_[{host, port}];
    auto holder = address.empty() ? holders.begin() : holders.find(address);
    if (holder == holders.end()) holder = holders.find("");
    if (holder != holders.end()) {
      problems_.error(claimant.place, "{} is used twice: {} listens there too", port,
                      holder->second);
      return;
    }
    holders.emplace(address, claimant.title);
  }
}

void Claims::use_file(const std::string& path, bool writes, const Claimant& claimant) {
  std::error_code error;
  std::string name =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) name = path;
  if (path == "-") name = writes ? "standard output" : "standard input";
  const bool exclusive = writes || path == "-";
  const auto rival_in = [&](auto& uses, const auto& key) -> const std::string* {
    const auto [use, is_new] = uses.try_emplace(key, FileUse{claimant.title, exclusive});
    return !is_new && (exclusive || use->second.exclusive) ? &use->second.title : nullptr;
  };
  const std::string shown = path == "-" ? name : json::quote(path);
  if (const auto* rival = rival_in(files_, std::pair(claimant.host, name))) {
    problems_.error(claimant.place, "{} is used twice: {} has it too", shown, *rival);
  }
  if (const auto* rival = rival_in(files_of_all_hosts_, name); rival && as_one_machine_) {
    as_one_machine_ = fail(Errc::invalid_argument,
                           "{} and {} both use {}, so their hosts cannot run on one machine",
                           *rival, claimant.title, shown);
  }
}

}  // namespace framewire::detail
