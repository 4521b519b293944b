#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "alphabet.hpp"
#include "trie.hpp"

namespace tokenstop::detail {

/// A Trie's failure links, followed ahead of time for as many of its first nodes as fit.
///
/// It stores non-matching transitions. One that completes a stop, or reaches a node that did not
/// fit, leads to `exit()`, and the caller falls back to the trie. All steps from `exit()` stay
/// there, so a run of steps needs no test until its end.
template <class Symbol>
class TransitionTable {
 public:
  static constexpr std::size_t max_bytes = std::size_t{32} << 20U;

  explicit TransitionTable(const Trie<Symbol>& trie)
      : alphabet_(trie.labels()), exit_(nodes_that_fit(trie, alphabet_.size())) {
    next_.reset(new Entry[size()]);
    Entry* const next = next_.get();
    Entry* const end = next + size();
    const std::size_t strip_size = strip_width * height();
    for (Entry* strip = next; strip != end; strip += strip_size) {
      std::fill_n(strip, strip_width, Entry{0});
      std::fill_n(strip + strip_width * exit_, strip_width, static_cast<Entry>(exit_));
    }
    // A node does as its failure link does, but for its own children. Nodes whose links are all
    // finished are filled together, so that a large table is written down its strips.
    for (std::uint32_t first = 0, last = 1; first < exit_; first = last++) {
      while (last < exit_ && trie[last].fail < first) ++last;
      for (Entry* strip = next; strip != end; strip += strip_size) {
        for (auto node = first; node < last; ++node) {
          std::memcpy(strip + strip_width * node, strip + strip_width * trie[node].fail,
                      strip_width * sizeof(Entry));
        }
      }
      for (auto node = first; node < last; ++node) {
        for (auto child = trie[node].first_child; child < trie.children_end(node); ++child) {
          const std::uint32_t target = trie[child].match != 0 ? exit_ : (std::min)(child, exit_);
          column(trie.label(child))[strip_width * node] = static_cast<Entry>(target);
        }
      }
    }
    if constexpr (is_byte) {
      for (unsigned byte = 0; byte < 256; ++byte) {
        columns_[byte] = column(static_cast<Symbol>(byte));
      }
    }
  }

  std::uint32_t exit() const noexcept { return exit_; }
  std::size_t bytes() const noexcept { return size() * sizeof(Entry); }

  /// `node` is at most `exit()`.
  std::uint32_t next(std::uint32_t node, Symbol symbol) const noexcept {
    if constexpr (is_byte) {
      return columns_[static_cast<unsigned char>(symbol)][strip_width * node];
    } else {
      return column(symbol)[strip_width * node];
    }
  }

 private:
  using Entry = std::uint16_t;
  // Short of 2^16, at which height the tops of all columns would compete for one cache set.
  static constexpr std::size_t max_nodes = 65000;
  static constexpr bool is_byte = sizeof(Symbol) == 1;
  // Four columns lie side by side: one move fills them, and indexing by 8 bytes costs nothing.
  static constexpr std::size_t strip_width = 4;

  /// Rounded up to whole strips.
  static constexpr std::size_t columns_for(std::size_t classes) noexcept {
    return (classes + strip_width - 1) / strip_width * strip_width;
  }
  std::size_t height() const noexcept { return exit_ + std::size_t{1}; }
  std::size_t size() const noexcept { return height() * columns_for(alphabet_.size()); }

  Entry* column(Symbol symbol) const noexcept {
    const std::size_t number = alphabet_.class_of(symbol);
    return next_.get() + (number - number % strip_width) * height() + number % strip_width;
  }

  static std::uint32_t nodes_that_fit(const Trie<Symbol>& trie, std::size_t classes) {
    std::uint32_t nodes = trie.size();
    while (trie[nodes - 1].match != 0) --nodes;  // the table never leads to these
    // Ids can have as many classes as nodes. They get no more room per node than bytes can need.
    const std::size_t entries =
        (std::min)(max_bytes / sizeof(Entry), columns_for(257) * (nodes + std::size_t{1}));
    const std::size_t rows = (std::max<std::size_t>)(entries / columns_for(classes), 2);
    return static_cast<std::uint32_t>((std::min<std::size_t>)({nodes, max_nodes, rows - 1}));
  }

  Alphabet<Symbol> alphabet_;
  std::uint32_t exit_;
  // A column per class: the symbol finds its column early, and a step waits on one load alone.
  std::unique_ptr<Entry[]> next_;
  const Entry* columns_[is_byte ? 256 : 1];
};

}  // namespace tokenstop::detail
