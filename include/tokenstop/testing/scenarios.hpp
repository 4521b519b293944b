#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../base/error.hpp"
#include "detail/generating/fit.hpp"
#include "detail/generating/generator.hpp"
#include "detail/generating/named_scenarios.hpp"
#include "profile.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

/// What a script must give, found by brute force. If its samples run out, the row is cancelled.
/// `hang_up_at` is not read: whether a loop calls back in that step is the loop's own affair.
inline Outcome reference(const Script& script, TieBreak tie_break = TieBreak::FirstEnd) {
  return detail::outcome_of(script, {tie_break});
}

/// The built-in cases that a profile supports. They have ids of their own, so a profile with a
/// vocabulary gets none.
inline std::vector<Scenario> named_scenarios(const Profile& declared) {
  if (declared.vocabulary) return {};
  const Profile profile = detail::completed(declared);
  const detail::Tokenizer tokenizer(profile);
  std::vector<Scenario> fitting;
  for (Scenario& scenario : detail::named_scenarios()) {
    bool fits = true;
    for (Script& script : scenario.rows) fits &= detail::adapt_and_fit(script, profile, tokenizer);
    if (fits && detail::fits_as_batch(scenario, profile)) fitting.push_back(scenario);
  }
  return fitting;
}

/// Random scenarios for a profile. A seed gives the same ones with every standard library.
/// Each script ends with the token that ends its row.
class ScenarioGenerator {
 public:
  ScenarioGenerator(const Profile& profile, std::uint64_t seed)
      : generator_(detail::completed(profile), seed) {}

  /// Throws Error if the profile leaves no way to end a row.
  Scenario next() {
    for (int tries = 0; tries < 10000 && detail::can_end_a_row(generator_.profile()); ++tries) {
      std::optional<Scenario> scenario = generator_.draw();
      if (!scenario) continue;
      scenario->name = "generated scenario " + std::to_string(count_++);
      return std::move(*scenario);
    }
    tokenstop::detail::raise(Error(
        "ScenarioGenerator: no row can end with the profile's features, sizes and vocabulary"));
  }

 private:
  detail::Generator generator_;
  std::size_t count_ = 1;
};

}  // namespace tokenstop::testing
