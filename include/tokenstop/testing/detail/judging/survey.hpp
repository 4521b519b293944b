#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "../../scenarios.hpp"
#include "diagnosis.hpp"
#include "size.hpp"

namespace tokenstop::testing::detail {

/// What a loop did on all the scenarios of a check.
class Survey {
 public:
  Survey(Diagnoser& diagnoser, std::uint64_t seed, std::size_t generated) : diagnoser_(diagnoser) {
    const Profile& profile = diagnoser.profile();
    for (const Scenario& scenario : testing::named_scenarios(profile)) add(scenario);
    ScenarioGenerator generator(profile, seed);
    for (; generated > 0; --generated) add(generator.next());
    if (smallest.empty() || smallest.count(Fault::StateCarriedOver) != 0) return;
    if (auto relapse = diagnoser.find_relapse()) {
      smallest[Fault::StateCarriedOver] = std::move(*relapse);
      counts[Fault::StateCarriedOver] = 1;
    }
  }

  std::size_t scenarios = 0;
  Feature features = Feature::None;
  Sizes sizes;
  std::map<Fault, std::size_t> counts;  // of scenarios that broke each rule
  Counterexamples smallest;             // for each broken rule that is not waived

 private:
  void add(const Scenario& scenario) {
    ++scenarios;
    features = features | features_used(scenario);
    raise_sizes(sizes, scenario);
    std::set<Fault> faults;
    for (const auto& [found, example] : diagnoser_.diagnose(scenario)) {
      // Running it again is only worth the time if the report would show it.
      const bool is_leftover = would_be_shown(found, example) && !diagnoser_.is_repeatable(example);
      const Fault fault = is_leftover ? Fault::StateCarriedOver : found;
      if (would_be_shown(fault, example)) smallest[fault] = example;
      faults.insert(fault);
      const Fault general = listed_under(fault);
      if (is_waived(fault, diagnoser_.profile()) == is_waived(general, diagnoser_.profile()))
        faults.insert(general);
    }
    for (const Fault fault : faults) ++counts[fault];
  }

  bool would_be_shown(Fault fault, const Counterexample& example) const {
    if (is_waived(fault, diagnoser_.profile())) return false;
    const auto known = smallest.find(fault);
    return known == smallest.end() ||
           size_of(example.run->scenario()) < size_of(known->second.run->scenario());
  }

  Diagnoser& diagnoser_;
};

}  // namespace tokenstop::testing::detail
