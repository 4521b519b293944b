#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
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

/// In the order of Feature's bits.
inline constexpr std::array<std::string_view, 16> feature_names = {
    "EOS",           "several EOS ids",   "stop sequences", "stop strings",
    "max_tokens",    "a cap of 0",        "min_tokens",     "batches",
    "rules per row", "speculative steps", "cancellation",   "empty pieces",
    "UTF-8",         "invalid UTF-8",     "reasoning",      "repetition"};

template <std::size_t Size>
std::vector<std::string_view> names_in(std::bitset<Size> set,
                                       const std::array<std::string_view, Size>& names) {
  std::vector<std::string_view> chosen;
  for (std::size_t bit = 0; bit < Size; ++bit) {
    if (set[bit]) chosen.push_back(names[bit]);
  }
  return chosen;
}

inline std::vector<std::string_view> skipped_in(const Survey& survey, const Diagnoser& diagnoser) {
  const bool has_markup = diagnoser.profile().supports(Feature::Markup);
  Aspects aspects = ~diagnoser.checked();
  if (!has_markup) {
    aspects.reset(bit_of(Aspect::StreamedChannels)).reset(bit_of(Aspect::ReturnedChannels));
  }
  Feature used = survey.features;
  // A client hangs up at a step of the scripted model, so never for a loop that does not call it.
  if (!diagnoser.model_was_called()) used = used & ~Feature::Cancellation;
  std::vector<std::string_view> skipped = names_in(aspects, aspect_names);
  append(skipped, names_in(~std::bitset<16>(static_cast<std::uint32_t>(used)), feature_names));
  if (has_markup && (survey.features & Feature::Markup) == Feature::None) {
    skipped.emplace_back("markers");
  }
  return skipped;
}

inline Failure failure_of(Fault fault, std::size_t count, const Counterexample& example,
                          const Profile& profile) {
  std::vector<Script> as_run;
  for (const Run::Row& row : example.run->rows) as_run.push_back(row.script);
  const bool is_leftover = fault == Fault::StateCarriedOver;
  Failure failure{
      fault,
      count,
      names_in(example.where, aspect_names),
      example.run->scenario(),
      is_leftover ? account_of_leftover(example, profile) : account_of(example, profile),
      replay_line(as_run, profile)};
  if (is_leftover && example.before) failure.before = example.before->scenario();
  return failure;
}

/// The profile with each other choice of tie-break or cut, and that choice as it is written.
inline std::vector<std::pair<std::string_view, Profile>> other_designs(const Profile& profile) {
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
  return designs;
}

/// Runs the whole check again under each design that would excuse one of the failures.
inline std::vector<std::string> hints_for(const Report& report, const Profile& profile,
                                          const Adapter& adapter, std::size_t generated) {
  if (report.find(Fault::StateCarriedOver)) return {};  // a second check would prove nothing
  std::vector<std::string> passing;
  std::vector<std::string> better;
  for (const auto& [code, design] : other_designs(profile)) {
    Diagnoser diagnoser(design, adapter);
    const auto is_excused = [&, &other = design](const Failure& failure) {
      const auto differs = [&](const Script& row) {
        const Outcome ours = expected_of(row, profile);
        const Outcome theirs = expected_of(row, other);
        return other.cut != profile.cut || ours.text != theirs.text || ours.tokens != theirs.tokens;
      };
      const std::vector<Script>& rows = failure.scenario.rows;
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
    const std::size_t broken = survey.smallest.size();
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
