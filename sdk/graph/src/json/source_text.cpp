#include "json/source_text.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "json/document.hpp"

namespace framewire::detail::json {

namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

/// A graph starts with an ASCII character, so without a mark its zero bytes tell.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.size() < 4) return nullptr;
  if (bytes.starts_with("\0\0"sv)) return "UTF-32BE";
  if (bytes.substr(2, 2) == "\0\0"sv) return "UTF-32LE";
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return "UTF-16BE";
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return "UTF-16LE";
  return nullptr;
}

Result<std::string> transcode(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return fail(Errc::unsupported, "this system cannot read {}; save the file as UTF-8", encoding);
  }
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread != 0) {
    return fail(Errc::malformed, "the file starts as {} text, but byte {} is not", encoding,
                bytes.size() - unread);
  }
  text.resize(text.size() - room);
  return text;
}

/// Knows just enough of JSON to tell strings from what lies between them.
class Scanner {
 public:
  Scanner(std::string_view text, Problems& problems) : text_(text), problems_(problems) {}

  std::optional<StrictText> scan() && {
    strict_.text = text_;
    while (next_ < text_.size()) {
      if (!step()) return std::nullopt;
    }
    return std::move(strict_);
  }

 private:
  bool step() {
    const std::string_view rest = text_.substr(next_);
    if (rest.starts_with("//")) return blank(std::min(rest.find_first_of("\r\n"), rest.size()));
    if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      return end != std::string_view::npos ? blank(end + 2) : refuse("this comment has no end");
    }
    if (rest.starts_with(kNoBreakSpace)) return blank(kNoBreakSpace.size());
    if (" \t\r\n"sv.find(rest[0]) != std::string_view::npos) return blank(1);
    if (rest[0] == '\0') return refuse("a graph is text, and this is a zero byte");
    if (rest[0] == '\'' || rest.starts_with("“") || rest.starts_with("”") ||
        rest.starts_with("„")) {
      return refuse("text goes between straight double quotes (\")");
    }
    if (rest[0] == '#') return refuse("a comment starts with //");
    return token(rest);
  }

  bool token(std::string_view rest) {
    const char first = rest[0];
    const bool opens = first == '{' || first == '[';
    const bool closes = first == '}' || first == ']';
    const bool separates = first == ',' || first == ':';
    if (opens && ++levels_ > kMaxLevels) {
      return refuse(fmt::format("the file nests deeper than the limit of {} levels", kMaxLevels));
    }
    if (closes && levels_ > 0) --levels_;
    if (closes && comma_) strict_.text[*comma_] = ' ';
    comma_ = first == ',' && after_value_ ? std::optional(next_) : std::nullopt;
    after_value_ = !opens && !separates;
    if (!closes && !separates) strict_.starts.push_back(static_cast<Place>(next_));
    next_ += opens || closes || separates ? 1 : scalar_bytes(rest);
    return true;
  }

  static std::size_t scalar_bytes(std::string_view rest) {
    if (rest[0] != '"') {
      return std::min(rest.find_first_of(" \t\r\n,:{}[]\"/\xC2\0"sv, 1), rest.size());
    }
    std::size_t end = 1;
    while (end < rest.size() && rest[end] != '"' && rest[end] != '\n') {
      end += rest[end] == '\\' ? 2U : 1U;
    }
    return end + 1;
  }

  bool blank(std::size_t bytes) {
    std::fill_n(&strict_.text[next_], bytes, ' ');
    next_ += bytes;
    return true;
  }

  bool refuse(std::string_view why) {
    problems_.error(static_cast<Place>(next_), "{}", why);
    return false;
  }

  std::string_view text_;
  Problems& problems_;
  StrictText strict_;
  std::size_t next_ = 0;
  std::size_t levels_ = 0;
  bool after_value_ = false;
  std::optional<std::size_t> comma_;
};

}  // namespace

Result<std::string> read_bytes(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 65536> chunk{};
  while (file) {
    const std::size_t wanted = std::min(chunk.size(), kMaxFileBytes + 1 - bytes.size());
    const ssize_t got = read(file.get(), chunk.data(), wanted);
    if (got == 0) return bytes;
    if (got < 0 && errno != EINTR) break;
    if (got > 0) bytes.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return fail(Errc::invalid_argument, "cannot read the file: {}",
              std::generic_category().message(errno));
}

Result<std::string> to_utf8(std::string_view bytes) {
  if (bytes.size() > kMaxFileBytes) {
    return fail(Errc::limit_exceeded, "the file is larger than the limit of {} MiB",
                kMaxFileBytes >> 20U);
  }
  Result<std::string> text = std::string(bytes);
  if (const char* encoding = wide_encoding(bytes)) text = transcode(std::move(*text), encoding);
  FRAMEWIRE_TRY(text);
  std::string_view rest = *text;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  if (rest.ends_with('\x1a')) rest.remove_suffix(1);  // How DOS tools end a file.
  return std::string(rest);
}

std::optional<StrictText> make_strict(std::string_view utf8, Problems& problems) {
  return Scanner(utf8, problems).scan();
}

}  // namespace framewire::detail::json
