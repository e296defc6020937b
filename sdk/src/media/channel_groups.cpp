#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "framewire/audio.hpp"
#include "framewire/format.hpp"
#include "media/format_words.hpp"

namespace framewire::detail::pcm {
namespace {

struct GroupKind {
  std::string_view symbol;
  std::uint32_t channels;
};

constexpr auto kGroupKinds = std::to_array<GroupKind>(
    {{"M", 1}, {"DM", 2}, {"ST", 2}, {"LtRt", 2}, {"51", 6}, {"71", 8}, {"222", 24}, {"SGRP", 4}});

/// FFmpeg's layouts with a group's channels in a group's order. Its 7.1 has the rear pair before
/// the side pair, and its 22.2 differs too.
constexpr auto kLayoutSymbols = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"mono", "M"}, {"stereo", "ST"}, {"downmix", "LtRt"}, {"5.1", "51"}, {"5.1(side)", "51"}});

ChannelGroup undefined_group(std::uint32_t first_channel, std::uint32_t channels) {
  return {fmt::format("U{:02}", channels), first_channel, channels};
}

Result<ChannelGroup> read_group(std::string_view symbol, std::uint32_t first_channel) {
  const std::string plain = lower_case(symbol);
  for (const GroupKind& kind : kGroupKinds) {
    if (lower_case(kind.symbol) != plain) continue;
    return ChannelGroup{std::string(kind.symbol), first_channel, kind.channels};
  }
  if (plain.size() == 3 && plain.front() == 'u') {
    const auto channels = static_cast<std::uint32_t>(parse_unsigned(plain.substr(1)).value_or(0));
    if (channels > 0) return undefined_group(first_channel, channels);
  }
  return fail(Errc::invalid_argument,
              "{} is not a channel group: use M, DM, ST, LtRt, 51, 71, 222, SGRP or U01 to U64",
              excerpt(symbol));
}

/// The symbols that a channel order lists, each followed by a comma.
Result<std::string> listed_symbols(std::string_view order) {
  constexpr std::string_view kOpening = "smpte2110.(";
  const std::string plain = lower_case(order);
  for (const auto& [layout, symbol] : kLayoutSymbols) {
    if (layout == plain) return std::string(symbol) + ',';
  }
  if (!plain.starts_with("smpte2110")) return std::string();
  if (!plain.starts_with(kOpening) || !plain.ends_with(')')) {
    return fail(Errc::invalid_argument, "the channel order {} is not like SMPTE2110.(51,ST)",
                excerpt(order));
  }
  std::string symbols(order.substr(kOpening.size()));
  symbols.back() = ',';
  return symbols;
}

}  // namespace
}  // namespace framewire::detail::pcm

namespace framewire {

Result<std::vector<ChannelGroup>> channel_groups(const AudioFormat& format) {
  FRAMEWIRE_TRY(validate(format));
  const auto symbols = detail::pcm::listed_symbols(format.channel_order);
  FRAMEWIRE_TRY(symbols);
  std::vector<ChannelGroup> groups;
  std::uint32_t named = 0;
  for (std::string_view rest = *symbols; !rest.empty(); rest.remove_prefix(rest.find(',') + 1)) {
    auto group =
        detail::pcm::read_group(detail::trim_blanks(rest.substr(0, rest.find(','))), named);
    FRAMEWIRE_TRY(group);
    named += group->channels;
    groups.push_back(*std::move(group));
  }
  if (named > format.channels) {
    return detail::fail(Errc::invalid_argument, "the channel order {} names {} channels of {}",
                        detail::excerpt(format.channel_order), named, format.channels);
  }
  if (named < format.channels) {
    groups.push_back(detail::pcm::undefined_group(named, format.channels - named));
  }
  return groups;
}

std::string channel_order(std::span<const ChannelGroup> groups) {
  std::string symbols;
  for (const ChannelGroup& group : groups) {
    symbols.append(symbols.empty() ? "" : ",").append(group.symbol);
  }
  return fmt::format("SMPTE2110.({})", symbols);
}

}  // namespace framewire
