#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/result.hpp"

namespace framewire {

namespace detail {
struct KeyBytes;
struct KeyAccess;
}  // namespace detail

/// A pre-shared key of 256 bits. Its bytes show in no error, log or status, and are wiped when its
/// last copy goes.
class FRAMEWIRE_API Key {
 public:
  static Result<Key> generate();

  /// Reads the text of a key file: "framewire-key-1 " and 64 hexadecimal digits.
  static Result<Key> parse(std::string_view text);
  static Result<Key> load(const std::string& path);

  /// Writes a new file that only its owner can read. It never replaces one.
  Result<void> save(const std::string& path) const;

 private:
  friend struct detail::KeyAccess;
  explicit Key(std::shared_ptr<const detail::KeyBytes> bytes) noexcept;
  std::shared_ptr<const detail::KeyBytes> bytes_;
};

}  // namespace framewire
