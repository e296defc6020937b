#pragma once

#include <pthread.h>

#include <atomic>
#include <optional>
#include <vector>

#include "io/worker.hpp"
#include "net/socket_address.hpp"
#include "net/url.hpp"

namespace framewire::detail {

using Addresses = std::vector<SocketAddress>;

/// The addresses of a URL that needs no name service: a numeric host, or a local name.
std::optional<Result<Addresses>> literal_addresses(const Url& url);

/// A URL's addresses in its family order; never none. It may block for as long as DNS takes.
Result<Addresses> resolve(const Url& url);

/// Runs resolve() on a thread of its own, and wakes the worker. Destroying it interrupts it.
class Lookup : Pinned {
 public:
  Lookup(Url url, Worker& worker);
  ~Lookup();

  /// Null until it has ended.
  [[nodiscard]] const Result<Addresses>* outcome() const { return done_ ? &*outcome_ : nullptr; }

 private:
  static void* run(void* self);

  Url url_;
  Worker& worker_;
  std::optional<Result<Addresses>> outcome_;
  std::atomic<bool> done_ = false;
  std::optional<pthread_t> thread_;
};

}  // namespace framewire::detail
