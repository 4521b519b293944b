#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "../profile.hpp"
#include "../reference.hpp"
#include "../scenario.hpp"
#include "replay_line.hpp"
#include "speller.hpp"

// Which scenarios it is fair to put to a loop with a given profile.
namespace tokenstop::testing::detail {

inline Feature features_used(const Script& script) {
  std::string text;
  bool has_empty_piece = false;
  for (const Sample& sample : script.samples) {
    if (contains(script.eos, sample.id) && !script.include_eos) continue;
    text += sample.piece;
    has_empty_piece |= sample.piece.empty() && !contains(script.eos, sample.id);
  }
  const bool is_invalid = decode(text).replaced;
  for (const std::string& stop : script.stop_strings) text += stop;

  const auto is_high = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
  const auto when = [](bool used, Feature feature) { return used ? feature : Feature::None; };
  return when(!script.eos.empty(), Feature::Eos) |
         when(script.eos.size() > 1, Feature::SeveralEos) |
         when(!script.stop_tokens.empty(), Feature::StopTokens) |
         when(!script.stop_strings.empty(), Feature::StopStrings) |
         when(script.max_tokens.has_value(), Feature::MaxTokens) |
         when(script.max_tokens == std::size_t{0}, Feature::ZeroBudget) |
         when(script.min_tokens != 0, Feature::MinTokens) |
         when(!script.steps.empty(), Feature::Speculation) |
         when(script.hang_up_at.has_value(), Feature::Cancellation) |
         when(has_empty_piece, Feature::EmptyPieces) |
         when(std::any_of(text.begin(), text.end(), is_high), Feature::Utf8) |
         when(is_invalid, Feature::InvalidUtf8) |
         when(script.reasoning.has_value(), Feature::Reasoning) |
         when(script.repetition.has_value(), Feature::Repetition);
}

inline Feature features_used(const Scenario& scenario) {
  Feature used = scenario.rows.size() > 1 ? Feature::Batch : Feature::None;
  for (const Script& script : scenario.rows) {
    used = used | features_used(script);
    if (&script != &scenario.rows.front() && json_rules(script) != json_rules(scenario.rows[0])) {
      used = used | Feature::RulesPerRow;
    }
  }
  return used;
}

/// The profile with what its features imply.
inline Profile completed(Profile profile) {
  const auto imply = [&](Feature given, Feature implied) {
    if (profile.supports(given)) profile.features = profile.features | implied;
  };
  for (const Implication rule : implications) imply(rule.given, rule.implied);
  if (profile.vocabulary && profile.vocabulary->eos.size() > 1)
    imply(Feature::Eos, Feature::SeveralEos);
  return profile;
}

inline bool allows(Inclusion policy, bool included) {
  return policy == Inclusion::PerScript || included == (policy == Inclusion::Kept);
}

/// Whether loops with the same profile may rightly differ on the script.
inline bool is_ambiguous(const Script& script, const Profile& profile) {
  // Of two stops with one start either may win, and a stop that is kept shows which did.
  if (profile.tie_break == TieBreak::FirstStart && script.include_stop) {
    for (const std::string& one : script.stop_strings) {
      for (const std::string& other : script.stop_strings) {
        if (one.size() < other.size() && other.compare(0, one.size(), one) == 0) return true;
      }
    }
  }
  const std::size_t unarmed = (std::min)(script.min_tokens, script.samples.size());
  for (std::size_t k = 0; k < unarmed && profile.masks_early_eos; ++k) {
    if (contains(script.eos, script.samples[k].id)) return true;
  }
  // A loop may hear of a hang-up in the middle of a step, or at its end.
  return script.hang_up_at && !script.steps.empty();
}

inline bool has_right_eos(const Script& script, const Profile& profile) {
  if (!profile.supports(Feature::Eos)) return script.eos.empty();
  return profile.vocabulary ? script.eos.size() == profile.vocabulary->eos.size()
                            : !script.eos.empty();
}

/// Cuts each script at its ending, so that poison follows at once. Returns whether every row does
/// end, and the scenario is fair to the profile.
inline bool settle(Scenario& scenario, const Profile& profile) {
  for (Script& script : scenario.rows) {
    const Outcome outcome = reference(script, profile.tie_break);
    if (outcome.reason == Reason::Cancelled) return false;
    script.samples.resize(outcome.sampled);
    script.steps.resize((std::min)(script.steps.size(), outcome.steps_taken()));
    while (!script.steps.empty() && script.steps.back() == 1) script.steps.pop_back();
    if (is_ambiguous(script, profile) || !has_right_eos(script, profile) ||
        !allows(profile.eos, script.include_eos) || !allows(profile.stop, script.include_stop)) {
      return false;
    }
  }
  return profile.supports(features_used(scenario));
}

/// Sets what the profile fixes, and gives a script that would run out an EOS or a cap to end on.
inline void adapt(Script& script, const Profile& profile, const Speller& speller) {
  script.include_eos |= profile.eos == Inclusion::Kept;
  script.include_stop |= profile.stop == Inclusion::Kept;
  script.raw_bytes = profile.raw_bytes;
  const bool has_eos = profile.supports(Feature::Eos) && !speller.eos().empty();
  if (has_eos && script.eos.empty()) script.eos = {speller.eos()[0].id};
  if (reference(script, profile.tie_break).reason != Reason::Cancelled) return;
  if (has_eos) {
    script.samples.push_back(speller.eos()[0]);
  } else if (!script.max_tokens) {
    script.max_tokens = script.samples.size();
  }
}

}  // namespace tokenstop::testing::detail
