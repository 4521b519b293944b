#pragma once

#include "../../../base/error.hpp"
#include "../../profile.hpp"
#include "../../scenario.hpp"
#include "../reference/row.hpp"
#include "fit_chat.hpp"
#include "measure.hpp"
#include "tokenizer.hpp"

// Which scenarios it is fair to put to a loop with a given profile.
namespace tokenstop::testing::detail {

/// Past the sizes at which code keeps a buffer, a window, a byte's worth of count or a bit mask.
/// A row stays short of 1,000 tokens, which adapters give a loop that needs a cap.
inline constexpr Sizes default_sizes = {300, 300, 1100, 600, 300, 260, 260, 260, 20, 140000};

inline std::size_t least_bound(const SizeField& field) {
  if (field.member == &Sizes::id) return 16;  // made-up ids count from 10
  return field.member == &Sizes::prompt_tokens ? 0 : 1;
}

/// Throws Error if the profile's sizes, markup or poison cannot be used.
inline void validate(const Profile& profile) {
  for (const SizeField& field : size_fields) {
    if ((profile.max_sizes.*field.member).value_or(npos) >= least_bound(field)) continue;
    tokenstop::detail::raise(Error("Profile: max_sizes." + std::string(field.name) +
                                   " must be at least " + std::to_string(least_bound(field))));
  }
  if (profile.supports(Feature::Markup)) {
    Markup::try_build(profile.markup.start, profile.markup.sections).value();
  }
  if (!profile.vocabulary || !profile.vocabulary->poison) return;
  const Token poison = profile.vocabulary->poison->id;
  if (profile.pad == poison || contains(ids_of(profile.vocabulary->eos), poison)) {
    tokenstop::detail::raise(Error("Vocabulary: the poison id " + std::to_string(poison) +
                                   " is also the pad or an EOS id"));
  }
}

/// Leaves each marker its text, `to` and `leading`. Of those that share a text, the last has the
/// fewest conditions.
inline void drop_conditions(PlainMarkup& markup) {
  for (PlainMarkup::Section& section : markup.sections) {
    const auto markers = std::exchange(section, {section.name, section.channel}).markers;
    for (auto marker = markers.begin(); marker != markers.end(); ++marker) {
      const auto is_twin = [&](const auto& other) { return other.text == marker->text; };
      if (marker->hidden_only || std::any_of(marker + 1, markers.end(), is_twin)) continue;
      section.markers.push_back({marker->text, marker->to, marker->leading});
    }
  }
}

/// The profile with what its features imply, its scripts' markup, and its default sizes.
inline Profile completed(Profile profile) {
  const auto imply = [&](Feature any_of, Feature implied) {
    if ((profile.features & any_of) != Feature::None) profile.features = profile.features | implied;
  };
  for (const Implication rule : implications) imply(rule.any_of, rule.implied);
  validate(profile);
  if (!profile.supports(Feature::FullMarkup)) drop_conditions(profile.markup);
  if (profile.vocabulary) {
    if (profile.vocabulary->eos.size() > 1) imply(Feature::Eos, Feature::SeveralEos);
    return profile;
  }
  for (const SizeField& field : size_fields) {
    auto& bound = profile.max_sizes.*field.member;
    if (!bound) bound = default_sizes.*field.member;
  }
  return profile;
}

inline bool can_end_a_row(const Profile& profile) {
  const Feature rules =
      Feature::StopTokens | Feature::StopStrings | Feature::MaxTokens | Feature::Repetition;
  const bool has_eos = !profile.vocabulary || !profile.vocabulary->eos.empty();
  return (profile.features & rules) != Feature::None || (profile.supports(Feature::Eos) && has_eos);
}

inline Token pad_of(const Script& script, const Profile& profile) {
  return profile.pad.value_or(script.eos.empty() ? 0 : script.eos[0]);
}

inline bool allows(Inclusion policy, bool included) {
  return policy == Inclusion::PerScript || included == (policy == Inclusion::Kept);
}

/// An engine that returns a padded rectangle cannot tell such a token from its padding.
inline bool ends_in_pad(const Script& script, const Profile& profile) {
  const Token pad = pad_of(script, profile);
  if (profile.vocabulary || !profile.supports(Feature::Batch) || contains(script.eos, pad) ||
      !contains(ids_of(script.samples), pad)) {
    return false;
  }
  const std::vector<Token> kept = outcome_of(script, design_of(profile)).tokens;
  return script.samples.back().id == pad || (!kept.empty() && kept.back() == pad);
}

/// Whether a stop has a marker, or the piece of a hidden token that the model says, and more. A
/// loop that drops those first never sees it.
inline bool has_joined_stop(const Script& script) {
  return std::any_of(
      script.stop_strings.begin(), script.stop_strings.end(), [&](const std::string& stop) {
        const auto is_spelled = [&](const Sample& sample) {
          return contains(script.hidden, sample.id) && !sample.piece.empty() &&
                 stop != sample.piece && stop.find(sample.piece) != npos;
        };
        return (script.markup && tokenstop::detail::joins_marker(stop, script.markup->sections)) ||
               std::any_of(script.samples.begin(), script.samples.end(), is_spelled);
      });
}

/// Whether loops with the same profile may rightly differ on the script.
inline bool is_ambiguous(const Script& script, const Profile& profile) {
  // Of two stops with one start either may win, and a stop that is kept or named shows which.
  if (profile.tie_break == TieBreak::FirstStart &&
      (script.include_stop || profile.supports(Feature::MatchedStop))) {
    std::vector<std::string> stops = script.stop_strings;
    std::sort(stops.begin(), stops.end());
    for (std::size_t k = 1; k < stops.size(); ++k) {
      if (stops[k - 1] != stops[k] && is_prefix(stops[k - 1], stops[k])) return true;
    }
  }
  const std::size_t unarmed = (std::min)(script.min_tokens, script.samples.size());
  for (std::size_t k = 0; k < unarmed && profile.masks_early_eos; ++k) {
    if (contains(script.eos, script.samples[k].id)) return true;
  }
  // A loop may hear of a hang-up in the middle of a step, or at its end.
  return (script.hang_up_at && !script.steps.empty()) || ends_in_pad(script, profile) ||
         has_joined_stop(script);
}

/// Whether the script has what the profile promises of every script.
inline bool has_required_rules(const Script& script, const Profile& profile) {
  if (profile.supports(Feature::Markup) && !script.markup) return false;
  if (!allows(profile.eos, script.include_eos) || !allows(profile.stop, script.include_stop)) {
    return false;
  }
  if (!profile.supports(Feature::Eos)) return script.eos.empty();
  return profile.vocabulary ? script.eos.size() == profile.vocabulary->eos.size()
                            : !script.eos.empty();
}

inline bool is_within_bounds(const Script& script, const Profile& profile) {
  Sizes sizes;
  raise_sizes(sizes, script);
  raise_to(sizes.tokens, (std::max)(script.max_tokens.value_or(0), script.min_tokens));
  if (!profile.vocabulary) {
    sizes.id = static_cast<std::size_t>(id_after(largest_id(script), profile));  // the poison
  }
  return std::none_of(size_fields.begin(), size_fields.end(), [&](const SizeField& field) {
    const auto& bound = profile.max_sizes.*field.member;
    return bound && sizes.*field.member > bound;
  });
}

/// Cuts a script after `taken` samples, so that poison follows its ending at once. Returns whether
/// it is then fair to the profile.
inline bool fit_at(std::size_t taken, Script& script, const Profile& profile) {
  script.samples.resize(taken);
  std::size_t steps = 0;
  for (std::size_t offered = 0; offered < taken && steps < script.steps.size(); ++steps) {
    offered += script.steps[steps];
  }
  script.steps.resize(steps);
  while (!script.steps.empty() && script.steps.back() == 1) script.steps.pop_back();
  return has_required_rules(script, profile) && profile.supports(features_used(script)) &&
         is_within_bounds(script, profile) && !is_ambiguous(script, profile) &&
         fits_as_chat(script, profile);
}

inline bool fits_as_batch(const Scenario& scenario, const Profile& profile) {
  return !scenario.rows.empty() && scenario.rows.size() <= profile.max_sizes.rows.value_or(npos) &&
         profile.supports(batch_features(scenario));
}

/// Cuts each script at its ending. Returns whether every row ends, and the scenario is fair.
inline bool fit(Scenario& scenario, const Profile& profile) {
  for (Script& script : scenario.rows) {
    if (script.markup && script.generation_prompt.empty())
      script.markup->start = profile.markup.start;
    const std::optional<std::size_t> taken = ending_of(script, design_of(profile));
    if (!taken || !fit_at(*taken, script, profile)) return false;
  }
  return fits_as_batch(scenario, profile);
}

/// Sets what the profile fixes, gives a script that would run out an EOS or a cap to end on, and
/// cuts it at its ending. Returns whether it is then fair.
inline bool adapt_and_fit(Script& script, const Profile& profile, const Tokenizer& tokenizer) {
  script.include_eos |= profile.eos == Inclusion::Kept;
  script.include_stop |= profile.stop == Inclusion::Kept;
  script.raw_bytes = profile.raw_bytes;
  if (profile.supports(Feature::Markup) && !script.markup) script.markup = profile.markup;
  if (profile.vocabulary && profile.supports(Feature::HiddenTokens))
    script.hidden = profile.vocabulary->hidden;
  const bool has_eos = profile.supports(Feature::Eos) && !tokenizer.eos().empty();
  if (has_eos && script.eos.empty()) script.eos = {tokenizer.eos()[0].id};

  std::optional<std::size_t> taken = ending_of(script, design_of(profile));
  if (!taken) {
    if (has_eos) {
      script.samples.push_back(tokenizer.eos_with(script.eos[0]));
    } else if (!script.max_tokens) {
      script.max_tokens = script.samples.size();
    }
    taken = ending_of(script, design_of(profile));
  }
  return taken && fit_at(*taken, script, profile);
}

}  // namespace tokenstop::testing::detail
