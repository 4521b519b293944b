#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "items.hpp"

namespace tokenstop::detail::regex {

inline constexpr std::size_t max_look_behind = 255;  // characters
inline constexpr std::size_t max_caseless_ranges = 16;

/// Whether `flag` is set anywhere. It may err towards yes.
inline bool may_set_flag(std::string_view source, char flag) {
  for (; !source.empty(); source.remove_prefix(1)) {
    if (flags_of(source).find(flag) != std::string_view::npos) return true;
  }
  return false;
}

/// PCRE2 visits every character of a caseless range as it compiles, which takes 5 ms for all of
/// Unicode. This is an upper bound, from the text alone, on such ranges that pass U+07FF.
inline std::size_t caseless_ranges(std::string_view source) {
  if (!may_set_flag(source, 'i')) return 0;
  std::size_t dashes = 0;
  std::size_t high_characters = 0;
  for (; !source.empty(); source.remove_prefix(1)) {
    if (source[0] == '-') ++dashes;
    if (static_cast<unsigned char>(source[0]) >= 0xE0) ++high_characters;
    if (begins_with_any(source, {"\\x{", "\\o{", "\\N{"})) ++high_characters;
  }
  return (std::min)(dashes, high_characters);
}

/// Whether some alternative has nothing after an anchor but closing brackets, as in `a(?:$|\n)`.
inline bool ends_in_anchor(const std::vector<Item>& items) {
  std::vector<bool> group_is_last = {true};
  bool last = true;
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    switch (item->kind) {
      case Item::Flags: break;
      case Item::Close: group_is_last.push_back(last); break;
      case Item::Or: last = group_is_last.back(); break;
      case Item::Open:
      case Item::LookBehind:
        if (group_is_last.size() > 1) group_is_last.pop_back();
        last = false;
        break;
      case Item::EndAnchor:
        if (last) return true;
        break;
      default: last = false;
    }
  }
  return false;
}

/// Nested look-behind reads further back than PCRE2 reports. A call could lead to one.
inline bool nests_look_behind(const std::vector<Item>& items) {
  std::size_t depth = 0;  // of brackets, counted from an open look-behind
  for (const Item& item : items) {
    if (depth == 0) {
      if (item.kind == Item::LookBehind) depth = 1;
      continue;
    }
    if (item.kind == Item::LookBehind || item.kind == Item::Call) return true;
    if (item.kind == Item::Open) ++depth;
    if (item.kind == Item::Close) --depth;
  }
  return false;
}

/// Why a valid pattern cannot be a stop, if it cannot.
inline std::optional<std::string> refusal(std::string_view source, const pcre2_code_8* code,
                                          const std::vector<Item>& items) {
  // Options such as (*UTF) come before the first item.
  if (begins_with(source, "(*")) return "uses (*...), which is not supported";
  for (const Item& item : items) {
    if (item.kind == Item::Quoted) continue;
    if (begins_with(item.text, "(*")) return "uses (*...), which is not supported";
    if (begins_with(item.text, "(?[")) return "uses (?[...]), which is not supported";
    if (begins_with_any(item.text, {"\\C", "\\K", "\\G", "\\X"})) {
      return "uses " + std::string(item.text.substr(0, 2)) + ", which is not supported";
    }
    // Perl and Python read a repeat here, and PCRE2 before 10.43 reads text.
    const std::string_view rest = source.substr(item.position);
    if (begins_with(rest, "{,") && has_digit_at(rest, 2)) return "uses {,n}; write {0,n}";
  }
  if (ends_in_anchor(items)) {
    return "ends in the anchor $, \\Z or \\z, and a stream's text has no end until it stops";
  }
  if (pattern_info<std::uint32_t>(code, PCRE2_INFO_MATCHEMPTY) != 0) {
    return "can match the empty string";
  }
  if (nests_look_behind(items)) return "has a look-behind or a group call inside a look-behind";
  if (look_behind(code) > max_look_behind) {
    return "looks behind by more than " + std::to_string(max_look_behind) + " characters";
  }
  return std::nullopt;
}

}  // namespace tokenstop::detail::regex
