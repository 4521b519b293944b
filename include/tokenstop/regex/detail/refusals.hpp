#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "items.hpp"

namespace tokenstop::detail::regex {

inline constexpr std::size_t max_look_behind = 255;                // characters
inline constexpr std::size_t max_caseless_characters = 2'300'000;  // all of Unicode, twice
inline constexpr std::size_t max_calls = 256;        // PCRE2 searches the code for each one's group
inline constexpr std::size_t max_jit_bytes = 32768;  // of code; each takes up to 1 us

/// PCRE2 visits each character of a caseless range as it compiles. This errs towards more.
inline std::size_t caseless_characters(const Item& item) {
  std::size_t sum = 0;
  for (std::size_t at = 0; item.kind == Item::Class && item.caseless && at < item.text.size();) {
    if (item.text[at++] != '-') continue;
    const std::string_view end = item.text.substr(at);
    const bool escaped = end[0] == '\\', braced = escaped && end[2] == '{';
    const std::string_view raw = end.substr(escaped ? 1 : 0);
    std::uint32_t last = raw >= "\xE0" ? 0x20000 : raw >= "\x80" ? 0x1000 : 0x100;
    if (raw >= "\xF0\xA0" || braced || (escaped && contains("EQ", raw.substr(0, 1)))) last = ~0U;
    if (braced && raw[0] == 'x') std::from_chars(&end[3], &end.back(), last, 16);
    sum += (std::min<std::uint32_t>)(last, 0x10FFFF) + 0x100;
  }
  return sum;
}

/// Whether some alternative has nothing after an anchor but closing brackets, as in `a(?:$|\n)`.
inline bool ends_in_anchor(const Items& items) {
  std::vector<bool> group_is_last = {true};
  bool last = true;
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    if (item->kind == Item::EndAnchor && last) return true;
    if (item->kind == Item::Close) group_is_last.push_back(last);
    if (item->opens() && group_is_last.size() > 1) group_is_last.pop_back();
    if (item->kind == Item::Close || item->kind == Item::End) continue;
    last = item->kind == Item::Or && group_is_last.back();
  }
  return false;
}

/// Why a valid pattern cannot be a stop, if it cannot.
inline std::optional<std::string> refusal(const pcre2_code_8* code, const Items& items) {
  for (const Item& item : items) {
    // That reads further back than PCRE2 reports.
    if (item.behind && (item.kind == Item::LookBehind || item.kind == Item::Call)) {
      return "has a look-behind or a group call inside a look-behind";
    }
    if (item.kind != Item::Unsupported) continue;
    // Perl and Python read a repeat here, and PCRE2 before 10.43 reads text.
    if (item.text == "{,") return "uses {,n}; write {0,n}";
    const char* rest = item.text == "(*" ? "...)" : item.text == "(?[" ? "...])" : "";
    return "uses " + std::string(item.text) + rest + ", which is not supported";
  }
  if (ends_in_anchor(items)) {
    return "ends in the anchor $, \\Z or \\z, and a stream's text has no end until it stops";
  }
  if (pattern_info(code, PCRE2_INFO_MATCHEMPTY) != 0) {
    return "can match the empty string";
  }
  if (pattern_info(code, PCRE2_INFO_MAXLOOKBEHIND) > max_look_behind) {
    return "looks behind by more than " + std::to_string(max_look_behind) + " characters";
  }
  return std::nullopt;
}

}  // namespace tokenstop::detail::regex
