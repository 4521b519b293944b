#pragma once

#include "../lists.hpp"
#include "../random.hpp"

// Shapes that are hard for a matcher. A word is a list of characters, or of tokens.
namespace tokenstop::testing::detail {

/// A word whose prefixes have nested borders, such as "aabaaab" or "abacabac", so that a mismatch
/// needs several fallbacks. Sometimes it has no pattern, as most real stops do not.
template <class Symbol>
std::vector<Symbol> bordered_word(const std::vector<Symbol>& symbols, std::size_t length,
                                  Random& random) {
  const bool has_pattern = !random.one_in(4);
  std::vector<Symbol> word = {random.pick(symbols)};
  while (word.size() < length) {
    const std::vector<Symbol> border = has_pattern ? word : std::vector<Symbol>();
    if (border.empty() || !random.one_in(3)) word.push_back(random.pick(symbols));
    append(word, border);
  }
  word.resize(length);
  if (random.one_in(2)) word.back() = random.pick(symbols);
  return word;
}

/// The word with one symbol drawn anew: its first, its last or any.
template <class Symbol>
std::vector<Symbol> with_one_change(std::vector<Symbol> word, const std::vector<Symbol>& symbols,
                                    Random& random) {
  const std::size_t end = random.one_in(2) ? 0 : word.size() - 1;
  const std::size_t at = random.one_in(2) ? end : random.below(word.size());
  word[at] = random.pick(symbols);
  return word;
}

/// Input that is nearly the word, or that reaches it only after a false start.
template <class Symbol>
std::vector<Symbol> near_miss(const std::vector<Symbol>& word, const std::vector<Symbol>& symbols,
                              Random& random) {
  const std::size_t split = random.below(word.size());
  std::vector<Symbol> input = slice(word, 0, split);
  switch (random.below(7)) {
    case 0: return slice(word, 0, word.size() - 1);
    case 1: return slice(word, 1);
    case 2: append(input, slice(word, split + 1)); return input;
    case 3: append(input, word); return input;
    case 4: append(input, slice(word, random.below(split + 1))); return input;
    default: return with_one_change(word, symbols, random);
  }
}

/// A second stop that overlaps the first: a stretch of it, perhaps with a symbol more.
template <class Symbol>
std::vector<Symbol> overlapping_word(const std::vector<Symbol>& word,
                                     const std::vector<Symbol>& symbols, Random& random) {
  const std::size_t first = random.below((word.size() + 1) / 2);
  const std::size_t end = random.between(word.size() / 2 + 1, word.size());
  std::vector<Symbol> other = slice(word, first, end);
  if (other.size() < word.size() && !random.one_in(3)) other.push_back(random.pick(symbols));
  return other;
}

}  // namespace tokenstop::testing::detail
