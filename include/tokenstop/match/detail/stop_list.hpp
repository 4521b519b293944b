#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../base/detail/integers.hpp"
#include "../../base/error.hpp"
#include "../../base/limits.hpp"

namespace tokenstop::detail {

template <class Range>
using ElementOf = std::decay_t<decltype(*std::begin(std::declval<Range&>()))>;

/// Not char, so that strings are never taken for sequences of ids.
template <class T>
inline constexpr bool is_id = std::is_integral_v<T> && !std::is_same_v<T, char>;

/// One stop in a braced list of strings. Unlike std::string_view it has no two-argument
/// constructor, which would read {{"ab", "cd"}} as the bytes from one literal to the other.
struct BracedString {
  template <class Text,
            class = std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>>>
  BracedString(const Text& stop) : text(stop) {}
  BracedString(const char* stop) : text(stop != nullptr ? stop : "") {}
  operator std::string_view() const noexcept { return text; }
  std::string_view text;
};

/// One stop in a braced list of sequences: {1, 2}, or a container of the same ids.
template <class Symbol>
struct BracedSequence {
  BracedSequence(std::initializer_list<Symbol> stop) : ids(stop) {}
  template <class Container, class = std::enable_if_t<std::is_same_v<ElementOf<Container>, Symbol>>>
  BracedSequence(const Container& stop) : ids(stop.begin(), stop.end()) {}
  auto begin() const noexcept { return ids.begin(); }
  auto end() const noexcept { return ids.end(); }
  std::vector<Symbol> ids;
};

template <class Symbol>
using BracedStop =
    std::conditional_t<std::is_same_v<Symbol, char>, BracedString, BracedSequence<Symbol>>;

template <class Symbol, class Range, class = void>
inline constexpr bool is_range_of_stops = false;
template <class Range>
inline constexpr bool is_range_of_stops<
    char, Range, std::enable_if_t<std::is_convertible_v<ElementOf<Range>, std::string_view>>> =
    true;
template <class Symbol, class Range>
inline constexpr bool is_range_of_stops<
    Symbol, Range, std::enable_if_t<is_id<Symbol> && is_id<ElementOf<ElementOf<Range>>>>> = true;

/// Gathers stops end to end, and refuses a bad one before any memory is spent on it.
template <class Symbol>
class StopList {
 public:
  explicit StopList(const Limits& limits) : limits_(in_force(limits)) {}

  template <class Stop>
  std::optional<Error> add(const Stop& stop) {
    if (ends.size() == limits_.max_stops) return past_limit(limits_.max_stops, " stops");
    const std::size_t start = symbols.size();
    if constexpr (std::is_same_v<Symbol, char>) {
      if constexpr (std::is_pointer_v<Stop>) {
        if (stop == nullptr) return refuse("is a null pointer");
      }
      const std::string_view text = stop;
      if (text.size() > limits_.max_symbols - start) return too_many_symbols();
      symbols.insert(symbols.end(), text.begin(), text.end());
    } else {
      for (const auto id : stop) {
        if (symbols.size() == limits_.max_symbols) return too_many_symbols();
        if (!fits<Symbol>(id)) {
          return refuse("holds " + std::to_string(id) + ", which the token type cannot hold");
        }
        symbols.push_back(static_cast<Symbol>(id));
      }
    }
    if (symbols.size() == start) return refuse("is empty");
    ends.push_back(symbols.size());
    return std::nullopt;
  }

  std::vector<Symbol> symbols;
  std::vector<std::size_t> ends;

 private:
  Error refuse(const std::string& why) const {
    return Error("StopSet: the stop at index " + std::to_string(ends.size()) + " " + why);
  }
  Error past_limit(std::size_t limit, const char* unit) const {
    return refuse("is past the limit of " + std::to_string(limit) + unit);
  }
  Error too_many_symbols() const { return past_limit(limits_.max_symbols, " symbols"); }

  Limits limits_;
};

}  // namespace tokenstop::detail
