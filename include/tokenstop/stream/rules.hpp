#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../base/error.hpp"
#include "../base/limits.hpp"
#include "../match/stop_set.hpp"
#include "finder.hpp"
#include "markup.hpp"
#include "token_set.hpp"

namespace tokenstop {

/// Met when the row ends in `count` copies of the same p tokens, for some p in the range.
struct Repetition {
  std::size_t min_period = 1;
  std::size_t max_period = 0;
  std::size_t count = 0;
};

namespace detail {

inline constexpr std::size_t max_closing_tokens = 256;

// Each `validate` gives what is wrong, or an empty string.

inline std::string validate(const Repetition& repetition, const Limits& limits) {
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
std::string validate(const char* key, const StopSet<Symbol>& stops, const Limits& limits) {
  const auto past = [&](std::size_t limit, const char* unit) {
    return key + (" is past the limit of " + std::to_string(limit)) + unit;
  };
  if (stops.size() > limits.max_stops) return past(limits.max_stops, " stops");
  if (limits.max_symbols == Limits::most().max_symbols) return {};  // building the set saw to that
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
  std::optional<Repetition> repetition;
  std::optional<Markup> markup = {};  ///< splits the text into reasoning, answer and tool calls
  TokenSet<Token> hidden = {};        ///< ids whose pieces the client must not read
  std::optional<std::size_t> max_reasoning_tokens = {};  ///< the thinking budget; see `forced`
  std::vector<Token> closing_tokens = {};  ///< the ids that end the thinking when it is spent
  std::vector<Finder> finders = {};        ///< each sees the text that the one before lets through
  bool must_answer = false;  ///< neither EOS nor a repetition may end the row in its thinking

  /// The error that starting a row with these rules would throw, if any, or the lower limit
  /// that their stops or repetition are past.
  [[nodiscard]] std::optional<Error> check(const Limits& limits = Limits::most()) const {
    const Limits bounds = detail::in_force(limits);
    std::string problem = detail::validate("stop_strings", stop_strings, bounds);
    if (problem.empty()) problem = detail::validate("stop_tokens", stop_tokens, bounds);
    if (problem.empty() && repetition) problem = detail::validate(*repetition, bounds);
    if (problem.empty()) problem = validate_together();
    if (problem.empty()) return std::nullopt;
    return Error("Rules: " + problem);
  }

 private:
  std::string validate_together() const {
    if (!finders.empty() && raw_bytes) return "finders, as for stop_regex, exclude raw_bytes";
    if (max_reasoning_tokens && !markup) return "max_reasoning_tokens needs a markup";
    if (max_reasoning_tokens && closing_tokens.empty()) {
      return "max_reasoning_tokens needs closing_tokens";
    }
    if (closing_tokens.size() > detail::max_closing_tokens) {
      return "closing_tokens is past the limit of " + std::to_string(detail::max_closing_tokens) +
             " ids";
    }
    return {};
  }
};

}  // namespace tokenstop
