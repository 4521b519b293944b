#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "compiler.hpp"

// A piece of 1 to 8 bytes as one integer, first byte lowest. No processor can predict a piece's
// length, so a loop or a memcpy over it costs a mispredicted branch; these have no branch.
namespace tokenstop::detail {

inline constexpr std::size_t word_size = 8;

inline bool fits_a_word(std::string_view piece) noexcept { return piece.size() - 1 < word_size; }

/// Never reads past the piece: the reads overlap instead, and the missing bytes are zero.
TOKENSTOP_DETAIL_INLINE std::uint64_t load_word(std::string_view piece) noexcept {
  const auto one = [&](std::size_t at) {
    return std::uint64_t{static_cast<unsigned char>(piece[at])} << (8 * at);
  };
  const auto four = [](const char* bytes) -> std::uint64_t {
    const auto at = [&](int index) -> std::uint32_t {
      return static_cast<unsigned char>(bytes[index]);
    };
    return at(0) | at(1) << 8U | at(2) << 16U | at(3) << 24U;  // compiles to one load
  };
  const std::size_t size = piece.size();
  // A piece of under four bytes is covered by the three single reads, and the wide ones read zeros.
  static constexpr char zeros[2 * word_size] = {};
  const char* const sources[] = {zeros, piece.data()};
  const char* const wide = sources[size >= 4 ? 1 : 0];
  const std::size_t last_four = (size - 4) % word_size;
  return four(wide) | four(wide + last_four) << (8 * last_four) | one(0) | one(size / 2) |
         one(size - 1);
}

inline bool is_ascii(std::uint64_t word) noexcept { return (word & 0x8080808080808080U) == 0; }

/// Writes all eight bytes.
TOKENSTOP_DETAIL_INLINE void store_word(std::uint64_t word, char* out) noexcept {
  const auto put = [&](unsigned at) { out[at] = static_cast<char>(word >> (8 * at)); };
  put(0), put(1), put(2), put(3), put(4), put(5), put(6), put(7);  // compiles to one store
}

}  // namespace tokenstop::detail
