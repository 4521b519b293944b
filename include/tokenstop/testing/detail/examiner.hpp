#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "judge.hpp"

namespace tokenstop::testing::detail {

/// A scenario on which a loop breaks a rule.
struct Finding {
  Scenario scenario;
  Aspects where;
};

using Findings = std::map<Fault, Finding>;

/// Runs a loop and finds the cause of what goes wrong. Poison in a row of a batch may be a missed
/// stop or a row that was not frozen, so a failing row is run again alone, and one token a step.
class Examiner {
 public:
  Examiner(Profile profile, Adapter adapter)
      : profile_(std::move(profile)), adapter_(std::move(adapter)) {}

  const Profile& profile() const { return profile_; }
  Aspects checked() const { return checked_; }
  bool model_was_called() const { return model_was_called_; }
  Run run(const Scenario& scenario) const { return {scenario, profile_, adapter_}; }

  Findings examine(const Scenario& scenario) {
    const Run outcome = run(scenario);
    model_was_called_ |= !outcome.model().calls().empty();
    const Verdict verdict = judge(outcome, profile_, checked_);
    checked_ = verdict.checked;

    Findings simpler;
    std::map<std::size_t, bool> is_explained;  // by row: it also fails in a simpler scenario
    for (const Violation& violation : verdict.violations) {
      if (!violation.row || is_explained.count(*violation.row) != 0) continue;
      const std::optional<Scenario> smaller = simplified(scenario, *violation.row);
      Findings found = smaller ? examine(*smaller) : Findings();
      is_explained[*violation.row] = !found.empty();
      simpler.merge(found);
    }

    Findings own;
    for (const auto& [fault, aspect, row] : verdict.violations) {
      // Any one row's fault can account for a throw, a runaway, or the calls of the model.
      const bool concerns_all_rows = !row || fault <= Fault::NeverEnded;
      if (concerns_all_rows ? !simpler.empty() : is_explained[*row]) continue;
      Finding& finding = own[concerns_all_rows ? fault : cause_of(fault, scenario)];
      finding.scenario = scenario;
      finding.where.set(static_cast<std::size_t>(aspect));
    }
    simpler.merge(own);
    return simpler;
  }

 private:
  static std::optional<Scenario> simplified(const Scenario& scenario, std::size_t row) {
    Scenario simpler{scenario.name, {scenario.rows[row]}};
    if (scenario.rows.size() > 1) return simpler;
    if (simpler.rows[0].steps.empty()) return std::nullopt;
    simpler.rows[0].steps.clear();
    return simpler;
  }

  /// For a row that is right in any simpler scenario.
  static Fault cause_of(Fault fault, const Scenario& scenario) {
    const bool overran = fault >= Fault::MissedEos && fault <= Fault::MissedCancel;
    if (scenario.rows.size() == 1) {
      return overran && !scenario.rows[0].steps.empty() ? Fault::StepOverrun : fault;
    }
    if (overran) return Fault::JunkAfterEnd;
    return fault == Fault::JunkLogprobs ? fault : Fault::DependsOnNeighbours;
  }

  Profile profile_;
  Adapter adapter_;
  Aspects checked_;
  bool model_was_called_ = false;
};

}  // namespace tokenstop::testing::detail
