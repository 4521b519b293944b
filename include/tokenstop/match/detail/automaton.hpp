#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "../../base/span.hpp"
#include "transition_table.hpp"
#include "trie.hpp"

namespace tokenstop::detail {

/// What the copies of a StopSet share. It points into itself, so it never moves.
template <class Symbol>
struct Automaton {
  /// The stops lie end to end in `all_symbols`, and `ends` says where each one ends.
  Automaton(std::vector<Symbol> all_symbols, const std::vector<std::size_t>& ends)
      : symbols(std::move(all_symbols)),
        stops(sorted_stops(symbols, ends)),
        trie(stops, symbols.size()),
        table(trie) {}
  Automaton(const Automaton&) = delete;
  Automaton& operator=(const Automaton&) = delete;

  std::uint32_t next(std::uint32_t node, Symbol symbol) const noexcept {
    const std::uint32_t known = table.next((std::min)(node, table.exit()), symbol);
    return known != table.exit() ? known : trie.next(node, symbol);
  }

  const std::vector<Symbol> symbols;
  const std::vector<View<Symbol>> stops;
  const Trie<Symbol> trie;
  const TransitionTable<Symbol> table;

 private:
  static std::vector<View<Symbol>> sorted_stops(const std::vector<Symbol>& symbols,
                                                const std::vector<std::size_t>& ends) {
    std::vector<View<Symbol>> views;
    views.reserve(ends.size());
    std::size_t start = 0;
    for (const std::size_t end : ends) {
      views.emplace_back(symbols.data() + start, end - start);
      start = end;
    }
    std::sort(views.begin(), views.end(), [](View<Symbol> left, View<Symbol> right) {
      return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());
    });
    views.erase(std::unique(views.begin(), views.end()), views.end());
    return views;
  }
};

}  // namespace tokenstop::detail
