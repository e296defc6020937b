#include "argument_file.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/text_file.hpp"
#include "failure.hpp"

namespace framewire::cdi_test {
namespace {

constexpr std::size_t kMaxArgumentFileBytes = std::size_t{1} << 20;
constexpr std::string_view kBlanks = " \t\r\n\f\v";

/// Takes the word that starts `text`; nothing if its line ends inside quotes.
std::optional<std::string> take_word(std::string_view& text) {
  std::string word;
  bool quoted = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char letter = text.front();
    if (letter == '\n' || (!quoted && kBlanks.find(letter) != std::string_view::npos)) break;
    if (letter == '"') {
      quoted = !quoted;
    } else {
      word += letter;
    }
  }
  return quoted ? std::nullopt : std::optional(word);
}

Result<std::vector<std::string>> split_words(const std::string_view whole) {
  std::vector<std::string> words;
  for (std::string_view text = whole;;) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    if (text.empty()) return words;
    if (text.front() == '#') {
      text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
      continue;
    }
    auto word = take_word(text);
    if (!word) {
      return wrong_call("line {} has a quote that is not closed",
                        1 + std::count(whole.data(), text.data(), '\n'));
    }
    // What continues a line in a shell script.
    if (*word != "\\") words.push_back(*std::move(word));
  }
}

}  // namespace

Result<std::vector<std::string>> read_argument_file(const std::string& path) {
  std::string bytes;
  const std::string action = fmt::format("@FILE: cannot read '{}'", path);
  FRAMEWIRE_TRY(detail::read_up_to(path, kMaxArgumentFileBytes, action, bytes));
  if (bytes.size() > kMaxArgumentFileBytes) return wrong_call("@{} is longer than 1 MiB", path);
  std::string text;
  if (!detail::decode_text(bytes, text) || text.find('\0') != std::string::npos) {
    return wrong_call("@{} is not a text file", path);
  }
  auto words = split_words(text);
  if (!words) return words.error().within("@" + path);
  if (words->empty()) return wrong_call("@{} holds no arguments", path);
  return words;
}

}  // namespace framewire::cdi_test
