#pragma once

#include "../reference/utf8.hpp"
#include "rules.hpp"
#include "source.hpp"
#include "words.hpp"

// What the model says is drawn in fragments, each aimed at one of the row's rules.
namespace tokenstop::testing::detail {

/// In a long list, the last are those that a fixed array or a mask leaves out.
template <class Stop>
const Stop& pick_stop(Source& source, const std::vector<Stop>& stops) {
  if (stops.size() > 3 && source.random.one_in(2)) {
    return stops[stops.size() - 1 - source.random.below(2)];
  }
  return stops[source.random.below(stops.size())];
}

inline std::string near_miss_of(Source& source, const std::string& text) {
  const auto symbols = characters(concatenated(source.alphabet.units));
  return concatenated(near_miss(characters(text), symbols, source.random));
}

/// One or two, or about as many as a markup holds at the start of a row.
inline std::string draw_blanks(Source& source) {
  if (source.random.one_in(8)) return std::string(source.random.between(15, 18), '\n');
  const std::string first = draw_blank(source);
  return source.random.one_in(2) ? first : first + draw_blank(source);
}

inline std::string draw_around_marker(Source& source, const PlainRules& rules) {
  const std::string marker = draw_marker(source, rules);
  if (source.oddly(5)) return near_miss_of(source, marker);
  return source.oddly(3) ? marker + draw_blanks(source) : marker;
}

/// A stop, the start of one, a marker, or plain filler.
inline std::string draw_text(Source& source, const PlainRules& rules) {
  Random& random = source.random;
  if (rules.markup && random.one_in(2)) {
    return draw_around_marker(source, rules);
  }
  if (rules.stop_strings.empty() || random.one_in(3)) {
    const bool is_filler = !source.profile.vocabulary && random.one_in(2);
    return is_filler ? source.alphabet.filler : source.short_word(2);
  }
  const std::string& stop = pick_stop(source, rules.stop_strings);
  if (source.oddly(stop.size() > 4 ? 2 : 4)) return near_miss_of(source, stop);
  if (random.one_in(3)) return stop;
  const std::string start = stop.substr(0, random.below(stop.size()));
  return source.sometimes(Feature::InvalidUtf8, 4) ? start : decode(start).text;
}

inline Sample draw_eos(Source& source, const PlainRules& rules) {
  return source.tokenizer.eos_with(pick_stop(source, rules.eos));
}

inline Phrase draw_invalid_bytes(Source& source) {
  // Stray and impossible bytes, overlong forms, a surrogate, past U+10FFFF, and cut short.
  static constexpr std::array common = {"\x80", "\xFF", "\xC0\xAF", "\xED\xA0\x80", "\xE2\x82"};
  static constexpr std::array rarer = {
      "\xC1\xBF",         "\xE0\x80\xAF",     "\xE0\x9F\xBF",         "\xF0\x8F\xBF\xBF",
      "\xF4\x90\x80\x80", "\xF5\x80\x80\x80", "\xF8\x88\x80\x80\x80", "\xF0\x9F\x99",
      "\xC3\xA9\xA9",     "\xC3\xC3\xA9",     "\xED\xBF\xBF",         "\xBF\xBF\xBF\xBF\xBF"};
  if (source.oddly(2)) return source.spell(source.random.pick(rarer));
  const auto token = source.tokenizer.token(source.random.pick(common));
  return token ? Phrase{*token} : Phrase{};
}

inline Phrase repeated(const Phrase& period, std::size_t count) {
  Phrase copies;
  for (; count > 0; --count) append(copies, period);
  return copies;
}

/// Tokens that are chosen as tokens, not spelled from text. Often there are none.
inline Phrase draw_tokens(Source& source, const DrawnRules& rules) {
  // Ordinary text that a loop may take for a control token.
  static constexpr std::array lookalikes = {"<eos>", "</s>", "<|im_end|>", "<0x0A>", "[DONE]"};
  Random& random = source.random;
  if (!rules.phrases.empty() && random.one_in(2)) {
    Phrase phrase = pick_stop(source, rules.phrases);
    if (source.oddly(phrase.size() > 3 ? 2 : 4)) {
      Phrase symbols = unit_tokens(source);
      symbols.push_back(source.tokenizer.twin(phrase.back()));
      return near_miss(phrase, symbols, random);
    }
    if (random.one_in(2)) phrase.resize(random.below(phrase.size()));
    return phrase;
  }
  if (rules.repetition && random.one_in(2)) {
    const Phrase period = source.short_phrase(3);
    Phrase copies = repeated(period, random.between(2, 3));
    if (!copies.empty() && source.oddly(8)) copies.back() = source.tokenizer.twin(copies.back());
    return copies;
  }
  if (!rules.eos.empty() && random.one_in(12)) return {draw_eos(source, rules)};
  if (source.oddly(64)) return source.spell_whole(random.pick(lookalikes));
  // Perhaps another row's EOS.
  if (!rules.eos.empty() && source.oddly(64)) return {random.pick(source.tokenizer.eos())};
  return source.sometimes(Feature::InvalidUtf8, 16) ? draw_invalid_bytes(source) : Phrase{};
}

/// Fragments of text run together before they are cut into tokens.
inline Phrase draw_fragments(Source& source, const DrawnRules& rules, std::size_t count,
                             std::string text = {}) {
  Phrase samples;
  for (; count > 0; --count) {
    const Phrase tokens = draw_tokens(source, rules);
    if (tokens.empty()) {
      text += draw_text(source, rules);
      continue;
    }
    append(samples, source.spell(std::exchange(text, {})));
    append(samples, tokens);
  }
  append(samples, source.spell(text));
  return samples;
}

/// One of the row's stops, whole.
inline Phrase draw_stop(Source& source, const DrawnRules& rules) {
  if (!rules.phrases.empty() && (rules.stop_strings.empty() || source.random.one_in(2))) {
    return pick_stop(source, rules.phrases);
  }
  if (rules.stop_strings.empty()) return {};
  const std::string& stop = pick_stop(source, rules.stop_strings);
  return source.spell(source.random.one_in(2) ? stop : stop + source.alphabet.filler);
}

}  // namespace tokenstop::testing::detail
