#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// UTF-8 by arithmetic on code points, where the core goes by ranges of bytes.
namespace tokenstop::testing::detail {

inline std::size_t announced_length(char lead) {
  std::size_t ones = 0;
  while (ones < 8 && (static_cast<unsigned char>(lead) & (0x80U >> ones)) != 0) ++ones;
  return ones == 0 ? 1 : ones >= 2 && ones <= 4 ? ones : 0;
}

/// Whether the encoding of some character begins with all of `bytes`.
inline bool begins_a_character(std::string_view bytes) {
  const std::size_t length = announced_length(bytes[0]);
  if (bytes.size() > length) return false;
  if (length == 1) return true;
  std::uint32_t lowest = static_cast<unsigned char>(bytes[0]) & (0x7FU >> length);
  for (const char byte : bytes.substr(1)) {
    if (static_cast<unsigned char>(byte) / 64 != 2) return false;
    lowest = lowest * 64 + static_cast<unsigned char>(byte) % 64U;
  }
  const std::uint32_t choices = 1U << (6 * (length - bytes.size()));
  lowest *= choices;
  const std::uint32_t highest = lowest + choices - 1;
  const std::uint32_t shortest_form = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  return highest >= shortest_form && lowest <= 0x10FFFF && !(lowest >= 0xD800 && highest <= 0xDFFF);
}

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

struct Decoded {
  std::string text;            // without an unfinished character at the end
  std::size_t unfinished = 0;  // how many bytes that character has
  bool replaced = false;
};

inline Decoded decode(std::string_view bytes) {
  Decoded decoded;
  while (!bytes.empty()) {
    // Runs of ASCII go at once, which keeps an unoptimised check quick.
    std::size_t length = 0;
    for (const char byte : bytes) {
      if (static_cast<unsigned char>(byte) >= 0x80) break;
      ++length;
    }
    const bool is_ascii = length != 0;
    while (!is_ascii && length < bytes.size() && begins_a_character(bytes.substr(0, length + 1))) {
      ++length;
    }
    if (is_ascii || (length != 0 && length == announced_length(bytes[0]))) {
      decoded.text.append(bytes.data(), length);
    } else if (length < bytes.size()) {
      decoded.text += replacement_character;
      decoded.replaced = true;
    } else {
      decoded.unfinished = length;
    }
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return decoded;
}

/// The characters of valid text.
inline std::vector<std::string> characters(std::string_view text) {
  std::vector<std::string> all;
  for (; !text.empty(); text.remove_prefix(all.back().size())) {
    all.emplace_back(text.substr(0, (std::max<std::size_t>)(announced_length(text[0]), 1)));
  }
  return all;
}

inline bool is_utf8(std::string_view bytes) { return decode(bytes).text == bytes; }

}  // namespace tokenstop::testing::detail
