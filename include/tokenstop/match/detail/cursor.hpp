#pragma once

#include <cstddef>
#include <cstdint>

#include "../../base/detail/compiler.hpp"
#include "../../base/span.hpp"
#include "automaton.hpp"

namespace tokenstop::detail {

/// A place in the input, with respect to a set of stops. This is all the matching that there is:
/// StopMatcher runs it, and so does a row, for stop sequences, stop strings and markers.
/// It does not own the tables. With none, it never holds or matches.
template <class Symbol>
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(const Automaton<Symbol>* automaton, std::uint32_t node = 0) noexcept
      : automaton_(automaton), node_(node) {}

  /// Stepping on from a match passes it over.
  TOKENSTOP_DETAIL_INLINE void step(Symbol symbol) noexcept {
    if (automaton_) node_ = automaton_->next(node_, symbol);
  }

  /// Steps through `chunk` up to and including the first match. Returns how many symbols it took.
  std::size_t step_until_match(View<Symbol> chunk) noexcept {
    std::size_t taken = 0;
    while (taken < chunk.size()) {
      step(chunk[taken++]);
      if (matched()) break;
    }
    return taken;
  }

  /// Steps through all of `chunk` with no test between steps, and shows `visit` each symbol.
  /// Returns false, and stays where it was, if there may be a match on the way.
  template <class Visit>
  bool try_skip(View<Symbol> chunk, Visit visit) noexcept {
    if (!automaton_) {
      for (const Symbol symbol : chunk) visit(symbol);
      return true;
    }
    const TransitionTable<Symbol>& table = automaton_->table;
    const std::uint32_t exit = table.exit();
    std::uint32_t node = node_ < exit ? node_ : exit;
    for (const Symbol symbol : chunk) {
      node = table.next(node, symbol);
      visit(symbol);
    }
    if (node == exit) return false;
    node_ = node;
    return true;
  }

  /// The length of the input's longest suffix that is a proper prefix of some stop.
  std::size_t hold() const noexcept { return automaton_ ? automaton_->trie.hold(node_) : 0; }

  bool matched() const noexcept { return automaton_ && automaton_->trie[node_].match != 0; }

  /// The longest stop that ends at the last symbol; empty if none does.
  View<Symbol> match() const noexcept {
    return matched() ? automaton_->stops[automaton_->trie[node_].match - 1] : View<Symbol>();
  }

  void restart() noexcept { node_ = 0; }
  void move_to(std::uint32_t node) noexcept { node_ = node; }
  std::uint32_t node() const noexcept { return node_; }

 private:
  const Automaton<Symbol>* automaton_ = nullptr;
  std::uint32_t node_ = 0;
};

}  // namespace tokenstop::detail
