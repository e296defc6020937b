#include "net/lookup.hpp"

#include <netdb.h>

#include <algorithm>
#include <iterator>

#include "base/errors.hpp"
#include "base/signals.hpp"

namespace framewire::detail {
namespace {

Result<Addresses> in_family_order(Addresses addresses, const Url& url) {
  const FamilyOrder order = url.family;
  const bool wants_ipv4 = order == FamilyOrder::ipv4_first || order == FamilyOrder::ipv4_only;
  const auto is_second_choice = [&](const SocketAddress& one) {
    return order != FamilyOrder::system && (one.family() == AF_INET) != wants_ipv4;
  };
  Addresses others;
  std::copy_if(addresses.begin(), addresses.end(), std::back_inserter(others), is_second_choice);
  std::erase_if(addresses, is_second_choice);
  if (order != FamilyOrder::ipv4_only && order != FamilyOrder::ipv6_only) {
    addresses.insert(addresses.end(), others.begin(), others.end());
  }
  if (addresses.empty()) {
    return fail(Errc::unavailable, "{} has no IPv{} address", url.host, wants_ipv4 ? 4 : 6);
  }
  return addresses;
}

/// getaddrinfo() can be interrupted only by cancelling its thread, which POSIX provides for.
Result<Addresses> ask_name_service(const Url& url, bool cancellable) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (cancellable) ::pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
  const int problem = ::getaddrinfo(url.host.c_str(), nullptr, &hints, &found);
  if (cancellable) ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  if (problem != 0) {
    return fail(Errc::unavailable, "cannot look up host {}: {}", url.host, ::gai_strerror(problem));
  }
  Addresses addresses;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    addresses.push_back(SocketAddress(one->ai_addr, one->ai_addrlen).with_port(url.port));
  }
  ::freeaddrinfo(found);
  return in_family_order(std::move(addresses), url);
}

}  // namespace

std::optional<Result<Addresses>> literal_addresses(const Url& url) {
  if (url.is_local()) return Addresses{SocketAddress::abstract("framewire/" + url.host)};
  const auto address = SocketAddress::numeric(url.host, url.port);
  if (!address) return std::nullopt;
  return in_family_order({*address}, url);
}

Result<Addresses> resolve(const Url& url) {
  auto literal = literal_addresses(url);
  return literal ? *std::move(literal) : ask_name_service(url, false);
}

Lookup::Lookup(Url url, Worker& worker)
    : url_(std::move(url)), worker_(worker), outcome_(literal_addresses(url_)) {
  if (!outcome_) {
    const SignalsBlocked blocked;
    const int problem = ::pthread_create(&thread_.emplace(), nullptr, &Lookup::run, this);
    if (problem == 0) return;
    thread_.reset();
    outcome_ = system_error("cannot start a thread for a look-up", problem);
  }
  done_ = true;
}

Lookup::~Lookup() {
  if (!thread_) return;
  if (!done_) ::pthread_cancel(*thread_);
  ::pthread_join(*thread_, nullptr);
}

void* Lookup::run(void* self) {
  auto& lookup = *static_cast<Lookup*>(self);
  lookup.outcome_ = ask_name_service(lookup.url_, true);
  lookup.done_ = true;
  lookup.worker_.wake();
  return nullptr;
}

}  // namespace framewire::detail
