#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "../../scenario.hpp"

namespace tokenstop::testing::detail {

/// An odd byte or a long id suggests that it matters to the fault, so it costs more.
inline std::size_t cost_of(const std::string& text) {
  std::size_t cost = 0;
  for (const char byte : text) cost += byte >= 'a' && byte <= 'z' ? 2 : 3;
  return cost;
}

inline std::size_t cost_of(Token id) { return id > 99 || id == 0 ? 3 : id > 19 ? 2 : 1; }

inline std::size_t cost_of(const Sample& sample) {
  return cost_of(sample.id) + cost_of(sample.piece);
}

template <class Item>
std::size_t cost_of(const std::vector<Item>& list) {
  std::size_t cost = 0;
  for (const Item& item : list) cost += 1 + cost_of(item);
  return cost;
}

/// How much a reader has to take in: first the tokens, and then all else.
inline std::pair<std::size_t, std::size_t> size_of(const Scenario& scenario) {
  constexpr std::size_t per_rule = 16;
  std::size_t tokens = 0;
  std::size_t rest = 0;
  for (const Script& script : scenario.rows) {
    tokens += script.samples.size() + script.prompt.size();
    rest += cost_of(script.samples) + cost_of(script.prompt) + cost_of(script.eos) +
            cost_of(script.stop_strings) + cost_of(script.stop_tokens) + cost_of(script.hidden);
    for (const std::size_t number :
         {std::size_t{1}, script.max_tokens ? *script.max_tokens + 1 : 0, script.min_tokens,
          script.hang_up_at.value_or(0), static_cast<std::size_t>(script.include_eos),
          static_cast<std::size_t>(script.include_stop),
          script.max_reasoning_tokens ? *script.max_reasoning_tokens + 1 : 0,
          script.closing_tokens.size(),
          script.repetition ? script.repetition->max_period + script.repetition->count : 0}) {
      if (number != 0) rest += per_rule + number;
    }
    for (const std::size_t width : script.steps) rest += 1 + width;
  }
  return {tokens, rest};
}

/// Roughly how long a scenario takes to run, in tokens.
inline std::size_t work_of(const Scenario& scenario) {
  const auto [tokens, rest] = size_of(scenario);
  return 8 * scenario.rows.size() + tokens + rest / 32;
}

}  // namespace tokenstop::testing::detail
