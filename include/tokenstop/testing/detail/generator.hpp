#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../profile.hpp"
#include "../reference.hpp"
#include "../scenario.hpp"
#include "fit.hpp"
#include "random.hpp"
#include "speller.hpp"

namespace tokenstop::testing::detail {

/// Draws scenarios that aim at trouble. Stops and text are made of the same three units, so that
/// they overlap; text is made of stops and their prefixes; caps and minimums fall near an ending.
class Generator {
 public:
  Generator(const Profile& profile, std::uint64_t seed)
      : profile_(profile), random_(seed), speller_(profile.vocabulary) {}

  /// The scenario is yet to be settled, and may turn out not to fit the profile.
  Scenario draw() {
    speller_.restart();
    draw_units();
    Scenario scenario;
    const std::size_t rows = sometimes(Feature::Batch, 3) ? random_.between(2, 4) : 1;
    const bool own_rules = sometimes(Feature::RulesPerRow, 2);
    for (std::size_t row = 0; row < rows; ++row) {
      const bool new_rules = row == 0 || own_rules;
      Script script;
      static_cast<PlainRules&>(script) = new_rules ? draw_rules() : PlainRules(scenario.rows[0]);
      draw_samples(script);
      if (new_rules) draw_budget(script);
      draw_steps(script);
      adapt(script, profile_, speller_);
      scenario.rows.push_back(script);
    }
    return scenario;
  }

 private:
  bool sometimes(Feature feature, std::size_t one_in) {
    return profile_.supports(feature) && random_.one_in(one_in);
  }
  bool usually(Feature feature) { return profile_.supports(feature) && !random_.one_in(4); }

  void draw_units() {
    // Two share a lead byte, and the others need three and four bytes.
    static constexpr std::array wide = {"\xC3\xA9", "\xC3\xA8", "\xE2\x82\xAC", "\xF0\x9F\x99\x82"};
    units_ = {"a", "b", "c"};
    if (profile_.vocabulary) {
      for (std::string& unit : units_) unit = draw_whole_characters(profile_.vocabulary->tokens);
    } else if (sometimes(Feature::Utf8, 3)) {
      units_[1] = random_.pick(wide);
      units_[2] = random_.pick(wide);
    } else if (random_.one_in(4)) {
      units_[2] = random_.one_in(2) ? " " : "\n";
    }
  }

  std::string draw_whole_characters(const std::vector<Sample>& tokens) {
    std::string text;
    for (int tries = 0; tries < 32 && !tokens.empty(); ++tries) {
      text += random_.pick(tokens).piece;
      if (!text.empty() && is_utf8(text)) return text;
      if (decode(text).replaced) text.clear();
    }
    return "a";
  }

  std::string draw_word(std::size_t max_units) {
    std::string word;
    for (auto left = random_.between(1, max_units); left > 0; --left) word += random_.pick(units_);
    return word;
  }

  std::vector<Sample> draw_phrase(std::size_t max_units) {
    std::vector<Sample> phrase;
    for (auto left = random_.between(1, max_units); left > 0; --left) {
      const std::string unit = random_.pick(units_);
      speller_.spell(unit, random_, phrase);
    }
    return phrase;
  }

  PlainRules draw_rules() {
    PlainRules rules;
    if (profile_.supports(Feature::Eos)) {
      const bool all = profile_.vocabulary || sometimes(Feature::SeveralEos, 3);
      for (const Sample& eos : speller_.eos()) {
        if (all || rules.eos.empty()) rules.eos.push_back(eos.id);
      }
    }
    for (auto left = usually(Feature::StopStrings) ? random_.between(1, 3) : 0; left > 0; --left) {
      rules.stop_strings.push_back(draw_word(4));
    }
    phrases_.clear();
    const bool has_sequences = rules.stop_strings.empty() ? usually(Feature::StopTokens)
                                                          : sometimes(Feature::StopTokens, 3);
    for (auto left = has_sequences ? random_.between(1, 3) : 0; left > 0; --left) {
      const std::vector<Sample> phrase = draw_phrase(3);
      if (phrase.empty()) continue;
      phrases_.push_back(phrase);
      rules.stop_tokens.emplace_back();
      for (const Sample& sample : phrase) rules.stop_tokens.back().push_back(sample.id);
    }
    rules.include_eos = profile_.eos == Inclusion::PerScript && random_.one_in(3);
    rules.include_stop = profile_.stop == Inclusion::PerScript && random_.one_in(3);
    if (sometimes(Feature::Reasoning, 4)) {
      rules.reasoning =
          Reasoning{draw_word(2), draw_word(2), random_.one_in(3)};  // braces keep order
    }
    if (sometimes(Feature::Repetition, 5)) {
      const std::size_t period = random_.between(1, 2);
      rules.repetition = Repetition{period, period + random_.below(3), random_.between(2, 3)};
    }
    return rules;
  }

