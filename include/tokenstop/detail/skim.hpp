#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../stop_set.hpp"
#include "compiler.hpp"

namespace tokenstop::detail {

/// Steps a StopSet by its TransitionTable alone. Where the table cannot answer, as at every match,
/// these return false, and the caller starts again from the old state with StopSet::step.
struct Skim {
  template <class Token>
  TOKENSTOP_DETAIL_INLINE static bool id(const StopSet<Token>& stops,
                                         typename StopSet<Token>::State& state, Token id) noexcept {
    if (stops.empty()) return true;
    const TransitionTable<Token>& table = stops.automaton_->table;
    std::uint32_t node = stops.node(state);
    if (node >= table.exit()) return false;
    node = table.next(node, id);
    state = typename StopSet<Token>::State{node};
    return node != table.exit();
  }

  /// Also copies the piece to `out` and ORs its bytes into `bits`. The end of a loop over a piece
  /// is mispredicted, at more cost than all its steps, so one loop does all three jobs.
  TOKENSTOP_DETAIL_INLINE static bool piece(const StopSet<char>& stops, StopSet<char>::State& state,
                                            std::string_view piece, char* out,
                                            unsigned& bits) noexcept {
    const auto copy = [&](std::size_t index) {
      const char byte = out[index] = piece[index];
      bits |= static_cast<unsigned char>(byte);
      return byte;
    };
    if (stops.empty()) {
      for (std::size_t index = 0; index < piece.size(); ++index) copy(index);
      return true;
    }
    const TransitionTable<char>& table = stops.automaton_->table;
    const std::uint32_t exit = table.exit();
    std::uint32_t node = StopSet<char>::node(state);
    if (node >= exit) return false;
    for (std::size_t index = 0; index < piece.size(); ++index) node = table.next(node, copy(index));
    state = StopSet<char>::State{node};
    return node != exit;
  }
};

}  // namespace tokenstop::detail
