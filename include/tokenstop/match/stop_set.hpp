#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

#include "../base/error.hpp"
#include "../base/limits.hpp"
#include "../base/span.hpp"
#include "detail/automaton.hpp"
#include "detail/cursor.hpp"
#include "detail/stop_list.hpp"

namespace tokenstop {

template <class Symbol>
class StopSet;

namespace detail {

/// A cursor at the start of the input. It is good for as long as any copy of the set lives.
template <class Symbol>
Cursor<Symbol> cursor_on(const StopSet<Symbol>& stops) noexcept {
  return stops.cursor({});
}

/// The stop that is the whole of `text`; empty if there is none.
template <class Symbol>
View<Symbol> stop_equal_to(const StopSet<Symbol>& stops, View<Symbol> text) noexcept {
  Cursor<Symbol> cursor = cursor_on(stops);
  for (const Symbol symbol : text) cursor.step(symbol);
  return cursor.match().size() == text.size() ? cursor.match() : View<Symbol>();
}

}  // namespace detail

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
  static Expected<StopSet> try_build(Range&& stops, const Limits& limits = Limits::most()) {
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
    detail::Cursor<Symbol> at = cursor(state);
    at.step(symbol);
    return State{at.node()};
  }

  /// Steps through `chunk` up to and including the first match. Returns how many symbols it took.
  std::size_t step_until_match(State& state, View chunk) const noexcept {
    detail::Cursor<Symbol> at = cursor(state);
    const std::size_t taken = at.step_until_match(chunk);
    state = State{at.node()};
    return taken;
  }

  /// The length of the input's longest suffix that is a proper prefix of some stop.
  std::size_t hold_length(State state) const noexcept { return cursor(state).hold(); }

  /// The longest stop that ends at the last symbol; empty if none does.
  View match(State state) const noexcept { return cursor(state).match(); }
  std::size_t match_length(State state) const noexcept { return match(state).size(); }

 private:
  friend detail::Cursor<Symbol> detail::cursor_on<>(const StopSet&) noexcept;

  detail::Cursor<Symbol> cursor(State state) const noexcept {
    return detail::Cursor<Symbol>(automaton_.get(), static_cast<std::uint32_t>(state));
  }

  std::shared_ptr<const detail::Automaton<Symbol>> automaton_;  // null for the empty set
};

}  // namespace tokenstop
