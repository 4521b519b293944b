#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

#include "detail/match/automaton.hpp"
#include "detail/match/stop_list.hpp"
#include "error.hpp"
#include "limits.hpp"
#include "span.hpp"

namespace tokenstop {
namespace detail {
struct Skim;
}

/// Stops compiled into immutable tables. Copies share the tables, and any thread may read them.
/// `Symbol` is `char` for strings, or any other integer type for sequences of token ids.
template <class Symbol>
class StopSet {
  static_assert(std::is_integral_v<Symbol> && !std::is_same_v<Symbol, bool>,
                "a Symbol is char or an integer id");

  template <class Range>
  using IfStops = std::enable_if_t<!std::is_same_v<std::decay_t<Range>, StopSet> &&
                                   detail::is_range_of_stops<Symbol, Range>>;

 public:
  /// std::string_view for `char`, else Span<const Symbol>.
  using View = detail::View<Symbol>;

  /// A place in the input. `State{}` is the start; any other belongs to the set that gave it.
  enum class State : std::uint32_t {};

  StopSet() = default;

  /// These throw Error for an empty stop, or for a set that is past a limit.
  StopSet(std::initializer_list<detail::BracedStop<Symbol>> stops)
      : StopSet(try_build(stops).value()) {}
  template <class Range, class = IfStops<Range>>
  StopSet(Range&& stops) : StopSet(try_build(stops).value()) {}

  /// The form for a client's stops: it returns the error.
  template <class Range, class = IfStops<Range>>
  static Expected<StopSet> try_build(Range&& stops, const Limits& limits = {}) {
    detail::StopList<Symbol> list(limits);
    for (const auto& stop : stops) {
      if (auto error = list.add(stop)) return *error;
    }
    StopSet set;
    if (!list.ends.empty()) {
      set.automaton_ =
          std::make_shared<const detail::Automaton<Symbol>>(std::move(list.symbols), list.ends);
    }
    return set;
  }

  /// The distinct stops, in an order that does not depend on the order given.
  /// A view of a stop lives as long as any copy of the set.
  const View* begin() const noexcept { return automaton_ ? automaton_->stops.data() : nullptr; }
  const View* end() const noexcept { return begin() + size(); }
  std::size_t size() const noexcept { return automaton_ ? automaton_->stops.size() : 0; }
  bool empty() const noexcept { return !automaton_; }

  /// The state after one more symbol. Stepping on from a match passes it over.
  State step(State state, Symbol symbol) const noexcept {
    return automaton_ ? State{automaton_->next(node(state), symbol)} : state;
  }

  /// Steps through `chunk` up to and including the first match. Returns how many symbols it took.
  std::size_t step_until_match(State& state, View chunk) const noexcept {
    std::size_t taken = 0;
    while (taken < chunk.size()) {
      state = step(state, chunk[taken++]);
      if (match_length(state) != 0) break;
    }
    return taken;
  }

  /// The length of the input's longest suffix that is a proper prefix of some stop.
  std::size_t hold_length(State state) const noexcept {
    return automaton_ ? automaton_->trie.hold(node(state)) : 0;
  }

  /// The longest stop that ends at the last symbol; empty if none does.
  View match(State state) const noexcept {
    const std::uint32_t number = automaton_ ? automaton_->trie[node(state)].match : 0;
    return number != 0 ? automaton_->stops[number - 1] : View();
  }
  std::size_t match_length(State state) const noexcept { return match(state).size(); }

 private:
  friend struct detail::Skim;

  static std::uint32_t node(State state) noexcept { return static_cast<std::uint32_t>(state); }

  std::shared_ptr<const detail::Automaton<Symbol>> automaton_;  // null for the empty set
};

}  // namespace tokenstop
