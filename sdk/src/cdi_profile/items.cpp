#include "cdi_profile/items.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "media/format_words.hpp"

namespace framewire::detail::cdi_profile {

bool same_ignoring_case(std::string_view left, std::string_view right) {
  return left.size() == right.size() && lower_case(left) == lower_case(right);
}

ItemWriter::ItemWriter(Profile profile) : profile_(profile) {
  add("cdi_profile_version", profile == Profile::v01_00 ? "01.00" : "02.00");
}

void ItemWriter::add(std::string_view name, std::string_view value) {
  if (!text_.empty()) text_ += ' ';
  text_ += name;
  if (!value.empty()) text_.append("=").append(value);
  text_ += ';';
}

ItemReader::ItemReader(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find_first_of("; "));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    const std::string_view name = item.substr(0, item.find('='));
    if (!name.empty())
      items_.emplace_back(name, item.substr(std::min(item.size(), name.size() + 1)));
  }
}

std::optional<std::string_view> ItemReader::find(std::string_view name) const {
  for (const auto& [item, value] : items_) {
    if (same_ignoring_case(item, name)) return value;
  }
  return std::nullopt;
}

Result<void> ItemReader::numbers(std::string_view name, std::string_view separators,
                                 std::span<std::uint32_t> values) const {
  std::string_view rest = find(name).value_or("");
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t end = rest.find_first_of(separators.substr(index, 1));
    const std::optional<std::uint64_t> number = parse_unsigned(rest.substr(0, end));
    if (!number || *number > UINT32_MAX) return wrong(name);
    values[index] = static_cast<std::uint32_t>(*number);
    if (end == std::string_view::npos) break;
    rest.remove_prefix(end + 1);
  }
  return {};
}

Error ItemReader::wrong(std::string_view name) const {
  const std::optional<std::string_view> value = find(name);
  if (!value) return fail(Errc::malformed, "the AWS CDI config lacks its \"{}\" item", name);
  return fail(Errc::malformed, "the AWS CDI config's \"{}\" cannot be {}", name, excerpt(*value));
}

}  // namespace framewire::detail::cdi_profile