  /// A stop, the start of one, a marker, or plain filler.
  std::string draw_text(const PlainRules& rules) {
    if (rules.reasoning && random_.one_in(2)) {
      return random_.one_in(2) ? rules.reasoning->open : rules.reasoning->close;
    }
    if (rules.stop_strings.empty() || random_.one_in(3)) {
      return !profile_.vocabulary && random_.one_in(2) ? "x" : draw_word(2);
    }
    std::string stop = random_.pick(rules.stop_strings);
    if (random_.one_in(3)) return stop;
    const std::string start = stop.substr(0, random_.below(stop.size()));
    return sometimes(Feature::InvalidUtf8, 4) ? start : decode(start).text;
  }

  /// Tokens that are chosen as tokens, not spelled from text. Often there are none.
  std::vector<Sample> draw_tokens(const PlainRules& rules) {
    static constexpr std::array broken = {"\x80", "\xFF", "\xC0\xAF", "\xED\xA0\x80", "\xE2\x82"};
    if (!phrases_.empty() && random_.one_in(2)) {
      std::vector<Sample> phrase = random_.pick(phrases_);
      if (random_.one_in(2)) phrase.resize(random_.below(phrase.size()));
      return phrase;
    }
    if (rules.repetition && random_.one_in(2)) {
      const std::vector<Sample> period = draw_phrase(3);
      std::vector<Sample> copies;
      for (auto left = random_.between(2, 3); left > 0; --left) {
        copies.insert(copies.end(), period.begin(), period.end());
      }
      return copies;
    }
    if (!rules.eos.empty() && random_.one_in(12)) return {draw_eos(rules)};
    if (!sometimes(Feature::InvalidUtf8, 16)) return {};
    const auto token = speller_.token(random_.pick(broken));
    return token ? std::vector<Sample>{*token} : std::vector<Sample>{};
  }

  Sample draw_eos(const PlainRules& rules) {
    return speller_.eos()[random_.below(rules.eos.size())];
  }

  void draw_samples(Script& script) {
    std::vector<Sample>& samples = script.samples;
    std::string text;
    for (auto left = random_.between(1, 6); left > 0; --left) {
      const std::vector<Sample> tokens = draw_tokens(script);
      if (tokens.empty()) {
        text += draw_text(script);
        continue;
      }
      speller_.spell(std::exchange(text, {}), random_, samples);
      samples.insert(samples.end(), tokens.begin(), tokens.end());
    }
    speller_.spell(text, random_, samples);
    while (sometimes(Feature::EmptyPieces, 4)) {
      const auto at = static_cast<std::ptrdiff_t>(random_.below(samples.size() + 1));
      if (const auto empty = speller_.token("")) samples.insert(samples.begin() + at, *empty);
    }
    if (!script.eos.empty()) samples.push_back(draw_eos(script));
  }

  void draw_budget(Script& script) {
    const auto near_the_ending = [&]() -> std::size_t {
      const std::size_t ending = reference(script, profile_.tie_break).sampled;
      return random_.one_in(3) ? random_.below(ending + 2)
                               : ending - random_.below(ending == 0 ? 1 : 2);
    };
    if (sometimes(Feature::MinTokens, 4)) script.min_tokens = near_the_ending();
    if (sometimes(Feature::MaxTokens, 2)) script.max_tokens = near_the_ending();
  }

  void draw_steps(Script& script) {
    if (sometimes(Feature::Speculation, 3)) {
      for (std::size_t offered = 0; offered <= script.samples.size();
           offered += script.steps.back()) {
        script.steps.push_back(random_.between(1, 4));
      }
    } else if (sometimes(Feature::Cancellation, 5)) {
      script.hang_up_at = random_.between(1, 4);
    }
  }

  Profile profile_;
  Random random_;
  Speller speller_;
  std::array<std::string, 3> units_;
  std::vector<std::vector<Sample>> phrases_;  // the stop sequences, with their pieces
};

}  // namespace tokenstop::testing::detail
