#pragma once

#include "../turns/writer.hpp"
#include "fit_chat.hpp"
#include "fragments.hpp"
#include "source.hpp"

// Draws what a chat adds to a row: special tokens, a prompt, a prefill and a thinking budget.
namespace tokenstop::testing::detail {

/// The markers, and tokens that are only to be hidden.
inline Phrase draw_specials(Source& source) {
  const Profile& profile = source.profile;
  const bool hides = profile.supports(Feature::HiddenTokens);
  std::vector<std::string> pieces;
  if (profile.supports(Feature::Markup) &&
      (hides || is_chat(profile) || profile.markers_are_tokens)) {
    pieces = marker_texts(profile.markup);
  }
  if (hides && profile.vocabulary) {
    for (const Sample& token : profile.vocabulary->tokens) {
      if (contains(profile.vocabulary->hidden, token.id)) pieces.push_back(token.piece);
    }
  } else if (hides) {
    pieces.emplace_back("<|pad|>");
  }
  Phrase specials;
  for (const std::string& piece : pieces) {
    if (const auto token = source.tokenizer.token(piece); token && !piece.empty())
      specials.push_back(*token);
  }
  return specials;
}

inline void draw_hidden(Source& source, PlainRules& rules) {
  if (source.profile.vocabulary) {
    rules.hidden = source.profile.vocabulary->hidden;
  } else {
    // Some tokenizers have their markers as special tokens, and some as ordinary ones.
    rules.hidden =
        ids_of(source.random.one_in(3) ? Phrase{source.specials.back()} : source.specials);
    if (source.random.one_in(2)) append(rules.hidden, rules.eos);
  }
  if (rules.stop_strings.empty() || source.specials.empty() || !source.random.one_in(6)) return;
  rules.stop_strings.back() = source.random.pick(source.specials).piece;
}

inline std::string said_to_count(const PlainMarkup::Marker& marker) {
  if (marker.followed_by.empty()) return marker.text;
  return marker.text + turns::filled(marker.followed_by[0], {{any_word, "f"}});
}

/// The fewest markers that open the thinking, or nothing if none do.
inline std::optional<std::string> way_to_thinking(const std::optional<PlainMarkup>& markup) {
  std::vector<std::string> ways = {""};
  std::vector<std::string> reached;
  for (std::size_t next = 0; next < ways.size(); ++next) {
    const PlainMarkup::Section& section = section_after(markup, ways[next]);
    if (section.channel == Channel::Reasoning) return ways[next];
    if (contains(reached, section.name)) continue;
    reached.push_back(section.name);
    for (const auto& marker : section.markers) ways.push_back(ways[next] + said_to_count(marker));
  }
  return std::nullopt;
}

/// Text that goes from section to section, as a real turn does and chance seldom would.
inline std::string draw_turn(Source& source, const DrawnRules& rules) {
  Random& random = source.random;
  std::string text;
  if (rules.unsaid.empty() && random.one_in(2)) text = way_to_thinking(rules.markup).value_or("");
  for (auto left = random.between(1, 6); left > 0; --left) {
    const PlainMarkup::Section& section = section_after(rules.markup, rules.unsaid + text);
    if (section.channel != Channel::Hidden && !random.one_in(4)) {
      if (random.one_in(3)) text += draw_blanks(source);
      text += source.short_word(4);
      if (random.one_in(4)) text += draw_blanks(source);
    }
    if (!section.markers.empty()) text += said_to_count(random.pick(section.markers));
  }
  return text;
}

inline void draw_thinking_rules(Source& source, const std::string& opener, DrawnRules& rules) {
  Random& random = source.random;
  const auto& closers = section_after(rules.markup, opener).markers;
  const std::string closer = closers.empty() ? "" : said_to_count(closers[0]);
  if (source.usually(Feature::ChatPrompt)) {
    // The last is how a template turns the thinking off.
    const std::vector<std::string> prompts = {opener, opener + '\n',
                                              opener + "\n\n" + closer + "\n\n"};
    rules.generation_prompt = random.pick(prompts);
    rules.markup->start = section_after(rules.markup, rules.generation_prompt).name;
  }
  if (closer.empty() || !source.sometimes(Feature::ThinkingBudget, 2)) return;
  if (source.at_most(&Sizes::closing_tokens, 2) > 1 && random.one_in(2))
    rules.closing = source.spell_whole("Time.");
  append(rules.closing, source.spell_whole(closer));
  rules.closing_tokens = ids_of(rules.closing);
  if (!rules.closing.empty()) rules.max_reasoning_tokens = random.below(6);
}

inline DrawnRules with_chat_rules(Source& source, DrawnRules rules) {
  if (source.usually(Feature::HiddenTokens)) draw_hidden(source, rules);
  if (!rules.markup || !is_chat(source.profile)) return rules;
  if (const auto opener = way_to_thinking(rules.markup))
    draw_thinking_rules(source, *opener, rules);
  if (source.sometimes(Feature::Prefill, 3)) {
    std::string text = draw_turn(source, rules);
    if (source.random.one_in(2)) text += draw_text(source, rules);
    text = decode(text).text;
    rules.markup->prefill = decode(text.substr(0, source.random.below(text.size() + 1))).text;
    rules.unsaid = text.substr(rules.markup->prefill.size());
  }
  return rules;
}

inline void draw_chat_prompt(Source& source, const DrawnRules& rules, Script& script) {
  if (source.sometimes(Feature::ChatPrompt, 2)) {
    const std::string word = source.short_word(2);
    script.prompt = source.spell(word + draw_marker(source, rules));
    if (source.random.one_in(2)) append(script.prompt, source.spell(draw_marker(source, rules)));
    const Phrase header = source.spell_whole(std::string(role_header));
    append(script.prompt, header);
    if (header.empty()) script.prompt.clear();
  }
  script.generation_prompt = rules.generation_prompt;
  append(script.prompt, source.spell(rules.generation_prompt));
  append(script.prompt, source.spell(rules.markup->prefill));
}

/// Puts the closing tokens where the budget forces them. It often runs out inside a character.
inline void force_closing(Source& source, const Phrase& closing, Script& script) {
  if (!script.max_reasoning_tokens) return;
  Phrase split;
  if (source.sometimes(Feature::Utf8, 3)) {
    split = source.spell("\xF0\x9F");
    append(split, source.spell("\x99\x82"));
  }
  ReferenceRow row(script);
  const std::size_t most =
      script.samples.size() + 4 * closing.size() + 4;  // they may close nothing
  for (std::size_t k = 0; k < script.samples.size() && k < most && !row.reason; ++k) {
    const bool is_last = row.text().channel() == Channel::Reasoning &&
                         row.reasoning_tokens() + 1 == script.max_reasoning_tokens;
    if (is_last && is_utf8(row.text().bytes()))
      insert_at(script.samples, k, std::exchange(split, {}));
    if (const std::size_t left = row.forced().size()) {
      insert_at(script.samples, k, {closing[closing.size() - left]});
    }
    row.push(script.samples[k]);
  }
}

}  // namespace tokenstop::testing::detail
