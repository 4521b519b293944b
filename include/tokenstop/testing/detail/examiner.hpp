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

    Findings findings;
    std::map<std::size_t, bool> fails_when_simpler;  // by row
    for (const auto& [fault, aspect, row] : verdict.violations) {
      if (!row || fails_when_simpler.count(*row) != 0) continue;
      const auto simpler = simplified(scenario, *row);
      Findings simple = simpler ? examine(*simpler) : Findings();
      fails_when_simpler[*row] = !simple.empty();
      findings.merge(simple);
    }
    const bool is_explained = !findings.empty();
    Findings own;
    for (const auto& [fault, aspect, row] : verdict.violations) {
      if (row ? fails_when_simpler[*row] || (fault <= Fault::NeverEnded && is_explained)
              : is_explained)
        continue;
      Finding& finding =
          own.try_emplace(row ? cause_of(fault, scenario) : fault, Finding{scenario, {}})
              .first->second;
      finding.where.set(static_cast<std::size_t>(aspect));
    }
    findings.merge(own);
    return findings;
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
    const bool is_plain = fault <= Fault::NeverEnded || fault == Fault::JunkLogprobs;
    return is_plain ? fault : Fault::DependsOnNeighbours;
  }

  Profile profile_;
  Adapter adapter_;
  Aspects checked_;
  bool model_was_called_ = false;
};

}  // namespace tokenstop::testing::detail
