#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "error.hpp"
#include "limits.hpp"
#include "stop_set.hpp"

namespace tokenstop {

/// Stop strings sleep from `open` to `close`, so that they end the answer and not the thinking.
struct Reasoning {
  std::string open;
  std::string close;
  bool starts_open = false;  ///< the prompt already ends in `open`
};

/// Met when the row ends in `count` copies of the same p tokens, for some p in the range.
struct Repetition {
  std::size_t min_period = 1;
  std::size_t max_period = 0;
  std::size_t count = 0;
};

namespace detail {

inline std::string fault_in(const Reasoning& reasoning, const Limits& limits) {
  for (const std::string* marker : {&reasoning.open, &reasoning.close}) {
    const auto key = [&] {
      return std::string(marker == &reasoning.open ? "reasoning.open" : "reasoning.close");
    };
    if (marker->empty()) return key() + " is empty";
    if (marker->size() > limits.max_symbols) {
      return key() + " is past the limit of " + std::to_string(limits.max_symbols) + " symbols";
    }
  }
  return {};
}

inline std::string fault_in(const Repetition& repetition, const Limits& limits) {
  const auto [min_period, max_period, count] = repetition;
  if (count < 2) return "repetition.count is " + std::to_string(count) + ", and must be at least 2";
  if (max_period > limits.max_period) {
    return "repetition.max_period is " + std::to_string(max_period) + ", past the limit of " +
           std::to_string(limits.max_period);
  }
  if (min_period == 0 || min_period > max_period) {
    return "repetition.min_period is " + std::to_string(min_period) +
           ", and must be from 1 to max_period, which is " + std::to_string(max_period);
  }
  return {};
}

template <class Symbol>
std::string fault_in(const char* key, const StopSet<Symbol>& stops, const Limits& limits) {
  const auto past = [&](std::size_t limit, const char* unit) {
    return key + (" is past the limit of " + std::to_string(limit)) + unit;
  };
  if (stops.size() > limits.max_stops) return past(limits.max_stops, " stops");
  if (limits.max_symbols == Limits().max_symbols) return {};  // building the set saw to that
  std::size_t symbols = 0;
  for (const auto stop : stops) symbols += stop.size();
  return symbols > limits.max_symbols ? past(limits.max_symbols, " symbols") : "";
}

}  // namespace detail

/// When a row ends and what its result keeps. Plain data; copies share the stops' tables.
template <class Token = std::int32_t>
struct Rules {
  std::vector<Token> eos;
  StopSet<Token> stop_tokens;
  StopSet<char> stop_strings;
  std::optional<std::size_t> max_tokens;
  std::size_t min_tokens = 0;  ///< this many first tokens are not armed: only the cap can end them
  bool include_eos = false;
  bool include_stop = false;
  bool raw_bytes = false;  ///< pass text as it is, though it may not be UTF-8
  std::optional<Reasoning> reasoning;
  std::optional<Repetition> repetition;

  /// The error that starting a row with these rules would throw, if any, or the lower limit
  /// that they are past.
  [[nodiscard]] std::optional<Error> check(const Limits& limits = {}) const {
    const Limits bounds = detail::in_force(limits);
    std::string fault = detail::fault_in("stop_strings", stop_strings, bounds);
    if (fault.empty()) fault = detail::fault_in("stop_tokens", stop_tokens, bounds);
    if (fault.empty() && reasoning) fault = detail::fault_in(*reasoning, bounds);
    if (fault.empty() && repetition) fault = detail::fault_in(*repetition, bounds);
    if (fault.empty()) return std::nullopt;
    return Error("Rules: " + fault);
  }
};

}  // namespace tokenstop
