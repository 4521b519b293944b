#pragma once

#include "measure.hpp"
#include "source.hpp"
#include "words.hpp"

// Scenarios that nearly repeat the one before, for loops that keep a cache or forget a reset.
namespace tokenstop::testing::detail {

/// Most of these keep something that a cache may take for the whole list: its size, its first
/// stop, its lengths, or its stops run together.
template <class Symbol>
void vary_stops(std::vector<std::vector<Symbol>>& stops, const std::vector<Symbol>& symbols,
                Random& random) {
  if (stops.empty() || symbols.empty()) return;
  switch (random.below(6)) {
    case 0: stops.pop_back(); break;
    case 1:
      if (stops.size() > 2) stops.pop_back();
      stops.push_back({random.pick(symbols)});
      break;
    case 2: std::reverse(stops.begin(), stops.end()); break;
    case 3: {
      std::vector<Symbol> both = stops.back();
      stops.pop_back();
      if (!stops.empty()) {
        insert_at(both, 0, stops.back());
        stops.pop_back();
      }
      const std::size_t border = random.between(1, both.size());
      stops.push_back(slice(both, 0, border));
      if (border < both.size()) stops.push_back(slice(both, border));
      break;
    }
    default: {
      auto& stop = stops[random.below(stops.size())];
      stop = with_one_change(stop, symbols, random);
    }
  }
}

inline void vary_stop_strings(Source& source, std::vector<std::string>& strings) {
  std::vector<std::vector<std::string>> stops;
  stops.reserve(strings.size());
  for (const std::string& stop : strings) stops.push_back(characters(stop));
  vary_stops(stops, characters(concatenated(source.alphabet.units)), source.random);
  strings.clear();
  for (const auto& stop : stops) strings.push_back(concatenated(stop));
}

inline PlainRules varied_rules(Source& source, const Script& script) {
  PlainRules rules = script;
  switch (source.random.below(10)) {
    case 0: rules.max_tokens.reset(); break;
    case 1: rules.min_tokens = rules.min_tokens == 0 ? 1 : 0; break;
    case 2: rules.include_stop = !rules.include_stop; break;
    case 3: rules.include_eos = !rules.include_eos; break;
    default:
      vary_stop_strings(source, rules.stop_strings);
      vary_stops(rules.stop_tokens, ids_of(script.samples), source.random);
  }
  return rules;
}

/// The scenario with other rules, or with only the end of its output, which would complete a match
/// that a loop had kept.
inline void vary(Source& source, Scenario& scenario) {
  if (source.random.one_in(4)) {
    for (Script& script : scenario.rows) {
      const std::size_t anywhere = source.random.below(script.samples.size() + 1);
      erase_at(script.samples, 0, script.hang_up_at.value_or(anywhere));
    }
    return;
  }
  const PlainRules old_rules = scenario.rows.front();
  const PlainRules new_rules = varied_rules(source, scenario.rows.front());
  for (Script& script : scenario.rows) {
    if (same_rules(script, old_rules)) static_cast<PlainRules&>(script) = new_rules;
  }
}

}  // namespace tokenstop::testing::detail
