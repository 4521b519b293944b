#pragma once

#include <cstddef>
#include <cstdint>

#include "../support/compiler.hpp"
#include "trie.hpp"

namespace tokenstop::detail {

/// For stops that begin with at most four different pairs of bytes: tests a whole word for those
/// pairs at once. Where there is none, the state after the word depends on its last byte alone.
class PairFilter {
 public:
  template <class Symbol>
  explicit PairFilter(const Trie<Symbol>& /*of_ids*/) noexcept {}

  explicit PairFilter(const Trie<char>& trie) noexcept {
    std::size_t count = 0;
    for (std::uint32_t first = 1; first < trie.children_end(0); ++first) {
      if (trie[first].match != 0) return;  // a stop of one byte has no pair to be known by
      for (auto second = trie[first].first_child; second < trie.children_end(first); ++second) {
        if (count == max_pairs) return;
        pairs_[count++] = {in_every_byte(trie.label(first)), in_every_byte(trie.label(second))};
      }
    }
    nodes_ = trie.children_end(0);
  }

  /// Whether the filter can follow a node: the start, or one byte in. Never, for other stops.
  bool applies_at(std::uint32_t node) const noexcept { return node < nodes_; }

  /// True only if `before` and `word` are ASCII, and together hold none of the pairs.
  TOKENSTOP_DETAIL_INLINE bool is_clear(char before, std::uint64_t word) const noexcept {
    const std::uint64_t previous = word << 8U | static_cast<unsigned char>(before);
    // Adding 0x7F to a byte below 0x80 sets its high bit, unless the byte is zero.
    const auto differs = [&](const Pair& pair) {
      return ((previous ^ pair.first) | (word ^ pair.second)) + 0x7F * ones;
    };
    const std::uint64_t clear = differs(pairs_[0]) & differs(pairs_[1]) & differs(pairs_[2]) &
                                differs(pairs_[3]) & ~(word | previous);
    return (~clear & 0x80 * ones) == 0;
  }

 private:
  static constexpr std::size_t max_pairs = 4;
  static constexpr std::uint64_t ones = 0x0101010101010101U;

  /// Without the high bit, which can only make a false alarm.
  static std::uint64_t in_every_byte(char byte) noexcept {
    return static_cast<unsigned char>(byte) % 0x80U * ones;
  }

  struct Pair {
    std::uint64_t first = 0x7F * ones;  // an unused pair is DEL twice
    std::uint64_t second = 0x7F * ones;
  };

  std::uint32_t nodes_ = 0;
  Pair pairs_[max_pairs];
};

}  // namespace tokenstop::detail
