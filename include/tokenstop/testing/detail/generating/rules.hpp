#pragma once

#include "../reference/utf8.hpp"
#include "source.hpp"
#include "words.hpp"

// Draws a row's rules, but for its cap and minimum, which depend on what the model says.
namespace tokenstop::testing::detail {

using Phrase = std::vector<Sample>;

struct DrawnRules : PlainRules {
  std::vector<Phrase> phrases;  // the stop sequences, with their pieces
  Phrase closing;               // `closing_tokens`, likewise
  std::string generation_prompt;
  std::string unsaid;  // what follows the prefill, which may end in half a marker
};

inline std::vector<Sample> unit_tokens(Source& source) {
  std::vector<Sample> tokens;
  for (const std::string& unit : source.alphabet.units) append(tokens, source.spell_whole(unit));
  return tokens;
}

/// The whole characters among the first `bytes`, and at least one.
inline std::string first_characters(const std::string& text, std::size_t bytes) {
  const std::string start = decode(text.substr(0, bytes)).text;
  return start.empty() ? characters(text).front() : start;
}

inline std::string bordered_string(Source& source, std::size_t bytes) {
  const auto units = bordered_word(source.alphabet.units, bytes, source.random);
  return first_characters(concatenated(units), bytes);
}

/// A word and up to two more stops, so that the longest is not always the first or the last.
template <class Symbol>
std::vector<std::vector<Symbol>> with_relatives(Source& source, const std::vector<Symbol>& word,
                                                const std::vector<Symbol>& symbols,
                                                const std::vector<Symbol>& unrelated) {
  std::vector<std::vector<Symbol>> stops = {word};
  for (auto left = source.count(&Sizes::stops, 3) - 1; left > 0; --left) {
    const bool overlaps = unrelated.empty() || !source.random.one_in(3);
    stops.push_back(overlaps ? overlapping_word(word, symbols, source.random) : unrelated);
  }
  source.random.shuffle(stops);
  return stops;
}

inline void draw_long_stops(Source& source, std::size_t length, bool as_strings,
                            DrawnRules& rules) {
  const std::string unrelated = source.random.pick(source.alphabet.rare);
  if (as_strings) {
    const auto word = characters(bordered_string(source, length));
    const auto symbols = characters(concatenated(source.alphabet.units));
    for (const auto& stop : with_relatives(source, word, symbols, {unrelated})) {
      rules.stop_strings.push_back(concatenated(stop));
    }
  } else if (const std::vector<Sample> symbols = unit_tokens(source); !symbols.empty()) {
    const Phrase word = bordered_word(symbols, length, source.random);
    rules.phrases = with_relatives(source, word, symbols, source.spell_whole(unrelated));
  }
}

/// Stops that seldom contain each other, so that any of them can be the one that fires.
inline void draw_many_stops(Source& source, std::size_t count, bool as_strings, DrawnRules& rules) {
  for (; count > 0; --count) {
    const std::size_t length = source.at_most(&Sizes::stop_length, source.random.between(2, 5));
    std::string stop = source.word(source.alphabet.rare, length);
    if (as_strings) {
      rules.stop_strings.push_back(stop);
    } else if (Phrase phrase = source.spell(stop); !phrase.empty()) {
      rules.phrases.push_back(std::move(phrase));
    }
  }
}

inline void draw_short_stops(Source& source, DrawnRules& rules) {
  const auto count_if = [&](bool wanted) { return wanted ? source.count(&Sizes::stops, 3) : 0; };
  for (auto left = count_if(source.usually(Feature::StopStrings)); left > 0; --left) {
    const std::string stop = source.short_word(4);
    rules.stop_strings.push_back(first_characters(stop, source.at_most(&Sizes::stop_length, npos)));
  }
  const bool has_sequences = rules.stop_strings.empty() ? source.usually(Feature::StopTokens)
                                                        : source.sometimes(Feature::StopTokens, 3);
  for (auto left = count_if(has_sequences); left > 0; --left) {
    Phrase phrase = source.short_phrase(3);
    if (!rules.eos.empty() && source.oddly(16)) {
      insert_at(phrase, source.random.below(phrase.size() + 1),
                {source.tokenizer.eos_with(rules.eos[0])});
    }
    phrase.resize(source.at_most(&Sizes::stop_length, phrase.size()));
    if (!phrase.empty()) rules.phrases.push_back(phrase);
  }
}

inline void draw_stops(Source& source, DrawnRules& rules) {
  const bool has_strings = source.profile.supports(Feature::StopStrings);
  const bool has_sequences = source.profile.supports(Feature::StopTokens);
  const auto as_strings = [&] { return has_strings && !source.sometimes(Feature::StopTokens, 3); };
  // In a long row, a longer stop is likelier to lie across the place where a buffer wraps.
  const bool is_long_row = source.grown(&Sizes::tokens) != 0 && (has_strings || has_sequences);
  if (const std::size_t length = source.grown(&Sizes::stop_length)) {
    draw_long_stops(source, length, as_strings(), rules);
  } else if (const std::size_t count = source.grown(&Sizes::stops)) {
    draw_many_stops(source, count, as_strings(), rules);
  } else if (is_long_row && source.profile.max_sizes.stop_length && source.random.one_in(2)) {
    draw_long_stops(source, source.at_most(&Sizes::stop_length, 8), as_strings(), rules);
  } else {
    draw_short_stops(source, rules);
  }
  for (const Phrase& phrase : rules.phrases) rules.stop_tokens.push_back(ids_of(phrase));
}

/// Grown, it has a long period or else many copies.
inline Repetition draw_repetition(Source& source) {
  Random& random = source.random;
  const std::size_t size = source.grown(&Sizes::period);
  if (size == 0) {
    const std::size_t period = source.count(&Sizes::period, 2);
    const std::size_t longest = source.at_most(&Sizes::period, period + random.below(3));
    return {period, longest, random.between(2, 3)};
  }
  if (random.one_in(4)) return {1, source.count(&Sizes::period, 2), size + 1};
  const std::size_t shortest = random.one_in(2) ? 1 : size - random.below((size + 1) / 2);
  return {shortest, size, size > 64 ? 2 : random.between(2, 4)};
}

/// What lies around a marker. The last two are blanks to `isspace`, and not to the rules.
inline std::string draw_blank(Source& source) {
  static constexpr std::array blank = {"\n", "\n", "\n\n", " ", "\t", "\r", "\r\n", "\v", "\f"};
  return source.random.pick(blank);
}

inline std::string draw_marker(Source& source, const PlainRules& rules) {
  Random& random = source.random;
  const auto section = random.pick(rules.markup->sections);
  return section.markers.empty() ? draw_blank(source) : random.pick(section.markers).text;
}

/// A stop that is a marker, as agents send, or that markers and the blanks around them contain.
inline std::string draw_stop_near_markers(Source& source, const PlainRules& rules) {
  if (source.random.one_in(2)) return draw_blank(source);
  const std::string marker = draw_marker(source, rules);
  return first_characters(marker, source.random.one_in(2) ? npos : source.random.between(1, 3));
}

/// A stop that runs into the piece of EOS, or lies within it.
inline std::string draw_stop_near_eos(Source& source, const PlainRules& rules) {
  const auto piece = characters(source.tokenizer.eos_with(rules.eos[0]).piece);
  if (piece.empty()) return source.short_word(2);
  const std::size_t end = source.random.between(1, piece.size());
  if (source.random.one_in(3)) return concatenated(slice(piece, source.random.below(end), end));
  return source.short_word(1) + concatenated(slice(piece, 0, end));
}

/// Replaces the last of a few short stops.
inline void aim_last_stop(Source& source, PlainRules& rules) {
  if (rules.stop_strings.empty() || source.growth.dimension) return;
  if (rules.markup && source.oddly(3)) {
    rules.stop_strings.back() = draw_stop_near_markers(source, rules);
  } else if (!rules.eos.empty() && source.oddly(12)) {
    rules.stop_strings.back() = draw_stop_near_eos(source, rules);
  }
}

inline DrawnRules draw_rules(Source& source) {
  const Profile& profile = source.profile;
  DrawnRules rules;
  if (profile.supports(Feature::Eos)) {
    const bool all = profile.vocabulary || source.grown(&Sizes::eos_ids) != 0 ||
                     source.sometimes(Feature::SeveralEos, 3);
    rules.eos = ids_of(source.tokenizer.eos());
    if (!all) rules.eos = {rules.eos[source.sometimes(Feature::RulesPerRow, 4) ? 1 : 0]};
  }
  draw_stops(source, rules);
  rules.include_eos = profile.eos == Inclusion::PerScript && source.random.one_in(3);
  rules.include_stop = profile.stop == Inclusion::PerScript && source.random.one_in(3);
  if (profile.supports(Feature::Markup)) rules.markup = profile.markup;
  aim_last_stop(source, rules);
  if (source.grown(&Sizes::period) != 0 || source.sometimes(Feature::Repetition, 5)) {
    rules.repetition = draw_repetition(source);
  }
  return rules;
}

}  // namespace tokenstop::testing::detail
