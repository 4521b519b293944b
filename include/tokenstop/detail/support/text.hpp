#pragma once

#include <string_view>

namespace tokenstop::detail {

constexpr bool is_line_break(char byte) noexcept { return byte == '\n' || byte == '\r'; }
constexpr bool is_blank(char byte) noexcept {
  return byte == ' ' || byte == '\t' || is_line_break(byte);
}
constexpr bool is_digit(char byte) noexcept { return byte >= '0' && byte <= '9'; }

/// Whether it may go on a tool's name, a number or a word.
constexpr bool is_word_byte(char byte) noexcept {
  return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         byte == '_' || byte == '-' || byte == '.';
}

constexpr bool begins_with(std::string_view text, std::string_view prefix) noexcept {
  return text.substr(0, prefix.size()) == prefix;
}

constexpr std::string_view skip_blanks(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return skip_blanks(text);
}

}  // namespace tokenstop::detail
