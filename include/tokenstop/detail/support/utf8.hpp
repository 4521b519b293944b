#pragma once

#include <cstddef>
#include <string>
#include <string_view>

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

struct Utf8Text {
  std::string_view text;
  std::size_t bytes_used;  // all but an unfinished character at the end
};

/// The text that `bytes` spell: a view of `bytes` where they are valid, else of `scratch`.
inline Utf8Text decode_utf8(std::string_view bytes, std::string& scratch) {
  std::size_t copied = 0;
  std::size_t used = 0;
  while (used < bytes.size()) {
    const auto [length, complete] = first_sequence({bytes.data() + used, bytes.size() - used});
    if (complete) {
      used += length;
      continue;
    }
    if (used + length == bytes.size()) break;
    if (copied == 0) scratch.clear();
    scratch.append(bytes.data() + copied, used - copied).append(replacement_character);
    copied = used += length == 0 ? 1 : length;
  }
  if (copied == 0) return {{bytes.data(), used}, used};
  return {scratch.append(bytes.data() + copied, used - copied), used};
}

}  // namespace tokenstop::detail
