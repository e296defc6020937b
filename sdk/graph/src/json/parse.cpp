#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "json/document.hpp"
#include "json/source_text.hpp"

namespace framewire::detail::json {

namespace {

/// The parser's reason, without its own idea of the place or its echo of the text.
std::string syntax_reason(std::string_view what) {
  if (what.find("UTF-8") != std::string_view::npos) {
    return "this text is not UTF-8; save the file as UTF-8 or UTF-16";
  }
  if (what.find("after backslash") != std::string_view::npos) {
    return R"(a backslash in text is written \\)";
  }
  if (what.find("U+000A") != std::string_view::npos && what.find("invalid string") != what.npos) {
    return "this text has no closing quote";
  }
  const std::size_t dash = what.find(" - ");
  if (dash == std::string_view::npos) return "this number is too large";
  what.remove_prefix(dash + 3);
  what = what.substr(0, what.find("; last read"));
  if (what == "invalid literal") return "this is not JSON; text and keys go between double quotes";
  const bool lacks_comma = what.ends_with("expected '}'") || what.ends_with("expected ']'");
  const bool has_more = what.find("end of input") == std::string_view::npos;
  return printable(what) + (lacks_comma && has_more ? " or a comma" : "");
}

/// Takes nlohmann's SAX events, which come in the order of StrictText::starts.
class Builder {
 public:
  Builder(const StrictText& strict, Problems& problems) : strict_(strict), problems_(problems) {}

  bool null() { return add(Kind::null, "null"); }
  bool boolean(bool value) { return add(Kind::boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return add(Kind::number, std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return add(Kind::number, std::to_string(value)); }
  // The parser's own copy of the text has the locale's decimal mark.
  bool number_float(double /*value*/, const std::string& text) {
    return add(Kind::number, std::string_view(strict_.text).substr(start(), text.size()));
  }
  bool string(const std::string& text) { return add(Kind::string, text); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_array(std::size_t /*size*/) { return open(Kind::array); }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool end_array() { return close(); }
  bool end_object() { return close(); }

  bool key(const std::string& key) {
    member_ = {.key_place = start(), .key = keep(key)};
    ++taken_;
    member_->rejected = !open_.back().keys.insert(key).second;
    if (member_->rejected) problems_.error(member_->key_place, "duplicate key {}", quote(key));
    return true;
  }

  bool parse_error(std::size_t read, const std::string& /*token*/, const std::exception& error) {
    const auto last = static_cast<Place>(std::max<std::size_t>(read, 1) - 1);
    problems_.error(std::min(last, start()), "{}", syntax_reason(error.what()));
    return false;
  }

  Document document;

 private:
  struct Container {
    std::size_t index;
    std::set<std::string> keys;
  };

  [[nodiscard]] Place start() const {
    return taken_ < strict_.starts.size() ? strict_.starts[taken_]
                                          : static_cast<Place>(strict_.text.size());
  }

  Document::Slice keep(std::string_view text) {
    const auto begin = static_cast<std::uint32_t>(document.strings.size());
    document.strings += text;
    return {begin, static_cast<std::uint32_t>(text.size())};
  }

  bool add(Kind kind, std::string_view text) {
    Document::Entry entry = member_.value_or(Document::Entry{.key_place = start()});
    member_.reset();
    entry.kind = kind;
    entry.place = start();
    entry.end = static_cast<std::uint32_t>(document.entries.size() + 1);
    entry.text = keep(text);
    document.entries.push_back(entry);
    ++taken_;
    return true;
  }

  bool open(Kind kind) {
    open_.push_back({document.entries.size(), {}});
    return add(kind, {});
  }

  bool close() {
    document.entries[open_.back().index].end = static_cast<std::uint32_t>(document.entries.size());
    open_.pop_back();
    return true;
  }

  const StrictText& strict_;
  Problems& problems_;
  std::size_t taken_ = 0;
  std::optional<Document::Entry> member_;
  std::vector<Container> open_;
};

}  // namespace

std::optional<Document> Document::parse(std::string_view utf8, Problems& problems) {
  const auto strict = make_strict(utf8, problems);
  if (!strict) return std::nullopt;
  if (strict->starts.empty()) {
    problems.error(kWholeFile, "the file holds no graph");
    return std::nullopt;
  }
  Builder builder(*strict, problems);
  const char* text = strict->text.data();
  if (!nlohmann::json::sax_parse(text, text + strict->text.size(), &builder)) return std::nullopt;
  return std::move(builder.document);
}

}  // namespace framewire::detail::json
