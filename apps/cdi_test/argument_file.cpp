#include "argument_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "failure.hpp"
#include "file.hpp"

namespace framewire::cdi_test {
namespace {

constexpr std::size_t kMaxArgumentFileBytes = std::size_t{1} << 20;
constexpr std::string_view kBlanks = " \t\r\n\f\v";

Result<std::string> read_text(const std::string& path) {
  const File file = open_file(path, "rbe");
  if (!file) return file_error("@FILE", "open", path);
  std::string text(kMaxArgumentFileBytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (std::ferror(file.get()) != 0) return file_error("@FILE", "read", path);
  if (text.size() > kMaxArgumentFileBytes) return wrong_call("@{} is longer than 1 MiB", path);
  return text;
}

/// Windows shells write UTF-16 behind a byte order mark. Any other text is left as it is.
std::string to_utf8(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) return text.substr(3);
  if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) return text;
  const iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) return text;
  std::string converted(2 * text.size(), '\0');
  char* from = text.data();
  char* to = converted.data();
  std::size_t unread = text.size();
  std::size_t room = converted.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  converted.resize(converted.size() - room);
  return unread == 0 ? converted : text;
}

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
  auto bytes = read_text(path);
  FRAMEWIRE_TRY(bytes);
  const std::string text = to_utf8(*std::move(bytes));
  if (text.find('\0') != std::string::npos) return wrong_call("@{} is not a text file", path);
  auto words = split_words(text);
  if (!words) return words.error().within("@" + path);
  if (words->empty()) return wrong_call("@{} holds no arguments", path);
  return words;
}

}  // namespace framewire::cdi_test
