#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "../support/text.hpp"
#include "pcre2.hpp"

namespace tokenstop::detail::regex {

/// A piece of a pattern as PCRE2 itself cut it, so `\$`, `[$]` and comments need no parser here.
struct Item {
  enum Kind { Other, Quoted, Flags, Open, LookBehind, Or, Close, EndAnchor, BackReference, Call };

  Kind kind;
  std::size_t position;
  std::string_view text;  // with its quantifier, and any comment after it
};

inline bool begins_with_any(std::string_view text, std::initializer_list<std::string_view> list) {
  return std::any_of(list.begin(), list.end(), [&](auto one) { return begins_with(text, one); });
}

inline bool has_digit_at(std::string_view text, std::size_t index) {
  return index < text.size() && is_digit(text[index]);
}

/// The "im-s" of a text that starts with "(?im-s".
inline std::string_view flags_of(std::string_view text) {
  if (!begins_with(text, "(?")) return {};
  text.remove_prefix(2);
  return text.substr(0, text.find_first_not_of("aimnrsxDJPSTUW^-"));
}

inline Item::Kind kind_of(std::string_view text) {
  if (begins_with_any(text, {"(?R", "(?&", "(?P>", "(?+", "\\g<", "\\g'"})) return Item::Call;
  if (begins_with(text, "(?") && has_digit_at(text, begins_with(text, "(?-") ? 3 : 2)) {
    return Item::Call;
  }
  if (begins_with_any(text, {"(?P=", "\\g", "\\k"})) return Item::BackReference;
  if (begins_with(text, "\\") && has_digit_at(text, 1)) return Item::BackReference;
  if (begins_with_any(text, {"(?<=", "(?<!", "(?<*"})) return Item::LookBehind;
  if (begins_with(text, "(?") && begins_with(text.substr(2 + flags_of(text).size()), ")")) {
    return Item::Flags;
  }
  if (begins_with(text, "(")) return Item::Open;
  if (begins_with(text, "|")) return Item::Or;
  if (begins_with(text, ")")) return Item::Close;
  return begins_with_any(text, {"$", "\\Z", "\\z"}) ? Item::EndAnchor : Item::Other;
}

/// Whether the end of `prefix` lies inside \Q...\E. Only there does PCRE2 get past the bad \y.
inline bool ends_quoted(std::string_view prefix) {
  return prefix.find("\\Q") != std::string_view::npos &&
         compile(std::string(prefix) + "\\y\\E\\").error == PCRE2_ERROR_END_BACKSLASH;
}

/// In the order of `source`, which `code` was compiled from.
inline std::vector<Item> items_of(std::string_view source, const pcre2_code_8* code) {
  std::vector<std::size_t> lengths(source.size() + 1);
  const auto record = [](pcre2_callout_enumerate_block_8* block, void* data) {
    static_cast<std::size_t*>(data)[block->pattern_position] = block->next_item_length;
    return 0;
  };
  pcre2_callout_enumerate_8(code, record, lengths.data());

  std::vector<Item> items;
  for (std::size_t position = 0; position < source.size(); ++position) {
    if (lengths[position] == 0) continue;
    const std::string_view text = source.substr(position, lengths[position]);
    const bool quoted = ends_quoted(source.substr(0, position));
    items.push_back({quoted ? Item::Quoted : kind_of(text), position, text});
  }
  return items;
}

}  // namespace tokenstop::detail::regex
