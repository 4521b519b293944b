#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../error.hpp"
#include "detail/fit.hpp"
#include "detail/generator.hpp"
#include "detail/named_scenarios.hpp"
#include "profile.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

/// The built-in cases that a profile supports. They have ids of their own, so a profile with a
/// vocabulary gets none.
inline std::vector<Scenario> named_scenarios(const Profile& declared) {
  if (declared.vocabulary) return {};
  const Profile profile = detail::completed(declared);
  const detail::Speller speller(profile.vocabulary);
  std::vector<Scenario> fitting;
  for (Scenario& scenario : detail::named_scenarios()) {
    for (Script& script : scenario.rows) detail::adapt(script, profile, speller);
    if (detail::settle(scenario, profile)) fitting.push_back(scenario);
  }
  return fitting;
}

/// Random scenarios for a profile. A seed gives the same ones with every standard library.
/// Each script ends with the token that ends its row.
class ScenarioGenerator {
 public:
  ScenarioGenerator(const Profile& profile, std::uint64_t seed)
      : profile_(detail::completed(profile)), generator_(profile_, seed) {}

  /// Throws Error if the profile leaves no way to end a row.
  Scenario next() {
    for (int tries = 0; tries < 10000; ++tries) {
      Scenario scenario = generator_.draw();
      scenario.name = "generated scenario " + std::to_string(count_);
      if (!detail::settle(scenario, profile_)) continue;
      ++count_;
      return scenario;
    }
    tokenstop::detail::raise(
        Error("ScenarioGenerator: no row can end with the profile's features and vocabulary"));
  }

 private:
  Profile profile_;
  detail::Generator generator_;
  std::size_t count_ = 1;
};

}  // namespace tokenstop::testing
