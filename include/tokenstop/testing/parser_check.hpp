#pragma once

/// Checks a reasoning or tool-call parser, with no decode loop. It needs fmt and nlohmann/json:
/// link tokenstop::testing and tokenstop::json.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "detail/parsers/survey.hpp"
#include "parser_profile.hpp"
#include "parser_report.hpp"
#include "parser_trial.hpp"

namespace tokenstop::testing {

struct ParserCheckOptions {
  std::uint64_t seed = 1;
  std::size_t turns = 500;           ///< each is cut in six ways
  std::size_t shrink_budget = 2000;  ///< about how many runs may go to shrink each failure
};

namespace detail::turns {

inline ParserFailure failure_of(ParserFault fault, std::size_t count, const Example& example,
                                const ParserProfile& profile, const Examiner::Adapter& adapter) {
  Examiner examiner(profile, adapter, example.turn);
  ParserFailure failure{fault, count, examiner.trial(example.cuts), {}};
  const Format& format = *example.turn.format;
  if (!format.family.empty()) {
    failure.account += line("format", trim(fmt::format("{} {}", format.family, format.variant)));
    failure.account += line("prompt", show(failure.trial.prompt));
  }
  failure.account += line("pieces", show(failure.trial.pieces));
  if (failure.trial.is_cut) failure.account += line("ending", "a cap");
  const Findings findings = examiner.examine(example.cuts);
  failure.account += findings.count(fault) != 0
                         ? findings.at(fault)
                         : "  It passed when run again, so the parser keeps state between turns.\n";
  return failure;
}

}  // namespace detail::turns

/// Gives a parser turns that are written in its family's format and cut in many ways, and compares
/// its message with the one that was written. Throws Error if the profile names what there is not.
///
///     const auto report = check_parser({"qwen3", {"json"}}, [](ParserTrial& trial) {
///       MyParser parser(trial.starts_in_thinking);
///       for (const std::string& piece : trial.pieces) parser.feed(piece);
///       trial.streamed = ParsedMessage{parser.reasoning(), parser.answer(), parser.calls()};
///     });
[[nodiscard]] inline ParserReport check_parser(const ParserProfile& profile,
                                               const std::function<void(ParserTrial&)>& adapter,
                                               const ParserCheckOptions& options = {}) {
  using namespace detail::turns;
  const std::vector<Format> chosen = formats_for(profile);
  detail::Random random(options.seed);
  TurnSurvey survey;
  for (std::size_t index = 0; index < options.turns; ++index) {
    Turn turn = TurnGenerator(chosen[index % chosen.size()], profile.without, random).turn();
    if (!profile.samples.empty()) {
      turn.answer = profile.samples[index % profile.samples.size()];
      if (turn.cap != detail::npos) turn.cap = random.below(turn.answer.size());
    }
    survey.examine(profile, adapter, turn, random);
  }

  ParserReport report{options.seed, options.turns, {}, {}, {}};
  if (survey.has_streamed) report.checked.emplace_back("streamed");
  // With no family, a whole message is only something to compare the streamed one with.
  if (survey.has_whole && (survey.has_streamed || !profile.family.empty()))
    report.checked.emplace_back("whole");
  for (const ParserFault fault : profile.waived) report.waived[fault] = survey.faults[fault].turns;
  for (const auto& [fault, tally] : survey.faults) {
    if (report.waived.count(fault) != 0) continue;
    const Example smallest =
        TurnShrinker(profile, adapter, fault, options.shrink_budget).shrink(tally.shortest);
    report.failures.push_back(failure_of(fault, tally.turns, smallest, profile, adapter));
  }
  return report;
}

}  // namespace tokenstop::testing
