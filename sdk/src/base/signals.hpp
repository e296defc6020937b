#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

#include "base/pinned.hpp"

namespace framewire::detail {

/// Threads that start while this lives take no signal: the application's handlers stay on its own
/// threads, and the SIGPIPE that splice() raises goes nowhere.
class SignalsBlocked : Pinned {
 public:
  SignalsBlocked() noexcept {
    sigset_t all;
    ::sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) ::sigdelset(&all, fault);
    ::pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace framewire::detail
