#include "cdi_profile/media.hpp"

namespace framewire::detail::cdi_profile {
namespace {

using Colorimetry = ColorItems::Colorimetry;

constexpr std::uint32_t kMostLinesOf525 = 486;
constexpr std::uint32_t kMostLinesOf625 = 576;

// One name covers both the matrix and the primaries. A wrong matrix shows more, so it decides.
std::optional<Colorimetry> colorimetry_of(const Color& color, std::uint32_t height) {
  if (color.primaries == Primaries::dci_p3 || color.primaries == Primaries::display_p3) return {};
  if (color.primaries == Primaries::xyz) return Colorimetry::xyz;
  switch (color.matrix) {
    case Matrix::bt709: return Colorimetry::bt709;
    case Matrix::bt601_525:
    case Matrix::bt601_625: return Colorimetry::bt601;
    case Matrix::bt2020: return Colorimetry::bt2020;
    case Matrix::rgb:
    case Matrix::unspecified: break;
    default: return {};
  }
  switch (color.primaries) {
    case Primaries::bt709: return Colorimetry::bt709;
    case Primaries::bt601_525:
    case Primaries::bt601_625: return Colorimetry::bt601;
    case Primaries::bt2020: return Colorimetry::bt2020;
    default: return height <= kMostLinesOf625 ? Colorimetry::bt601 : Colorimetry::bt709;
  }
}

Color standard_color(Colorimetry colorimetry, std::uint32_t height) {
  switch (colorimetry) {
    case Colorimetry::bt601:
      if (height > kMostLinesOf525)
        return {Primaries::bt601_625, Transfer::bt601, Matrix::bt601_625};
      return {Primaries::bt601_525, Transfer::bt601, Matrix::bt601_525};
    case Colorimetry::bt709: return {Primaries::bt709, Transfer::bt709, Matrix::bt709};
    case Colorimetry::bt2020:
    case Colorimetry::bt2100: return {Primaries::bt2020, Transfer::bt2020, Matrix::bt2020};
    case Colorimetry::xyz: return {Primaries::xyz};
    case Colorimetry::aces: break;
  }
  return {};
}

}  // namespace

std::optional<ColorItems> items_of(const Color& color, std::uint32_t height) {
  const std::optional<Colorimetry> colorimetry = colorimetry_of(color, height);
  if (!colorimetry) return std::nullopt;
  ColorItems items{.colorimetry = *colorimetry};
  const bool is_hdr = color.transfer == Transfer::pq || color.transfer == Transfer::hlg;
  if (is_hdr && colorimetry == Colorimetry::bt2020) items.colorimetry = Colorimetry::bt2100;
  if (is_hdr || color.transfer == Transfer::linear || color.transfer == Transfer::st428) {
    items.transfer = color.transfer;
  }
  if (color.range != Range::unspecified) items.range = color.range;
  return items;
}

Color color_of(const ColorItems& items, Sampling sampling, std::uint32_t height) {
  Color color = standard_color(items.colorimetry, height);
  if (items.transfer != Transfer::bt709) color.transfer = items.transfer;
  if (sampling == Sampling::rgb) color.matrix = Matrix::rgb;
  color.range = items.range;
  return color;
}

}  // namespace framewire::detail::cdi_profile
