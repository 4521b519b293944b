#pragma once

/// Checks a reasoning or tool-call parser, with no decode loop. It needs fmt and nlohmann/json:
/// link tokenstop::testing and tokenstop::json.

#include <functional>

#include "detail/parsers/turn_survey.hpp"
#include "parser_profile.hpp"
#include "parser_trial.hpp"
#include "report.hpp"

namespace tokenstop::testing {

/// Gives a parser turns that are written in its family's format and cut in many ways, and compares
/// its message with the one that was written. Throws Error if the profile names what there is not.
///
///     const auto report = check_parser({"qwen3", {"json"}}, [](ParserTrial& trial) {
///       MyParser parser(trial.starts_in_thinking);
///       for (const std::string& piece : trial.pieces) parser.feed(piece);
///       trial.streamed = ParsedMessage{parser.reasoning(), parser.answer(), parser.calls()};
///     });
[[nodiscard]] inline Report check_parser(const ParserProfile& profile,
                                         const std::function<void(ParserTrial&)>& adapter,
                                         const CheckOptions& options = {1, 500}) {
  detail::turns::TurnSurvey survey(profile, adapter, options);
  Report report = survey.report(options.seed, [&](const auto& example, Failure& failure) {
    survey.explain(shrink(failure.fault, example, profile, adapter, options.shrink_budget),
                   failure);
  });
  survey.add_coverage(report);
  return report;
}

}  // namespace tokenstop::testing
