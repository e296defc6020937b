#include <charconv>

#include "json/document.hpp"

namespace framewire::detail::json {

double Value::number() const {
  double number = 0;
  std::from_chars(text().data(), text().data() + text().size(), number);
  return number;
}

std::vector<Value> Value::children() const {
  std::vector<Value> children;
  for (std::uint32_t child = index_ + 1; child < entry().end;
       child = document_->entries[child].end) {
    if (!document_->entries[child].rejected) children.emplace_back(*document_, child);
  }
  return children;
}

std::optional<Value> Value::member(std::string_view key) const {
  for (std::uint32_t child = index_ + 1; child < entry().end;
       child = document_->entries[child].end) {
    if (slice(document_->entries[child].key) == key) return Value(*document_, child);
  }
  return std::nullopt;
}

std::optional<Value> Value::find(std::string_view key) const {
  const auto found = member(key);
  return found && !found->entry().rejected ? found : std::nullopt;
}

bool Value::mentions(std::string_view key) const { return member(key).has_value(); }

}  // namespace framewire::detail::json
