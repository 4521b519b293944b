#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "../../base/detail/text.hpp"
#include "json_text.hpp"

// Words, numbers and escapes, as JSON or Python spells them, written again as JSON.
namespace tokenstop::detail {

enum class Dialect : std::uint8_t {
  Json,    ///< passed on as written, but for a raw control character in a string
  Python,  ///< also 'a', """a""", (1, 2), True, None and a trailing comma
  Gemma,   ///< as Python, with bare keys
  Raw,     ///< either of the first two, with JSON's numbers: +1 may be a telephone's
};

/// Whether `word` begins one of the six constants.
inline bool may_be_constant(std::string_view word) {
  const auto constants = {"true", "false", "null", "True", "False", "None"};
  return std::any_of(constants.begin(), constants.end(),
                     [&](const char* constant) { return begins_with(constant, word); });
}

/// Empty if it is no constant and no number. A number keeps its digits.
/// nlohmann refuses one that no double holds, so to take any it is shown a small exponent.
inline std::string json_word(std::string_view word, Dialect dialect, bool takes_any_number) {
  std::string json(word);
  if (dialect != Dialect::Json && word == "None") return "null";
  if (dialect != Dialect::Json && (word == "True" || word == "False"))
    return word == "True" ? "true" : "false";
  if (dialect != Dialect::Json && dialect != Dialect::Raw && !word.empty()) {
    if (json[0] == '+') json.erase(0, 1);
    const std::size_t dot = json.find('.');
    const auto is_digit_at = [&](std::size_t at) { return at < json.size() && is_digit(json[at]); };
    if (dot != std::string::npos && is_digit_at(dot - 1) != is_digit_at(dot + 1)) {
      json.insert(is_digit_at(dot + 1) ? dot : dot + 1, "0");
    }
  }
  std::string small = json;
  if (takes_any_number && small.find_first_of("eE") != std::string::npos && is_digit(small.back()))
    small.replace(small.find_last_not_of("0123456789") + 1, std::string::npos, "0");
  return nlohmann::json::accept(small) ? json : "";
}

/// The value of `count` digits at `at`, or more than any code point if they are not there.
inline std::uint32_t read_digits(std::string_view text, std::size_t at, std::size_t count,
                                 int base = 16) {
  std::uint32_t value = 0;
  if (text.size() < at + count) return UINT32_MAX;
  const char* const end = text.data() + at + count;
  return std::from_chars(end - count, end, value, base).ptr == end ? value : UINT32_MAX;
}

/// How many bytes, from its backslash on, tell what an escape is. Fewer come only at a string's
/// end.
inline std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return 2;
  if (text[1] == 'u') return read_digits(text, 2, 4) / 1024 == 0xD800 / 1024 ? 12 : 6;
  return text[1] == 'U' ? 10 : text[1] == 'x' || is_digit(text[1]) ? 4 : 2;
}

/// Adds the escape at the front of `text`, and gives its length, or 0 if JSON does not have it.
/// Half a surrogate pair is refused, since many parsers refuse it.
inline std::size_t append_json_escape(std::string& json, std::string_view text) {
  const std::size_t length = escape_length(text);
  const std::string_view escape = text.substr(0, length);
  if (escape.size() < length) return 0;
  const bool is_valid =
      text[1] == 'u' ? nlohmann::json::accept('"' + std::string(escape) + '"') &&
                           read_digits(text, length - 4, 4) != UINT32_MAX
                     : std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos;
  if (is_valid) json += escape;
  return is_valid ? length : 0;
}

/// The same for Python, where a backslash that begins no escape is text.
inline std::size_t append_python_escape(std::string& json, std::string_view text,
                                        bool may_be_json) {
  if (text.size() < 2) return 0;
  if (text[1] == '\n') return 2;
  std::size_t length = escape_length(text);
  std::uint32_t code = 0;
  if (text[1] == 'x' || text[1] == 'U') {
    code = read_digits(text, 2, length - 2);
  } else if (text[1] >= '0' && text[1] <= '7') {
    while ((code = read_digits(text, 1, length - 1, 8)) == UINT32_MAX) --length;
  } else if (const auto named = std::string_view("av'").find(text[1]); named < 3) {
    code = static_cast<unsigned char>("\a\v'"[named]);
  } else if (const std::size_t taken =
                 text[1] == '/' && !may_be_json ? 0 : append_json_escape(json, text);
             taken != 0 || text[1] == 'u') {
    return taken;
  } else {
    code = '\\';
    length = 1;
  }
  if (code > 0x10FFFF || code / 2048 == 0xD800 / 2048) return 0;
  if (code < 0x80) {
    append_escaped(json, std::string(1, static_cast<char>(code)));
  } else {
    append_unicode_escape(json, code);
  }
  return length;
}

}  // namespace tokenstop::detail
