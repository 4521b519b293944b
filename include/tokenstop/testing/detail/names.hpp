#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Declares an enum and keeps its spelling, from which reports, the bridge and Python get its
/// names.
#define TOKENSTOP_DETAIL_ENUM(Enum, ...)           \
  enum class Enum : std::uint32_t { __VA_ARGS__ }; \
  constexpr std::string_view spelling_of(Enum /*any*/) { return #__VA_ARGS__; }

namespace tokenstop::testing::detail {

/// The names in "AtByte, WholeTokens = 1", in snake case.
inline std::vector<std::string> snake_names(std::string_view spelling) {
  std::vector<std::string> names(1);
  bool is_value = false;
  for (const char byte : spelling) {
    is_value = byte == '=' || (is_value && byte != ',');
    if (byte == ',') names.emplace_back();
    if (is_value || byte == ',' || byte == ' ') continue;
    const bool is_capital = byte >= 'A' && byte <= 'Z';
    if (is_capital && !names.back().empty()) names.back() += '_';
    names.back() += is_capital ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
  return names;
}

/// In the order of the enumerators.
template <class Enum>
const std::vector<std::string>& names_of() {
  static const std::vector<std::string> names = snake_names(spelling_of(Enum{}));
  return names;
}

}  // namespace tokenstop::testing::detail
