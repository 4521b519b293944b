#pragma once

/// The whole harness. It needs fmt, and no test framework.

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "detail/account.hpp"
#include "detail/examiner.hpp"
#include "detail/shrinker.hpp"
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
};

namespace detail {

/// In the order of Feature's bits.
inline constexpr std::array<std::string_view, 16> feature_names = {
    "EOS",           "several EOS ids",   "stop sequences", "stop strings",
    "max_tokens",    "a cap of 0",        "min_tokens",     "batches",
    "rules per row", "speculative steps", "cancellation",   "empty pieces",
    "UTF-8",         "invalid UTF-8",     "reasoning",      "repetition"};

template <std::size_t Size>
std::vector<std::string_view> names_in(std::bitset<Size> set,
                                       const std::array<std::string_view, Size>& names) {
  std::vector<std::string_view> chosen;
  for (std::size_t bit = 0; bit < Size; ++bit) {
    if (set[bit]) chosen.push_back(names[bit]);
  }
  return chosen;
}

inline Failure failure_of(Fault fault, std::size_t count, const Finding& finding,
                          const Examiner& examiner) {
  const Run run = examiner.run(finding.scenario);
  std::vector<Script> as_run;
  for (const Run::Row& row : run.rows) as_run.push_back(row.script);
  return {fault,
          count,
          names_in(finding.where, aspect_names),
          finding.scenario,
          account_of(run, examiner.profile(), finding.where),
          replay_line(as_run, examiner.profile())};
}

}  // namespace detail

/// Runs a loop on scenarios that its profile supports, and judges it against the reference.
/// `adapter` is called many times, and must give the same for the same scenario.
[[nodiscard]] inline Report check(const Profile& profile, std::function<void(Trial&)> adapter,
                                  const CheckOptions& options = {}) {
  detail::Examiner examiner(detail::completed(profile), std::move(adapter));
  Report report;
  report.seed = options.seed;
  detail::Findings smallest;
  std::map<Fault, std::size_t> counts;
  Feature used = Feature::None;
  const auto examine = [&](const Scenario& scenario) {
    ++report.scenarios;
    used = used | detail::features_used(scenario);
    for (auto& [fault, finding] : examiner.examine(scenario)) {
      if (++counts[fault] == 1 ||
          detail::size_of(finding.scenario) < detail::size_of(smallest[fault].scenario)) {
        smallest[fault] = std::move(finding);
      }
    }
  };
  for (const Scenario& scenario : named_scenarios(profile)) examine(scenario);
  ScenarioGenerator generator(profile, options.seed);
  for (std::size_t count = 0; count < options.scenarios; ++count) examine(generator.next());

  detail::Shrinker shrinker(examiner);
  for (const auto& [fault, finding] : smallest) {
    report.failures.push_back(
        detail::failure_of(fault, counts[fault], shrinker.shrink(fault, finding), examiner));
  }

  // A client hangs up at a step of the scripted model, so never for a loop that does not call it.
  if (!examiner.model_was_called()) used = used & ~Feature::Cancellation;
  report.checked = detail::names_in(examiner.checked(), detail::aspect_names);
  report.skipped = detail::names_in(~examiner.checked(), detail::aspect_names);
  for (const auto name : detail::names_in(~std::bitset<16>(static_cast<std::uint32_t>(used)),
                                          detail::feature_names)) {
    report.skipped.push_back(name);
  }
  return report;
}

}  // namespace tokenstop::testing
