#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../format.hpp"
#include "detail/replay_line.hpp"
#include "fault.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

/// One broken rule, and the smallest scenario found that breaks it.
struct Failure {
  Fault fault;
  std::size_t count;                    ///< of scenarios that broke the rule
  std::vector<std::string_view> where;  ///< such as "streamed text"
  Scenario scenario;
  std::string account;  ///< expected beside actual, step by step
  std::string replay;   ///< the scenario as a line of a replay file
};

struct Report {
  std::uint64_t seed = 0;
  std::size_t scenarios = 0;
  std::vector<Failure> failures;          ///< one per rule
  std::vector<std::string_view> checked;  ///< what the adapter reported
  std::vector<std::string_view> skipped;  ///< what it did not, and features that no scenario used

  /// A run that checked nothing has not passed.
  bool passed() const { return failures.empty() && !checked.empty(); }

  const Failure* find(Fault fault) const {
    const auto found = std::find_if(failures.begin(), failures.end(),
                                    [&](const Failure& failure) { return failure.fault == fault; });
    return found == failures.end() ? nullptr : &*found;
  }
};

/// The report for a reader. It holds no control character but the newline.
inline std::string to_string(const Report& report) {
  const auto listed = [](const std::vector<std::string_view>& names) {
    return names.empty() ? "nothing" : detail::joined(names, [](auto name) { return name; });
  };
  const std::size_t broken = report.failures.size();
  std::string text = fmt::format(
      "{}: {} scenarios, seed {}, {}\n", report.passed() ? "Passed" : "FAILED", report.scenarios,
      report.seed,
      report.checked.empty() ? "and the adapter reported nothing to check"
                             : fmt::format("{} rule{} broken", broken, broken == 1 ? "" : "s"));
  for (const Failure& failure : report.failures) {
    text += fmt::format(
        "\n{}\n  Broken in {} scenario{}. In the smallest, see: {}.\n{}"
        "  Replay: echo '{}' | examples/run replay -\n",
        broken_rule(failure.fault), failure.count, failure.count == 1 ? "" : "s",
        listed(failure.where), failure.account, failure.replay);
  }
  return text + fmt::format("\nChecked: {}.\nSkipped: {}.\n", listed(report.checked),
                            listed(report.skipped));
}

}  // namespace tokenstop::testing

template <>
struct fmt::formatter<tokenstop::testing::Report>
    : tokenstop::detail::FormatAsText<tokenstop::testing::Report, tokenstop::testing::to_string> {};
