#pragma once

#include <array>

#include "cdi_utility_api.h"

namespace framewire::detail::cdi_api {

/// The table of an enumeration that counts from 0, with its closing row.
template <typename... Names>
constexpr std::array<CdiEnumStringKey, sizeof...(Names) + 1> name_table(Names... names) {
  int value = 0;
  return {{CdiEnumStringKey{value++, names}..., {CDI_INVALID_ENUM_VALUE, nullptr}}};
}

}  // namespace framewire::detail::cdi_api
