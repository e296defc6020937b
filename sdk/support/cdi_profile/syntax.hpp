#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"

// The syntax of a baseline config, for every reader of one: "name=value; name; name=value;".
namespace framewire::detail::cdi_profile {

inline bool same_ignoring_case(std::string_view left, std::string_view right) {
  return left.size() == right.size() && lower_case(left) == lower_case(right);
}

struct Item {
  std::string_view name;
  std::string_view value;  ///< Empty for an item without one.
};

/// A value as the SDK writes it today. Up to release 2.2 a comma followed the width, and up to 2.0
/// the parts of SMPTE's standards had an underscore.
inline std::string_view current_spelling(std::string_view value) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kRespelled{
      {{"ST2065_1", "ST2065-1"}, {"ST2065_3", "ST2065-3"}, {"ST428_1", "ST428-1"}}};
  if (value.ends_with(',')) value.remove_suffix(1);
  for (const auto& [early, current] : kRespelled) {
    if (same_ignoring_case(value, early)) return current;
  }
  return value;
}

/// The items refer to `text`, which ends at its first zero byte.
inline std::vector<Item> split_items(std::string_view text) {
  std::vector<Item> items;
  for (text = text.substr(0, text.find('\0')); !text.empty();) {
    const std::string_view item = text.substr(0, text.find_first_of("; "));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    const std::string_view name = item.substr(0, item.find('='));
    const std::string_view value = item.substr(std::min(item.size(), name.size() + 1));
    if (!name.empty()) items.push_back({name, current_spelling(value)});
  }
  return items;
}

inline std::optional<std::string_view> find_item(const std::vector<Item>& items,
                                                 std::string_view name) {
  for (const Item& item : items) {
    if (same_ignoring_case(item.name, name)) return item.value;
  }
  return std::nullopt;
}

}  // namespace framewire::detail::cdi_profile
