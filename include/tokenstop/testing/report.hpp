#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../format.hpp"
#include "detail/reporting/show.hpp"
#include "fault.hpp"
#include "parser_trial.hpp"
#include "profile.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

struct CheckOptions {
  std::uint64_t seed = 1;
  std::size_t scenarios = 2000;  ///< generated ones, which follow a loop's named ones
  /// About how many tokens may be run to shrink each failure; a parser's run counts as 50. It is
  /// not a time, so that a seed gives the same report on every machine.
  std::size_t shrink_budget = 100000;
};

/// One broken rule, and the smallest scenario found that breaks it.
struct Failure {
  Fault fault;
  std::size_t count = 0;                     ///< of scenarios that broke the rule
  std::vector<std::string_view> where = {};  ///< such as "streamed text"
  std::string account = {};                  ///< expected beside actual

  // A loop's.
  Scenario scenario = {};
  std::string replay = {};              ///< the scenario as a line of a replay file
  std::optional<Scenario> before = {};  ///< with StateCarriedOver: the one that ran before

  /// A parser's. Give it to the adapter to see the fault again.
  std::optional<ParserTrial> trial = {};
};

/// A rule that the profile waives.
struct Waiver {
  Fault fault;
  std::size_t count;  ///< of scenarios that broke the rule
};

struct Report {
  std::uint64_t seed = 0;
  std::size_t scenarios = 0;
  std::vector<Failure> failures;          ///< one per rule
  std::vector<std::string_view> checked;  ///< what the adapter reported
  std::vector<std::string_view> skipped;  ///< what it did not, and what no scenario had
  Sizes reached = {};                     ///< the largest of each size in any of a loop's
  std::vector<Waiver> waived = {};
  std::vector<std::string> hints = {};  ///< changes to the profile under which the loop does better
  std::vector<std::string_view> turned_off = {};  ///< reported, but a waiver lets it be wrong

  /// A run that checked nothing has not passed.
  bool passed() const { return failures.empty() && !(checked.empty() && turned_off.empty()); }

  const Failure* find(Fault fault) const {
    for (const Failure& failure : failures) {
      if (failure.fault == fault) return &failure;
    }
    return nullptr;
  }
};

/// The report for a reader. It holds no control character but the newline.
inline std::string to_string(const Report& report) {
  using detail::listed;
  std::string text = fmt::format("{}: {}, seed {}, {}\n", report.passed() ? "Passed" : "FAILED",
                                 detail::counted(report.scenarios, "scenario"), report.seed,
                                 report.checked.empty() && report.turned_off.empty()
                                     ? "and the adapter reported nothing to check"
                                     : detail::counted(report.failures.size(), "rule") + " broken");
  for (const std::string& hint : report.hints) text += hint + '\n';
  for (const Failure& failure : report.failures) {
    text +=
        fmt::format("\n{}\n  {}, in {}. In the smallest, see: {}.\n{}", broken_rule(failure.fault),
                    fault_name(failure.fault), detail::counted(failure.count, "scenario"),
                    listed(failure.where), failure.account);
    if (!failure.replay.empty())
      text += fmt::format("  Replay: echo '{}' | examples/run replay -\n", failure.replay);
  }
  text += '\n';
  for (const Waiver& waiver : report.waived) {
    text += fmt::format("Waived, and broken in {}: {}\n", detail::counted(waiver.count, "scenario"),
                        broken_rule(waiver.fault));
  }
  if (!report.turned_off.empty())
    text += fmt::format("Turned off by waivers: {}.\n", listed(report.turned_off));
  text +=
      fmt::format("Checked: {}.\nSkipped: {}.\n", listed(report.checked), listed(report.skipped));
  return report.reached.rows ? text + "Reached: " + detail::show(report.reached) + ".\n" : text;
}

}  // namespace tokenstop::testing

template <>
struct fmt::formatter<tokenstop::testing::Report>
    : tokenstop::detail::FormatAsText<tokenstop::testing::Report, tokenstop::testing::to_string> {};
