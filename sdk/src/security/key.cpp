#include "framewire/key.hpp"

#include <fcntl.h>
#include <openssl/rand.h>

#include <cerrno>
#include <charconv>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "security/secret.hpp"

namespace framewire {
namespace {

using detail::fail;
using detail::KeyBytes;

constexpr std::string_view kKeyLabel = "framewire-key-";
constexpr std::size_t kMaxKeyFileBytes = 4096;

/// Text that holds a key, and that is wiped like one. It never outgrows its first allocation.
struct SecretText {
  SecretText() { text.reserve(2 * kMaxKeyFileBytes); }
  ~SecretText() { OPENSSL_cleanse(text.data(), text.size()); }

  std::string text;
};

/// Keeps the visible ASCII outside # comments, in lower case.
void keep_significant(std::string_view text, std::string& kept) {
  bool in_comment = false;
  for (const char letter : text) {
    in_comment = (in_comment || letter == '#') && letter != '\n' && letter != '\r';
    if (in_comment || letter <= ' ' || letter > '~') continue;
    kept += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
}

}  // namespace

Key::Key(std::shared_ptr<const KeyBytes> bytes) noexcept : bytes_(std::move(bytes)) {}

Result<Key> Key::generate() {
  auto key = std::make_shared<KeyBytes>();
  if (RAND_priv_bytes(key->bytes.data(), static_cast<int>(key->bytes.size())) != 1) {
    return Error::fixed(Errc::unavailable, "OpenSSL has no random numbers to make a key from");
  }
  return Key(std::move(key));
}

Result<Key> Key::parse(std::string_view text) {
  if (text.size() > kMaxKeyFileBytes) {
    return fail(Errc::malformed, "it is no key: it has more than {} bytes", kMaxKeyFileBytes);
  }
  SecretText decoded;
  FRAMEWIRE_TRY(detail::decode_text(text, decoded.text));
  SecretText significant;
  keep_significant(decoded.text, significant.text);
  std::string_view rest = significant.text;
  if (!rest.starts_with(kKeyLabel)) {
    return fail(Errc::malformed,
                "it is no key: it does not begin with {}1; make one with "
                "`framewire keygen`",
                kKeyLabel);
  }
  rest.remove_prefix(kKeyLabel.size());
  if (!rest.starts_with('1')) {
    return Error::fixed(Errc::unsupported, "it is a kind of key that this release does not know");
  }
  rest.remove_prefix(1);

  auto key = std::make_shared<KeyBytes>();
  if (rest.size() != 2 * key->bytes.size()) {
    return fail(Errc::malformed, "the key has {} digits, not {}", rest.size(),
                2 * key->bytes.size());
  }
  for (unsigned char& byte : key->bytes) {
    if (std::from_chars(rest.data(), rest.data() + 2, byte, 16).ptr != rest.data() + 2) {
      return Error::fixed(Errc::malformed, "the key has a digit that is not hexadecimal");
    }
    rest.remove_prefix(2);
  }
  return Key(std::move(key));
}

Result<Key> Key::load(const std::string& path) {
  const std::string action = fmt::format("cannot read key file {}", detail::printable(path));
  SecretText content;
  FRAMEWIRE_TRY(detail::read_up_to(path, kMaxKeyFileBytes, action, content.text));
  auto key = parse(content.text);
  if (!key) return key.error().within(action);
  return key;
}

Result<void> Key::save(const std::string& path) const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  SecretText line;
  line.text.append(kKeyLabel).append("1 ");
  for (const unsigned byte : bytes_->bytes) {
    line.text.append(1, kDigits[byte >> 4U]).append(1, kDigits[byte & 15U]);
  }
  line.text += '\n';

  const std::string action = fmt::format("cannot write key file {}", detail::printable(path));
  const detail::Descriptor file(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return detail::system_error(action, errno);
  errno = ENOSPC;  // What a short write means.
  const auto size = static_cast<ssize_t>(line.text.size());
  if (::write(file.get(), line.text.data(), line.text.size()) == size && ::fsync(file.get()) == 0) {
    return {};
  }
  const int problem = errno;
  ::unlink(path.c_str());
  return detail::system_error(action, problem);
}

}  // namespace framewire
