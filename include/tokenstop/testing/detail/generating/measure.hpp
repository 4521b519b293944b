#pragma once

#include <tuple>

#include "../../profile.hpp"
#include "../../scenario.hpp"
#include "../../scripted_model.hpp"
#include "../lists.hpp"
#include "../reference/utf8.hpp"

// What a scenario asks of a loop: which features, and which sizes.
namespace tokenstop::testing::detail {

inline Feature feature_if(bool used, Feature feature) { return used ? feature : Feature::None; }

inline Feature features_of_text(const std::string& text) {
  const auto is_high = [](char each) { return static_cast<unsigned char>(each) >= 0x80; };
  if (std::none_of(text.begin(), text.end(), is_high)) return Feature::None;
  return Feature::Utf8 | feature_if(decode(text).replaced, Feature::InvalidUtf8);
}

inline Feature features_of_pieces(const std::vector<Sample>& samples, const PlainRules& rules) {
  std::string text;
  bool has_empty_piece = false;
  for (const Sample& sample : samples) {
    const bool is_eos = contains(rules.eos, sample.id);
    if (!is_eos || rules.include_eos) text += sample.piece;
    has_empty_piece |= !is_eos && sample.piece.empty();
  }
  return features_of_text(text) | feature_if(has_empty_piece, Feature::EmptyPieces);
}

/// A vocabulary may be unable to spell any, and then the markup has not been tried.
inline bool says_a_marker(const Script& script) {
  if (!script.markup) return false;
  const std::string text = text_of(script.samples);
  const auto& markers = script.markup->section(script.markup->start).markers;
  return std::any_of(markers.begin(), markers.end(),
                     [&](const auto& marker) { return text.find(marker.text) != npos; });
}

inline bool says_a_hidden_token(const Script& script) {
  return std::any_of(script.samples.begin(), script.samples.end(),
                     [&](const Sample& sample) { return contains(script.hidden, sample.id); });
}

inline Feature features_used(const Script& script) {
  return feature_if(!script.eos.empty(), Feature::Eos) |
         feature_if(script.eos.size() > 1, Feature::SeveralEos) |
         feature_if(!script.stop_tokens.empty(), Feature::StopTokens) |
         feature_if(!script.stop_strings.empty(), Feature::StopStrings) |
         feature_if(script.max_tokens.has_value(), Feature::MaxTokens) |
         feature_if(script.max_tokens == std::size_t{0}, Feature::ZeroBudget) |
         feature_if(script.min_tokens != 0, Feature::MinTokens) |
         feature_if(!script.steps.empty(), Feature::Speculation) |
         feature_if(script.hang_up_at.has_value(), Feature::Cancellation) |
         feature_if(script.repetition.has_value(), Feature::Repetition) |
         feature_if(says_a_marker(script), Feature::Markup) |
         feature_if(says_a_hidden_token(script), Feature::HiddenTokens) |
         feature_if(contains(forced_in(script), true), Feature::ThinkingBudget) |
         feature_if(!script.generation_prompt.empty(), Feature::ChatPrompt) |
         feature_if(script.markup && !script.markup->prefill.empty(), Feature::Prefill) |
         features_of_pieces(script.samples, script) | features_of_pieces(script.prompt, script) |
         features_of_text(concatenated(script.stop_strings));
}

/// For rows of one profile, which have its markup or none.
inline bool same_rules(const PlainRules& left, const PlainRules& right) {
  const auto fields = [](const PlainRules& rules) {
    static const Repetition no_repetition{0, 0, 0};
    const Repetition& loop = rules.repetition ? *rules.repetition : no_repetition;
    static const PlainMarkup no_markup;
    const PlainMarkup& markup = rules.markup ? *rules.markup : no_markup;
    return std::tie(markup.start, markup.prefill, rules.hidden, rules.max_reasoning_tokens,
                    rules.closing_tokens, rules.eos, rules.stop_tokens, rules.stop_strings,
                    rules.max_tokens, rules.min_tokens, rules.include_eos, rules.include_stop,
                    loop.min_period, loop.max_period, loop.count);
  };
  return fields(left) == fields(right);
}

inline Feature batch_features(const Scenario& scenario) {
  const auto differs = [&](const Script& row) { return !same_rules(row, scenario.rows.front()); };
  if (scenario.rows.size() < 2) return Feature::None;
  return Feature::Batch |
         feature_if(std::any_of(scenario.rows.begin() + 1, scenario.rows.end(), differs),
                    Feature::RulesPerRow);
}

inline Feature features_used(const Scenario& scenario) {
  Feature used = batch_features(scenario);
  for (const Script& script : scenario.rows) used = used | features_used(script);
  return used;
}

/// A size of 0 stays unset.
inline void raise_to(std::optional<std::size_t>& size, std::size_t value) {
  if (value > size.value_or(0)) size = value;
}

inline void raise_sizes(Sizes& sizes, const Script& script) {
  for (const auto& stop : script.stop_strings) raise_to(sizes.stop_length, stop.size());
  for (const auto& stop : script.stop_tokens) raise_to(sizes.stop_length, stop.size());
  raise_to(sizes.stops, (std::max)(script.stop_strings.size(), script.stop_tokens.size()));
  std::size_t longest = 0;
  for (const auto* samples : {&script.prompt, &script.samples}) {
    for (const Sample& sample : *samples) {
      if (sample.piece.size() > longest && !contains(script.eos, sample.id)) {
        longest = sample.piece.size();
      }
    }
  }
  raise_to(sizes.piece_length, longest);
  raise_to(sizes.tokens, script.samples.size());
  raise_to(sizes.prompt_tokens, script.prompt.size());
  for (const std::size_t width : script.steps) raise_to(sizes.step_width, width);
  if (script.repetition) raise_to(sizes.period, script.repetition->max_period);
  raise_to(sizes.closing_tokens, script.closing_tokens.size());
  raise_to(sizes.eos_ids, script.eos.size());
  raise_to(sizes.id, static_cast<std::size_t>(largest_id(script)));
}

inline void raise_sizes(Sizes& sizes, const Scenario& scenario) {
  raise_to(sizes.rows, scenario.rows.size());
  for (const Script& script : scenario.rows) raise_sizes(sizes, script);
}

}  // namespace tokenstop::testing::detail
