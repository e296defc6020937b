#pragma once

// Endpoint options by number, since the headers that we build with may be older than the library
// that we load. A library that lacks one answers -FI_ENOPROTOOPT.

namespace framewire::detail::fabric {

inline constexpr int kOptionMaxMessageBytes = 12;  ///< FI_OPT_MAX_MSG_SIZE, a size_t.
inline constexpr int kOptionMaxRmaBytes = 14;      ///< FI_OPT_MAX_RMA_SIZE, a size_t.

inline constexpr int kOptionEfaRnrRetry = -(0xefa << 16);               ///< A size_t.
inline constexpr int kOptionEfaEmulatedRead = kOptionEfaRnrRetry + 1;   ///< A bool.
inline constexpr int kOptionEfaEmulatedWrite = kOptionEfaRnrRetry + 2;  ///< A bool.

}  // namespace framewire::detail::fabric
