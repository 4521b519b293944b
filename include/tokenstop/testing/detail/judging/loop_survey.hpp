#pragma once

#include "../../scenarios.hpp"
#include "../survey.hpp"
#include "diagnosis.hpp"

namespace tokenstop::testing::detail {

/// Runs a loop on the named scenarios and on generated ones.
struct LoopSurvey : Survey<Counterexample> {
  LoopSurvey(Diagnoser& diagnoser, const CheckOptions& options)
      : Survey{diagnoser.profile().waived} {
    const Profile& profile = diagnoser.profile();
    for (const Scenario& scenario : testing::named_scenarios(profile)) run(scenario, diagnoser);
    ScenarioGenerator generator(profile, options.seed);
    for (std::size_t left = options.scenarios; left > 0; --left) run(generator.next(), diagnoser);
    if (smallest.empty() || counts.count(Fault::StateCarriedOver) != 0) return;
    if (const auto relapse = diagnoser.find_relapse()) add({{Fault::StateCarriedOver, *relapse}});
  }

  Feature features = Feature::None;
  Sizes sizes;

 private:
  void run(const Scenario& scenario, Diagnoser& diagnoser) {
    features = features | features_used(scenario);
    raise_sizes(sizes, scenario);
    Counterexamples found;
    for (const auto& [fault, example] : diagnoser.diagnose(scenario)) {
      // Running it again is only worth the time if the report would show it.
      const bool is_leftover = would_be_shown(fault, example) && !diagnoser.is_repeatable(example);
      found.emplace(is_leftover ? Fault::StateCarriedOver : fault, example);
    }
    add(found);
  }
};

}  // namespace tokenstop::testing::detail
