#pragma once

#include <fmt/format.h>

#include "../../report.hpp"
#include "../judging/loop_survey.hpp"
#include "account.hpp"
#include "replay_line.hpp"

// Fills in the parts of a Report.
namespace tokenstop::testing::detail {

/// What a profile's choices keep out of the scenarios, or out of the comparison.
inline void add_excused(const Profile& profile, std::vector<std::string_view>& skipped) {
  const bool has_markup = profile.supports(Feature::Markup);
  if (has_markup && profile.markers_are_tokens) skipped.emplace_back("split or joined markers");
  if (has_markup && profile.swallows_stray_markers) skipped.emplace_back("stray markers");
  if (has_markup && profile.blanks == Blanks::Trimmed) skipped.emplace_back("blanks round parts");
  if (profile.supports(Feature::StopStrings) &&
      (has_markup || profile.supports(Feature::HiddenTokens)))
    skipped.emplace_back("stops with a marker or a hidden token and more");
  if (profile.masks_early_eos) skipped.emplace_back("EOS within min_tokens");
  if (profile.raw_bytes) skipped.emplace_back("whole characters");
  if (profile.vocabulary) skipped.emplace_back("named scenarios");
}

/// Says what was checked, and all that was not.
inline void add_coverage(const LoopSurvey& survey, const Diagnoser& diagnoser, Report& report) {
  const std::vector<Fault>& waived = diagnoser.profile().waived;
  for (std::size_t bit = 0; bit < aspects.size(); ++bit) {
    const AspectInfo& aspect = aspects[bit];
    const bool is_off = std::any_of(waived.begin(), waived.end(), [&](Fault fault) {
      return fault >= aspect.first && fault <= aspect.last;
    });
    (!diagnoser.checked()[bit] ? report.skipped
     : is_off                  ? report.turned_off
                               : report.checked)
        .push_back(aspect.name);
  }
  const Feature aspects_too = Feature::MatchedStop | Feature::ReasoningTokens |
                              Feature::AnswerLogprobs | Feature::CallIndex | Feature::ChannelOrder;
  Feature used = survey.features | aspects_too;
  if ((used & Feature::Markup) != Feature::None)
    used = used | (diagnoser.profile().features & Feature::FullMarkup);
  for (std::size_t bit = 0; Feature{1U << bit} < Feature::All; ++bit) {
    const Feature feature{1U << bit};
    // A client hangs up at a step of the scripted model, so never for a loop that does not call it.
    const bool is_idle = feature == Feature::Cancellation && !diagnoser.model_was_called();
    if (is_idle || (used & feature) == Feature::None)
      report.skipped.emplace_back(names_of<Feature>()[bit]);
  }
  add_excused(diagnoser.profile(), report.skipped);
  report.reached = survey.sizes;
}

inline void explain(const Counterexample& example, const Profile& profile, Failure& failure) {
  const bool is_leftover = failure.fault == Fault::StateCarriedOver;
  for (std::size_t bit = 0; bit < aspects.size(); ++bit) {
    if (example.where[bit]) failure.where.push_back(aspects[bit].name);
  }
  failure.account =
      is_leftover ? account_of_leftover(example, profile) : account_of(example, profile);
  failure.scenario = example.run->scenario();
  std::vector<Script> as_run;
  for (const Run::Row& row : example.run->rows) as_run.push_back(row.script);
  failure.replay = replay_line(as_run, profile);
  if (is_leftover && example.before) failure.before = example.before->scenario();
}

/// The profile with each other choice that may excuse a failure, and that choice as it is written.
inline std::vector<std::pair<std::string_view, Profile>> other_designs(const Profile& profile,
                                                                       const Report& report) {
  std::vector<std::pair<std::string_view, Profile>> designs;
  const auto add = [&](std::string_view code, auto member, auto choice) {
    if (profile.*member != choice) designs.emplace_back(code, profile).second.*member = choice;
  };
  add("tie_break = TieBreak::FirstEnd", &Profile::tie_break, TieBreak::FirstEnd);
  add("tie_break = TieBreak::FirstStart", &Profile::tie_break, TieBreak::FirstStart);
  add("tie_break = TieBreak::ListOrder", &Profile::tie_break, TieBreak::ListOrder);
  add("tie_break = TieBreak::FirstEndThenListOrder", &Profile::tie_break,
      TieBreak::FirstEndThenListOrder);
  add("cut = Cut::AtByte", &Profile::cut, Cut::AtByte);
  add("cut = Cut::WholeTokens", &Profile::cut, Cut::WholeTokens);
  if (report.find(Fault::HeldTooLong))
    add("holdback = Holdback::Safe", &Profile::holdback, Holdback::Safe);
  const auto is_split = [](const Failure& failure) { return is_wrong_split(failure.fault); };
  if (std::none_of(report.failures.begin(), report.failures.end(), is_split)) return designs;
  add("blanks = Blanks::Kept", &Profile::blanks, Blanks::Kept);
  add("blanks = Blanks::Trimmed", &Profile::blanks, Blanks::Trimmed);
  add("swallows_stray_markers = true", &Profile::swallows_stray_markers, true);
  add("markers_are_tokens = true", &Profile::markers_are_tokens, true);
  return designs;
}

/// Runs the whole check again under each design that would excuse one of the failures.
inline std::vector<std::string> hints_for(const Report& report, const Profile& profile,
                                          const Adapter& adapter, const CheckOptions& options) {
  if (report.find(Fault::StateCarriedOver)) return {};  // a second check would prove nothing
  std::vector<std::string> passing;
  std::vector<std::string> better;
  for (const auto& [code, design] : other_designs(profile, report)) {
    Diagnoser diagnoser(design, adapter);
    const auto is_excused = [&, &other = design](const Failure& failure) {
      const auto differs = [&](const Script& row) {
        const Outcome ours = expected_of(row, profile);
        const Outcome theirs = expected_of(row, other);
        return other.tie_break == profile.tie_break || ours.text != theirs.text ||
               ours.tokens != theirs.tokens;
      };
      const std::vector<Script>& rows = failure.scenario.rows;
      Scenario scenario = failure.scenario;
      if (is_wrong_split(failure.fault) && !fit(scenario, diagnoser.profile())) return true;
      return failure.fault != Fault::NotReturned &&
             std::any_of(rows.begin(), rows.end(), differs) &&
             !diagnoser.try_to_break(failure.scenario);
    };
    if (std::none_of(report.failures.begin(), report.failures.end(), is_excused)) continue;
    const LoopSurvey survey(diagnoser, options);
    const auto is_no_worse = [&](const auto& entry) {
      const Failure* const failure = report.find(entry.first);
      return failure && survey.counts.at(entry.first) <= 2 * failure->count;
    };
    // A design that only turns one fault of a split into another is no better.
    const auto is_mended = [&](const Failure& failure) {
      return std::none_of(survey.smallest.begin(), survey.smallest.end(), [&](const auto& entry) {
        return entry.first == failure.fault ||
               (is_wrong_split(entry.first) && is_wrong_split(failure.fault));
      });
    };
    const std::size_t broken = survey.smallest.size();
    // That choice excuses no output: it only keeps the failing input away.
    const char* const warning =
        design.markers_are_tokens == profile.markers_are_tokens
            ? ""
            : " That only leaves out markers that are split, or joined to other text. If the model "
              "can write those, the failures are real.";
    if (broken == 0) {
      passing.push_back(fmt::format("With `{}` in its profile, the loop passes.{}", code, warning));
    } else if (std::any_of(report.failures.begin(), report.failures.end(), is_mended) &&
               std::all_of(survey.smallest.begin(), survey.smallest.end(), is_no_worse)) {
      better.push_back(fmt::format("With `{}` in its profile, the loop breaks only {}.{}", code,
                                   counted(broken, "rule"), warning));
    }
  }
  return passing.empty() ? better : passing;
}

}  // namespace tokenstop::testing::detail
