#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "framewire/export.hpp"

namespace framewire {

/// Kinds of failure, told apart by what the caller can do next.
enum class Errc : std::uint8_t {
  invalid_argument,  ///< The call or its input is wrong: correct it.
  limit_exceeded,    ///< Past a stated limit: ask for less, or raise the limit.
  unsupported,       ///< This adapter, peer or build cannot do it.
  unavailable,       ///< The host lacks a device, library, port, permission or memory.
  full,              ///< Back-pressure: a queue is full or a pool is empty. Try again.
  timed_out,         ///< The time allowed ran out.
  closed,            ///< The object is closed, or its input has ended.
  refused,           ///< The peer said no.
  disconnected,      ///< The peer cannot be reached.
  malformed,         ///< Bytes from a peer or a file break their format.
  io,                ///< The operating system or a device failed.
};

FRAMEWIRE_API std::string_view to_string(Errc code) noexcept;

/// A failure: its kind, and one line that says what failed, with which value, and what to do.
class Error {
 public:
  Error(Errc code, std::string message) noexcept : code_(code), text_(std::move(message)) {}

  /// An error that allocates nothing. `literal` must live as long as the program.
  static Error fixed(Errc code, std::string_view literal) noexcept {
    Error error(code, {});
    error.literal_ = literal;
    return error;
  }

  [[nodiscard]] Errc code() const noexcept { return code_; }
  [[nodiscard]] std::string_view message() const noexcept {
    return text_.empty() ? literal_ : std::string_view(text_);
  }

  /// The same error, its message led by "`context`: ".
  [[nodiscard]] Error within(std::string_view context) const {
    return {code_, std::string(context).append(": ").append(message())};
  }

 private:
  Errc code_;
  std::string_view literal_;
  std::string text_;
};

/// A value or an Error. Reading the side that is absent throws std::bad_variant_access.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) noexcept : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const noexcept { return state_.index() == 0; }

  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }

  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

/// Success, made with `{}`, or an Error.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() noexcept = default;
  Result(Error error) noexcept : state_(std::move(error)) {}

  explicit operator bool() const noexcept { return state_.index() == 0; }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<std::monostate, Error> state_;
};

}  // namespace framewire
