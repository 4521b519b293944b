#pragma once

#include "../generating/fit.hpp"
#include "../generating/tokenizer.hpp"

// Scenarios with one thing taken out. If the loop then passes, that thing was the cause.
namespace tokenstop::testing::detail {

/// The row alone; or if it is alone, with one token a step, or with no thinking budget. A loop that
/// is in the wrong section for any cause also forces at the wrong place, and runs past its script.
inline std::optional<Scenario> simplified(const Scenario& scenario, std::size_t row) {
  Scenario simpler{scenario.name, {scenario.rows[row]}};
  Script& script = simpler.rows[0];
  const bool is_simpler = scenario.rows.size() > 1 || !std::exchange(script.steps, {}).empty() ||
                          std::exchange(script.max_reasoning_tokens, std::nullopt);
  return is_simpler ? std::optional(simpler) : std::nullopt;
}

/// For a row alone: as many tokens, and nothing that a minimum would have to pass over.
inline std::optional<Scenario> without_stops(Scenario scenario, const Profile& profile) {
  Tokenizer tokenizer(profile);
  tokenizer.restart_from(scenario);
  Script& script = scenario.rows.front();
  std::optional<Sample> plain = tokenizer.token("a");
  for (const Sample& sample : script.samples) {
    if (!plain && !contains(script.eos, sample.id) && is_utf8(sample.piece)) plain = sample;
  }
  if (!plain) return std::nullopt;
  script.samples.assign(script.samples.size(), *plain);
  script.stop_strings.clear();
  script.stop_tokens.clear();
  script.repetition.reset();
  script.min_tokens = 0;
  return adapt_and_fit(script, profile, tokenizer) ? std::optional(scenario) : std::nullopt;
}

/// Replaces each byte of the stops and the pieces, EOS aside.
template <class Replace>
void replace_bytes(Scenario& scenario, Replace replace) {
  const auto replace_in = [&](std::string& text) {
    std::transform(text.begin(), text.end(), text.begin(), replace);
  };
  std::vector<Token> eos;
  for (const Script& script : scenario.rows) append(eos, script.eos);
  for (Script& script : scenario.rows) {
    std::for_each(script.stop_strings.begin(), script.stop_strings.end(), replace_in);
    for (auto* samples : {&script.prompt, &script.samples}) {
      for (Sample& sample : *samples) {
        if (!contains(eos, sample.id)) replace_in(sample.piece);
      }
    }
  }
}

/// With a letter for each byte that is not ASCII. A vocabulary has no ids for such pieces.
inline std::optional<Scenario> in_ascii(Scenario scenario, const Profile& profile) {
  if (profile.vocabulary) return std::nullopt;
  replace_bytes(scenario, [](char each) {
    const int value = static_cast<unsigned char>(each);
    return value < 0x80 ? each : static_cast<char>('d' + value % 19);
  });
  return fit(scenario, profile) ? std::optional(scenario) : std::nullopt;
}

}  // namespace tokenstop::testing::detail
