#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../report.hpp"
#include "../judging/survey.hpp"
#include "account.hpp"
#include "replay_line.hpp"

// Fills in the parts of a Report.
namespace tokenstop::testing::detail {

/// In the order of Feature's bits. Those that are not named here are aspects, or part of Markup.
inline constexpr std::array<std::string_view, 23> feature_names = {"EOS",
                                                                   "several EOS ids",
                                                                   "stop sequences",
                                                                   "stop strings",
                                                                   "max_tokens",
                                                                   "a cap of 0",
                                                                   "min_tokens",
                                                                   "batches",
                                                                   "rules per row",
                                                                   "speculative steps",
                                                                   "cancellation",
                                                                   "empty pieces",
                                                                   "UTF-8",
                                                                   "invalid UTF-8",
                                                                   "reasoning",
                                                                   "repetition",
                                                                   "markers",
                                                                   "hidden tokens",
                                                                   "",
                                                                   "",
                                                                   "thinking budgets",
                                                                   "chat prompts",
                                                                   "prefills"};

inline bool is_turned_off(Fault fault, const Profile& profile) {
  if (fault == Fault::HeldTooLong && is_waived(Fault::ReleasedEarly, profile)) return true;
  return std::any_of(profile.waived.begin(), profile.waived.end(), [&](Fault waived) {
    return listed_under(waived) == fault && waived != Fault::WrongBlanks;
  });
}

/// Says what was checked. What is not in Feature::All is missed only if it was declared.
inline void add_coverage(const Survey& survey, const Diagnoser& diagnoser, Report& report) {
  const Profile& profile = diagnoser.profile();
  for (std::size_t bit = 0; bit < aspects.size(); ++bit) {
    const auto& [name, fault, feature] = aspects[bit];
    if (diagnoser.checked()[bit]) {
      (is_turned_off(fault, profile) ? report.turned_off : report.checked).push_back(name);
    } else if (profile.supports(feature)) {
      report.skipped.push_back(name);
    }
  }
  for (std::size_t bit = 0; bit < feature_names.size(); ++bit) {
    const Feature feature{1U << bit};
    // A client hangs up at a step of the scripted model, so never for a loop that does not call it.
    const bool is_used = (survey.features & feature) == feature &&
                         (feature != Feature::Cancellation || diagnoser.model_was_called());
    const bool is_missed = ((Feature::All | profile.features) & feature) == feature && !is_used;
    if (is_missed && !feature_names[bit].empty()) report.skipped.push_back(feature_names[bit]);
  }
}

/// A kind goes under the failure of its fault.
inline void add_failure(const Failure& failure, const Survey& survey, Report& report) {
  const Fault general = listed_under(failure.fault);
  if (!report.find(general)) report.failures.push_back(failure);
  if (general == failure.fault) return;
  report.failures.back().fault = general;
  report.failures.back().count = survey.counts.at(general);
  report.failures.back().kinds.push_back(failure);
}

inline Failure failure_of(Fault fault, std::size_t count, const Counterexample& example,
                          const Profile& profile) {
  std::vector<Script> as_run;
  for (const Run::Row& row : example.run->rows) as_run.push_back(row.script);
  const bool is_leftover = fault == Fault::StateCarriedOver;
  Failure failure{
      fault,
      count,
      {},
      example.run->scenario(),
      is_leftover ? account_of_leftover(example, profile) : account_of(example, profile),
      replay_line(as_run, profile)};
  for (std::size_t bit = 0; bit < aspects.size(); ++bit) {
    if (example.where[bit]) failure.where.push_back(aspects[bit].name);
  }
  if (is_leftover && example.before) failure.before = example.before->scenario();
  return failure;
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
  if (!report.find(Fault::WrongSplit)) return designs;
  add("blanks = Blanks::Kept", &Profile::blanks, Blanks::Kept);
  add("blanks = Blanks::Trimmed", &Profile::blanks, Blanks::Trimmed);
  add("swallows_stray_markers = true", &Profile::swallows_stray_markers, true);
  add("markers_are_tokens = true", &Profile::markers_are_tokens, true);
  return designs;
}

/// Runs the whole check again under each design that would excuse one of the failures.
inline std::vector<std::string> hints_for(const Report& report, const Profile& profile,
                                          const Adapter& adapter, std::size_t generated) {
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
      if (failure.fault == Fault::WrongSplit && !fit(scenario, diagnoser.profile())) return true;
      return failure.fault != Fault::NotReturned &&
             std::any_of(rows.begin(), rows.end(), differs) &&
             !diagnoser.try_to_break(failure.scenario);
    };
    if (std::none_of(report.failures.begin(), report.failures.end(), is_excused)) continue;
    const Survey survey(diagnoser, report.seed, generated);
    const auto is_no_worse = [&](const auto& entry) {
      const Failure* const failure = report.find(entry.first);
      return failure && survey.counts.at(entry.first) <= 2 * failure->count;
    };
    std::set<Fault> rules;
    for (const auto& entry : survey.smallest) rules.insert(listed_under(entry.first));
    const std::size_t broken = rules.size();
    if (broken == 0) {
      passing.push_back(fmt::format("With `{}` in its profile, the loop passes.", code));
    } else if (broken < report.failures.size() &&
               std::all_of(survey.smallest.begin(), survey.smallest.end(), is_no_worse)) {
      better.push_back(fmt::format("With `{}` in its profile, the loop breaks only {}.", code,
                                   counted(broken, "rule")));
    }
  }
  return passing.empty() ? better : passing;
}

}  // namespace tokenstop::testing::detail
