#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tokenstop::detail {

/// Whether a text matches, where more of it may yet come.
enum class Match : std::uint8_t { No, Maybe, Yes };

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

constexpr bool ends_with(std::string_view text, std::string_view suffix) noexcept {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

constexpr bool has_text(std::string_view text, std::string_view part) noexcept {
  return text.find(part) != std::string_view::npos;
}

constexpr std::string_view skip_blanks(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim_end(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) noexcept {
  return skip_blanks(trim_end(text));
}

inline void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t copied = 0;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, copied)) {
    replaced.append(text, copied, at - copied).append(to);
    copied = at + from.size();
  }
  if (copied != 0) text = replaced.append(text, copied);
}

}  // namespace tokenstop::detail
