#pragma once

/// Checks a decode loop. It needs fmt, and no test framework.

#include <functional>

#include "detail/judging/loop_survey.hpp"
#include "detail/reporting/summary.hpp"
#include "detail/shrinking/scenario.hpp"
#include "profile.hpp"
#include "report.hpp"
#include "scenarios.hpp"
#include "scripted_model.hpp"
#include "trial.hpp"

namespace tokenstop::testing {

/// Runs a loop on scenarios that its profile supports, and compares it with the reference.
/// `adapter` is called many times, and must give the same for the same scenario.
[[nodiscard]] inline Report check(const Profile& profile,
                                  const std::function<void(Trial&)>& adapter,
                                  const CheckOptions& options = {}) {
  detail::Diagnoser diagnoser(profile, adapter);
  detail::LoopSurvey survey(diagnoser, options);
  Report report = survey.report(options.seed, [&](const auto& example, Failure& failure) {
    detail::explain(detail::shrink(failure.fault, example, diagnoser, options.shrink_budget),
                    diagnoser.profile(), failure);
  });
  detail::add_coverage(survey, diagnoser, report);
  report.hints = detail::hints_for(report, profile, adapter, options);
  return report;
}

}  // namespace tokenstop::testing
