#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdio>
#include <cstdlib>

#include "../support/differential.hpp"

inline void require_nothing(const std::string& difference) {
  if (difference.empty()) return;
  std::fprintf(stderr, "%s\n", difference.c_str());
  std::abort();
}

/// Any valid rules and any bytes. Unlike the harness's generator, it has no taste.
inline tokenstop::testing::Script fuzzed_script(FuzzedDataProvider& data) {
  const auto up_to = [&](std::size_t most) {
    return data.ConsumeIntegralInRange<std::size_t>(0, most);
  };
  const auto id = [&] { return static_cast<tokenstop::testing::Token>(up_to(7)); };
  const auto word = [&](std::size_t longest) {
    const std::string text = data.ConsumeBytesAsString(1 + up_to(longest - 1));
    return text.empty() ? "a" : text;
  };
  tokenstop::testing::Script script;
  for (auto left = up_to(2); left > 0; --left) script.eos.push_back(id());
  for (auto left = up_to(6); left > 0; --left) script.stop_strings.push_back(word(20));
  for (auto left = up_to(3); left > 0; --left) {
    for (auto& symbol : script.stop_tokens.emplace_back(1 + up_to(3))) symbol = id();
  }
  if (data.ConsumeBool()) script.max_tokens = up_to(30);
  script.min_tokens = up_to(15);
  script.include_eos = data.ConsumeBool();
  script.include_stop = data.ConsumeBool();
  script.raw_bytes = data.ConsumeBool();
  if (data.ConsumeBool())
    script.reasoning = tokenstop::Reasoning{word(3), word(3), data.ConsumeBool()};
  if (data.ConsumeBool())
    script.repetition = tokenstop::Repetition{1 + up_to(1), 2 + up_to(4), 2 + up_to(2)};
  for (auto left = up_to(30); left > 0; --left) {
    script.samples.push_back({id(), data.ConsumeBytesAsString(up_to(20))});
    script.steps.push_back(1 + up_to(3));
  }
  return script;
}
