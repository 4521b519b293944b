#pragma once

#include "alphabets.hpp"
#include "fit.hpp"
#include "growth.hpp"
#include "rules.hpp"
#include "script.hpp"
#include "source.hpp"
#include "variation.hpp"

namespace tokenstop::testing::detail {

/// Draws scenarios that aim at trouble. Most are small, and some are large in one dimension. Apart
/// from that, some have odd bytes or ids, and some nearly repeat the one before.
class Generator {
 public:
  Generator(const Profile& profile, std::uint64_t seed) : source_(profile, seed) {}

  const Profile& profile() const { return source_.profile; }

  /// Nothing, if what was drawn does not fit the profile.
  std::optional<Scenario> draw() {
    const bool may_vary = last_ && source_.growth.size <= 32;
    std::optional<Scenario> scenario = may_vary && source_.oddly(5) ? draw_variation() : draw_new();
    if (!scenario || !fits_as_batch(*scenario, source_.profile)) return std::nullopt;
    return last_ = scenario;
  }

 private:
  std::optional<Scenario> draw_variation() {
    Scenario scenario = *last_;
    vary(source_, scenario);
    for (Script& script : scenario.rows) {
      if (!adapt_and_fit(script, source_.profile, source_.tokenizer)) return std::nullopt;
    }
    return scenario;
  }

  std::optional<Scenario> draw_new() {
    draw_materials();
    source_.specials = draw_specials(source_);
    const std::size_t rows = draw_row_count();
    const bool own_rules = source_.sometimes(Feature::RulesPerRow, 2);
    Scenario scenario;
    DrawnRules rules;
    // Among many rows some would never fit, so each has a few tries.
    for (std::size_t tries = source_.is_varied ? 2 * rows + 2 : rows;
         tries > 0 && scenario.rows.size() < rows; --tries) {
      const bool is_first = source_.is_varied ? scenario.rows.empty() : tries == rows;
      if (is_first || own_rules) rules = with_chat_rules(source_, draw_rules(source_));
      Script script;
      static_cast<PlainRules&>(script) = rules;
      draw_output(source_, rules, /*is_short=*/!is_first && !source_.oddly(4), script);
      if (is_first || own_rules) draw_budget(source_, script);
      draw_steps(source_, script);
      const bool fits = adapt_and_fit(script, source_.profile, source_.tokenizer);
      if (is_first) static_cast<PlainRules&>(rules) = script;
      if (fits && (own_rules || same_rules(script, rules)))
        scenario.rows.push_back(std::move(script));
    }
    if (source_.is_varied) source_.random.shuffle(scenario.rows);
    if (!source_.is_varied && scenario.rows.size() < rows) return std::nullopt;
    return scenario;
  }

  void draw_materials() {
    last_.reset();
    source_.specials.clear();
    source_.growth = draw_growth(source_);
    source_.alphabet = draw_alphabet(source_);
    if (source_.profile.vocabulary) return;
    const std::size_t eos_ids = (std::max<std::size_t>)(source_.grown(&Sizes::eos_ids), 2);
    source_.tokenizer.restart(draw_first_ids(source_), eos_ids);
    const bool has_long_words =
        source_.grown(&Sizes::stop_length) > 12 || source_.profile.supports(Feature::Markup);
    const std::size_t longest =
        has_long_words ? source_.random.pick(std::array<std::size_t, 4>{2, 4, 16, 64}) : 4;
    source_.longest_piece =
        (std::max<std::size_t>)(source_.at_most(&Sizes::piece_length, longest), 1);
  }

  std::size_t draw_row_count() {
    if (const std::size_t rows = source_.grown(&Sizes::rows)) return rows;
    if (!source_.sometimes(Feature::Batch, source_.growth.dimension ? 6 : 3)) return 1;
    return source_.at_most(&Sizes::rows, source_.random.between(2, 4));
  }

  Source source_;
  std::optional<Scenario> last_;
};

}  // namespace tokenstop::testing::detail
