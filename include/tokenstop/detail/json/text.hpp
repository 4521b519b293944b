#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// From the bytes that people save to text that a strict JSON parser reads.
namespace tokenstop::detail {

inline void append_utf8(std::string& text, std::uint32_t code) {
  const unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const std::uint32_t lead = tail == 0 ? 0 : (0xFF80U >> tail) & 0xFFU;
  text += static_cast<char>(lead | code >> (6 * tail));
  for (unsigned left = tail; left-- > 0;)
    text += static_cast<char>(0x80U | (code >> (6 * left)) % 64);
}

/// A lone surrogate is passed on, for the parser to refuse with its place.
inline std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> std::uint32_t {
    const auto byte = [&](bool second) {
      return static_cast<unsigned char>(bytes[at + (second ? 1 : 0)]);
    };
    return byte(!big_endian) * 256U + byte(big_endian);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    std::uint32_t code = unit(at);
    if (code / 1024 == 0xD800 / 1024 && at + 3 < bytes.size() &&
        unit(at + 2) / 1024 == 0xDC00 / 1024) {
      at += 2;
      code = 0x10000 + code % 1024 * 1024 + unit(at) % 1024;
    }
    append_utf8(text, code);
  }
  if (bytes.size() % 2 != 0) text += '\xFF';  // half a unit: an error too
  return text;
}

/// JSON begins with an ASCII character, so a zero byte tells UTF-16 as well as a byte-order mark.
/// The mark itself is left for the parser, which skips it.
inline std::string as_utf8(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 2);
  if (start.size() == 2) {
    if (start == "\xFE\xFF" || start[0] == '\0') return from_utf16(bytes, true);
    if (start == "\xFF\xFE" || start[1] == '\0') return from_utf16(bytes, false);
  }
  return std::string(bytes);
}

/// Python writes NaN and Infinity. They are respelled as numbers of the same length, so that errors
/// keep their columns. A real exponent is put in lower case, so no real number reads the same.
inline constexpr std::string_view nan_stand_in = "0E0";
inline constexpr std::string_view infinity_stand_in = "0E000000";

/// Respells what begins at `at`, outside any string, and returns how many bytes that was.
inline std::size_t respell(std::string& text, std::size_t at) {
  const auto is_digit = [](char byte) { return (byte >= '0' && byte <= '9') || byte == '.'; };
  if (at != 0 && is_digit(text[at - 1])) {
    if (text[at] == 'E') text[at] = 'e';
    return 1;
  }
  const std::string_view word = text[at] == 'N' ? "NaN" : "Infinity";
  if (text.compare(at, word.size(), word) != 0 || is_digit(text[at + word.size()])) return 1;
  text.replace(at, word.size(), text[at] == 'N' ? nan_stand_in : infinity_stand_in);
  return word.size();
}

/// Respells all of the text, and says what is wrong if it nests too deep or holds a zero byte.
inline std::optional<std::string> prepare(std::string& text, std::size_t max_depth) {
  // The parser would take one for the end of the text.
  if (const auto zero = text.find('\0'); zero != std::string::npos)
    return "a zero byte at offset " + std::to_string(zero);
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= max_depth; ++at) {
    const char byte = text[at];
    if (byte == '"') in_string = !in_string;
    if (in_string) {
      if (byte == '\\') ++at;
    } else if (byte == '[' || byte == '{') {
      ++depth;
    } else if ((byte == ']' || byte == '}') && depth != 0) {
      --depth;
    } else if (byte == 'N' || byte == 'I' || byte == 'E') {
      at += respell(text, at) - 1;
    }
  }
  if (depth <= max_depth) return std::nullopt;
  return "nested past the limit of " + std::to_string(max_depth) + " levels";
}

}  // namespace tokenstop::detail
