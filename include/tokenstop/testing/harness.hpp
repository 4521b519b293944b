#pragma once

/// The whole harness. It needs fmt, and no test framework.

#include <cstddef>
#include <cstdint>
#include <functional>

#include "detail/judging/survey.hpp"
#include "detail/reporting/summary.hpp"
#include "detail/shrinking/shrinker.hpp"
#include "profile.hpp"
#include "reference.hpp"
#include "report.hpp"
#include "scenarios.hpp"
#include "scripted_model.hpp"
#include "trial.hpp"

namespace tokenstop::testing {

struct CheckOptions {
  std::uint64_t seed = 1;
  std::size_t scenarios = 2000;  ///< generated ones, which follow the named ones
  /// About how many tokens may be run to shrink each failure. It is not a time, so that a seed
  /// gives the same report on every machine.
  std::size_t shrink_budget = 100000;
};

/// Runs a loop on scenarios that its profile supports, and compares it with the reference.
/// `adapter` is called many times, and must give the same for the same scenario.
// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is released
[[nodiscard]] inline Report check(const Profile& profile, std::function<void(Trial&)> adapter,
                                  const CheckOptions& options = {}) {
  detail::Diagnoser diagnoser(profile, adapter);
  detail::Survey survey(diagnoser, options.seed, options.scenarios);

  Report report;
  report.seed = options.seed;
  report.scenarios = survey.scenarios;
  report.reached = survey.sizes;
  for (const FaultRule& rule : fault_rules) {
    const Fault fault = rule.fault;
    if (detail::contains(profile.waived, fault)) {
      report.waived.push_back({fault, survey.counts[fault]});
    } else if (survey.smallest.count(fault) != 0) {
      const detail::Counterexample smallest =
          detail::shrink(fault, survey.smallest.at(fault), diagnoser, options.shrink_budget);
      detail::add_failure(
          detail::failure_of(fault, survey.counts[fault], smallest, diagnoser.profile()), survey,
          report);
    }
  }
  detail::add_coverage(survey, diagnoser, report);
  report.hints = detail::hints_for(report, profile, adapter, options.scenarios);
  return report;
}

}  // namespace tokenstop::testing
