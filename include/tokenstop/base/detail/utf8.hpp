#pragma once

#include <cstddef>
#include <string_view>

#include "emit_buffer.hpp"

namespace tokenstop::detail {

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// The bytes at the front of a text that are a character, or as much of one as is there.
struct Utf8Sequence {
  std::size_t length;
  bool complete;
};

/// `bytes` is not empty. The ranges are those of the Unicode Standard, table 3-7, so a sequence
/// that is not complete is a maximal subpart. A byte that begins no character has length 0.
inline Utf8Sequence first_sequence(std::string_view bytes) noexcept {
  const unsigned lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {1, true};
  if (lead < 0xC2 || lead > 0xF4) return {0, false};
  const std::size_t needed = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  std::size_t length = 1;
  for (; length < needed && length < bytes.size(); ++length, low = 0x80, high = 0xBF) {
    const unsigned byte = static_cast<unsigned char>(bytes[length]);
    if (byte < low || byte > high) break;
  }
  return {length, length == needed};
}

inline bool is_continuation(char byte) noexcept {
  return static_cast<unsigned char>(byte) / 64 == 2;
}

inline bool is_utf8(std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const auto [length, complete] = first_sequence(bytes);
    if (!complete) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

/// The most bytes that `decode_utf8` makes of one.
inline constexpr std::size_t utf8_growth = replacement_character.size();

/// Appends to `out` the text that `bytes` spell, with U+FFFD for what cannot be a character, and
/// returns how many bytes it used. An unfinished character at the end is left, unless `is_final`.
/// `out` has room for `utf8_growth` times as many bytes.
inline std::size_t decode_utf8(std::string_view bytes, bool is_final, EmitBuffer<char>& out) {
  std::size_t copied = 0;
  std::size_t used = 0;
  while (used < bytes.size()) {
    const auto [length, complete] = first_sequence({bytes.data() + used, bytes.size() - used});
    if (complete) {
      used += length;
      continue;
    }
    if (used + length == bytes.size() && !is_final) break;
    out.append_reserved(bytes.data() + copied, used - copied);
    out.append_reserved(replacement_character.data(), replacement_character.size());
    copied = used += length == 0 ? 1 : length;
  }
  out.append_reserved(bytes.data() + copied, used - copied);
  return used;
}

/// How many of `bytes` gave the first `decoded` bytes of their text, which are whole characters.
inline std::size_t undecoded_length(std::string_view bytes, std::size_t decoded) noexcept {
  std::size_t used = 0;
  while (decoded != 0) {
    const auto [length, complete] = first_sequence({bytes.data() + used, bytes.size() - used});
    used += length == 0 ? 1 : length;
    decoded -= complete ? length : replacement_character.size();
  }
  return used;
}

}  // namespace tokenstop::detail
