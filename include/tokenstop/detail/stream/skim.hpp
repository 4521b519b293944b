#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../stop_set.hpp"
#include "../support/compiler.hpp"
#include "../support/word.hpp"
#include "held_output.hpp"

namespace tokenstop::detail {

/// Steps a StopSet by its TransitionTable alone. Where the table cannot answer, as at every match,
/// these return false and leave the state for StopSet::step. Else they also give the hold length.
struct Skim {
  template <class Token>
  TOKENSTOP_DETAIL_INLINE static bool id(const StopSet<Token>& stops,
                                         typename StopSet<Token>::State& state, Token id,
                                         std::size_t& hold) noexcept {
    if (stops.empty()) return true;
    const TransitionTable<Token>& table = stops.automaton_->table;
    std::uint32_t node = stops.node(state);
    if (node >= table.exit()) return false;
    node = table.next(node, id);
    if (node == table.exit()) return false;
    state = typename StopSet<Token>::State{node};
    hold = stops.automaton_->trie.hold(node);
    return true;
  }

  /// Also copies the piece to `out`, which has a word of room to spare, and ORs into `bits` any of
  /// its bytes that may not be ASCII.
  template <class Byte>
  TOKENSTOP_DETAIL_INLINE static bool piece(const StopSet<Byte>& stops,
                                            typename StopSet<Byte>::State& state,
                                            std::string_view piece, char* out, unsigned& bits,
                                            Hold& hold) noexcept {
    const auto copy = [&](std::size_t index) {
      const char copied = out[index] = piece[index];
      bits |= static_cast<unsigned char>(copied);
      return copied;
    };
    if (stops.empty()) {
      if (copy_if_clear(AsciiFilter(), {}, piece, out)) return true;
      for (std::size_t index = 0; index < piece.size(); ++index) copy(index);
      return true;
    }

    const Automaton<Byte>& automaton = *stops.automaton_;
    const TransitionTable<Byte>& table = automaton.table;
    std::uint32_t node = stops.node(state);
    if (automaton.filter.applies_at(node) &&
        copy_if_clear(automaton.filter, automaton.trie.label(node), piece, out)) {
      node = table.next(0, piece.back());
      state = typename StopSet<Byte>::State{node};
      hold.bytes = node != 0 ? 1 : 0;
      return true;
    }

    // The end of a loop over a piece is mispredicted, at more cost than its steps: so, one loop.
    const std::uint32_t exit = table.exit();
    if (node >= exit) return false;
    for (std::size_t index = 0; index < piece.size(); ++index) node = table.next(node, copy(index));
    if (node == exit) return false;
    state = typename StopSet<Byte>::State{node};
    hold.bytes = automaton.trie.hold(node);
    hold.is_erratic = exit > many_nodes;
    return true;
  }

 private:
  static constexpr std::uint32_t many_nodes = 512;  // about 40 stops

  struct AsciiFilter {
    static bool is_clear(char /*before*/, std::uint64_t word) noexcept { return is_ascii(word); }
  };

  /// `before` is the byte that the piece follows.
  template <class Filter>
  TOKENSTOP_DETAIL_INLINE static bool copy_if_clear(const Filter& filter, char before,
                                                    std::string_view piece, char* out) noexcept {
    while (TOKENSTOP_DETAIL_RARELY(!fits_a_word(piece))) {
      if (piece.empty()) return false;
      const std::uint64_t word = load_word({piece.data(), word_size});
      if (!filter.is_clear(before, word)) return false;
      store_word(word, out);
      before = piece[word_size - 1];
      piece.remove_prefix(word_size);
      out += word_size;
    }
    const std::uint64_t word = load_word(piece);
    if (TOKENSTOP_DETAIL_RARELY(!filter.is_clear(before, word))) return false;
    store_word(word, out);
    return true;
  }
};

}  // namespace tokenstop::detail
