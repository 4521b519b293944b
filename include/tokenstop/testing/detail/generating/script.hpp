#pragma once

#include "chat.hpp"
#include "fragments.hpp"
#include "growth.hpp"
#include "source.hpp"
#include "whole_calls.hpp"

// Draws the rest of a row for its rules: what the model says, the prompt, the budget and the steps.
namespace tokenstop::testing::detail {

inline Phrase draw_short_output(Source& source, const DrawnRules& rules) {
  Random& random = source.random;
  if (rules.markup && !rules.eos.empty() && random.one_in(40)) {
    Phrase calls = source.spell(whole_calls_for(*rules.markup));
    calls.push_back(draw_eos(source, rules));
    return calls;
  }
  const bool has_long_stop = source.grown(&Sizes::stop_length) > 12;
  std::string opening;
  if (rules.markup && is_chat(source.profile) && !random.one_in(3)) {
    opening = rules.unsaid + draw_turn(source, rules);
  } else if (rules.markup && random.one_in(2)) {
    const auto& markers = rules.markup->section(rules.markup->start).markers;
    if (random.one_in(3)) opening = draw_blanks(source);
    if (!markers.empty()) opening += random.pick(markers).text;
  }
  const std::size_t most = has_long_stop ? 2 : rules.markup ? 10 : 6;
  Phrase samples = draw_fragments(source, rules, random.between(1, most), opening);
  if (source.growth.dimension && !random.one_in(3)) append(samples, draw_stop(source, rules));
  while (source.sometimes(Feature::EmptyPieces, 4)) {
    const std::size_t at = random.below(samples.size() + 1);
    if (const auto empty = source.tokenizer.token("")) insert_at(samples, at, {*empty});
  }
  while (!rules.hidden.empty() && !source.specials.empty() && random.one_in(2)) {
    const std::size_t at = random.below(samples.size() + 1);
    insert_at(samples, at, {random.pick(source.specials)});
  }
  if (!rules.eos.empty()) samples.push_back(draw_eos(source, rules));
  return samples;
}

inline void grow_output(Source& source, const DrawnRules& rules, Script& script) {
  const auto [dimension, size] = source.growth;
  if (dimension == &Sizes::tokens || dimension == &Sizes::prompt_tokens) {
    lengthen_row(source, rules, size, script);
  } else if (dimension == &Sizes::step_width) {
    const std::size_t tokens = size + (source.random.one_in(2) ? 0 : source.random.below(size));
    lengthen_row(source, rules, source.at_most(&Sizes::tokens, tokens), script);
  } else if (dimension == &Sizes::piece_length) {
    for (auto left = source.random.between(1, 2); left > 0; --left) {
      lengthen_piece(source, size, script);
    }
  } else if (dimension == &Sizes::period) {
    Phrase start = LeadIn(source, rules).of_tokens(source.random.below(4));
    append(start, draw_long_repetition(source, *rules.repetition));
    insert_at(script.samples, 0, start);
  }
}

/// Makes the first tokens a prompt. It often ends just before the token that would end the row.
inline void split_off_prompt(Source& source, Script& script) {
  const std::size_t taken = tokens_taken(script);
  if (taken == 0 || script.samples.size() < 2) return;
  const bool is_just_before = source.grown(&Sizes::prompt_tokens) != 0 || source.random.one_in(2);
  std::size_t count = is_just_before ? taken - 1 : source.random.between(1, taken);
  count = source.at_most(&Sizes::prompt_tokens, (std::min)(count, script.samples.size() - 1));
  while (count != 0 && decode(text_of(slice(script.samples, 0, count))).unfinished != 0) --count;
  script.prompt = slice(script.samples, 0, count);
  erase_at(script.samples, 0, count);
}

inline void draw_prompt(Source& source, const DrawnRules& rules, Script& script) {
  if (rules.markup) return draw_chat_prompt(source, rules, script);
  if (source.profile.max_sizes.prompt_tokens.value_or(0) == 0) return;
  const bool is_small = !source.growth.dimension;
  if (source.grown(&Sizes::prompt_tokens) != 0 || (is_small && source.random.one_in(6))) {
    split_off_prompt(source, script);
  } else if (is_small && source.random.one_in(6)) {
    // An earlier turn, with stops and markers of its own.
    const Phrase turn = draw_fragments(source, rules, 3);
    if (is_utf8(text_of(turn))) script.prompt = turn;
  }
}

/// Short rows are for the rest of a batch, whose first row has been grown.
inline void draw_output(Source& source, const DrawnRules& rules, bool is_short, Script& script) {
  script.samples = draw_short_output(source, rules);
  if (!is_short) grow_output(source, rules, script);
  draw_prompt(source, rules, script);
  force_closing(source, rules.closing, script);
  if (const std::size_t most = source.at_most(&Sizes::tokens, npos); script.samples.size() > most) {
    script.samples.resize(most);
    if (most != 0 && !rules.eos.empty()) script.samples.back() = draw_eos(source, rules);
  }
}

/// Caps and minimums fall near the ending, where they compete with it.
inline void draw_budget(Source& source, Script& script) {
  Random& random = source.random;
  const auto near_the_ending = [&]() -> std::size_t {
    const std::size_t ending = tokens_taken(script);
    const bool anywhere = random.one_in(source.growth.dimension ? 8 : 3);
    return anywhere ? random.below(ending + 2) : ending - random.below(ending == 0 ? 1 : 2);
  };
  if (source.sometimes(Feature::MinTokens, 4)) script.min_tokens = near_the_ending();
  if (source.sometimes(Feature::MaxTokens, source.growth.dimension ? 3 : 2)) {
    script.max_tokens = near_the_ending();
  }
}

inline void draw_steps(Source& source, Script& script) {
  if (script.max_reasoning_tokens) return;  // a draft would have to stop at the budget
  const std::size_t wide = source.grown(&Sizes::step_width);
  if (wide != 0 || source.sometimes(Feature::Speculation, 3)) {
    for (std::size_t offered = 0; offered <= script.samples.size();
         offered += script.steps.back()) {
      const bool is_wide = wide != 0 && !source.random.one_in(4);
      script.steps.push_back(is_wide ? wide : source.count(&Sizes::step_width, 4));
    }
  } else if (source.sometimes(Feature::Cancellation, source.growth.dimension ? 8 : 5)) {
    const std::size_t last = source.growth.dimension ? tokens_taken(script) + 1 : 4;
    script.hang_up_at = source.random.between(last - (std::min<std::size_t>)(last - 1, 3), last);
  }
}

}  // namespace tokenstop::testing::detail
