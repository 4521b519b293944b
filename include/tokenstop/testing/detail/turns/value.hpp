#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../../../base/detail/utf8.hpp"

// A call's arguments, and the ways in which models spell them.
namespace tokenstop::testing::detail::turns {

enum class Type : std::uint8_t { Null, Boolean, Integer, Number, String, Array, Object };

struct Value {
  Type type = Type::Object;
  std::string text = {};  // a string's characters, or any other scalar as JSON
  std::vector<Value> items = {};
  std::string key = {};  // in an object
};

struct Notation {
  std::string_view quote = "\"";
  std::string_view comma = ", ";
  std::string_view colon = ": ";
  bool has_python_words = false;
  bool is_ascii = false;
  bool is_raw = false;  // keys are bare, and nothing is escaped
  bool is_indented = false;
};

inline constexpr Notation spaced_json = {};
inline constexpr Notation compact_json = {"\"", ",", ":"};
inline constexpr Notation ascii_json = {"\"", ", ", ": ", false, true};
inline constexpr Notation indented_json = {"\"", ",", ": ", false, false, false, true};
inline constexpr Notation python = {"'", ", ", ": ", true};
inline constexpr Notation double_quoted_python = {"\"", ", ", ": ", true};
inline constexpr Notation gemma = {"<|\"|>", ",", ":", false, false, true};
inline constexpr Notation function_gemma = {"<escape>", ",", ":", false, false, true};

inline std::string unicode_escape(std::uint32_t code) {
  if (code < 0x10000) return fmt::format("\\u{:04x}", code);
  return unicode_escape(0xD7C0 + (code >> 10U)) + unicode_escape(0xDC00 + (code & 0x3FFU));
}

/// `text` is valid UTF-8.
inline std::string spell(std::string_view text, const Notation& notation) {
  if (notation.is_raw) return fmt::format("{0}{1}{0}", notation.quote, text);
  std::string body;
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = tokenstop::detail::first_sequence(text).length;
    std::uint32_t code = static_cast<unsigned char>(text[0]) & (0xFFU >> length);
    for (const char byte : text.substr(1, length - 1))
      code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);

    if (const std::size_t named = std::string_view("\n\r\t\b\f").find(text[0]); named < 5) {
      body += {'\\', "nrtbf"[named]};
    } else if (code < 0x20 && notation.has_python_words) {
      body += fmt::format("\\x{:02x}", code);
    } else if (text[0] == '\\' || text[0] == notation.quote[0]) {
      body += {'\\', text[0]};
    } else if (code < 0x20 || (notation.is_ascii && length > 1)) {
      body += unicode_escape(code);
    } else {
      body += text.substr(0, length);
    }
  }
  return fmt::format("{0}{1}{0}", notation.quote, body);
}

inline std::string spell(const Value& value, const Notation& notation, std::size_t depth = 0) {
  if (value.type == Type::String) return spell(value.text, notation);
  if (notation.has_python_words && value.type == Type::Null) return "None";
  if (notation.has_python_words && value.type == Type::Boolean)
    return value.text == "true" ? "True" : "False";
  if (value.type != Type::Array && value.type != Type::Object) return value.text;
  const auto new_line = [&](std::size_t level) {
    return notation.is_indented && !value.items.empty() ? '\n' + std::string(2 * level, ' ') : "";
  };
  std::string body;
  for (const Value& item : value.items) {
    if (!body.empty()) body += notation.comma;
    body += new_line(depth + 1);
    if (value.type == Type::Object)
      body.append(notation.is_raw ? item.key : spell(item.key, notation)).append(notation.colon);
    body += spell(item, notation, depth + 1);
  }
  body += new_line(depth);
  return value.type == Type::Array ? '[' + body + ']' : '{' + body + '}';
}

}  // namespace tokenstop::testing::detail::turns
