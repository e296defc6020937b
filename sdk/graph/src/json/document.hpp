#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "json/problems.hpp"

namespace framewire::detail::json {

inline constexpr std::size_t kMaxLevels = 64;

enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

class Value;

/// A JSON text as its values, in the order in which they are written, each with its place.
struct Document {
  struct Slice {
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
  };
  struct Entry {
    Kind kind = Kind::null;
    bool rejected = false;
    Place place = 0;
    Place key_place = 0;
    std::uint32_t end = 0;  ///< The index after its last descendant.
    Slice key{};
    Slice text{};
  };

  /// Takes comments and trailing commas. Nothing if the text is not JSON.
  static std::optional<Document> parse(std::string_view utf8, Problems& problems);

  [[nodiscard]] Value root();

  std::vector<Entry> entries;
  std::string strings;
};

/// A handle to one value of a document that stays where it is.
class Value {
 public:
  Value(Document& document, std::uint32_t index) noexcept : document_(&document), index_(index) {}

  [[nodiscard]] Kind kind() const noexcept { return entry().kind; }
  [[nodiscard]] Place place() const noexcept { return entry().place; }
  /// Of a member of an object; otherwise the same as place().
  [[nodiscard]] Place key_place() const noexcept { return entry().key_place; }
  [[nodiscard]] std::string_view key() const { return slice(entry().key); }
  /// A string's contents, or another scalar as it is written.
  [[nodiscard]] std::string_view text() const { return slice(entry().text); }
  [[nodiscard]] double number() const;

  /// The items of an array or the members of an object, without the rejected ones.
  [[nodiscard]] std::vector<Value> children() const;
  [[nodiscard]] std::optional<Value> find(std::string_view key) const;
  /// Whether the member is written, even if it has been rejected.
  [[nodiscard]] bool mentions(std::string_view key) const;

  /// Hides a value whose fault has been reported, so that it causes no further errors.
  void reject() const noexcept { document_->entries[index_].rejected = true; }

 private:
  [[nodiscard]] const Document::Entry& entry() const noexcept { return document_->entries[index_]; }
  [[nodiscard]] std::string_view slice(Document::Slice part) const {
    return std::string_view(document_->strings).substr(part.begin, part.size);
  }
  [[nodiscard]] std::optional<Value> member(std::string_view key) const;

  Document* document_;
  std::uint32_t index_;
};

inline Value Document::root() { return {*this, 0}; }

}  // namespace framewire::detail::json
