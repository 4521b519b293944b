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
#include "scenario.hpp"
#include "sizes.hpp"

namespace tokenstop::testing {

/// One broken rule, and the smallest scenario found that breaks it.
struct Failure {
  Fault fault;
  std::size_t count;                    ///< of scenarios that broke the rule
  std::vector<std::string_view> where;  ///< such as "streamed text"
  Scenario scenario;
  std::string account;                  ///< expected beside actual, step by step
  std::string replay;                   ///< the scenario as a line of a replay file
  std::optional<Scenario> before = {};  ///< with StateCarriedOver: the one that ran before
  /// With WrongSplit: each kind that was found, the gravest first. Its own example is that one's.
  std::vector<Failure> kinds = {};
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
  std::vector<std::string_view> skipped;  ///< what it did not, and features that no scenario used
  Sizes reached = {};                     ///< the largest of each size in any scenario
  std::vector<Waiver> waived = {};
  std::vector<std::string> hints = {};  ///< changes to the profile under which the loop does better
  std::vector<std::string_view> turned_off = {};  ///< reported, but a waiver lets it be wrong

  /// A run that checked nothing has not passed.
  bool passed() const { return failures.empty() && !(checked.empty() && turned_off.empty()); }

  const Failure* find(Fault fault) const {
    for (const Failure& failure : failures) {
      if (failure.fault == fault) return &failure;
      for (const Failure& kind : failure.kinds) {
        if (kind.fault == fault) return &kind;
      }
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
  const auto add = [&](const Failure& failure) {
    text += fmt::format(
        "{}\n  Broken in {}. In the smallest, see: {}.\n{}"
        "  Replay: echo '{}' | examples/run replay -\n",
        broken_rule(failure.fault), detail::counted(failure.count, "scenario"),
        listed(failure.where), failure.account, failure.replay);
  };
  for (const Failure& failure : report.failures) {
    text += '\n';
    if (failure.kinds.empty())
      add(failure);
    else
      text += fmt::format("{}\n", broken_rule(failure.fault));
    for (const Failure& kind : failure.kinds) {
      text += fmt::format("- {}: ", fault_name(kind.fault));
      add(kind);
    }
  }
  text += '\n';
  for (const Waiver& waiver : report.waived) {
    text += fmt::format("Waived, and broken in {}: {}\n", detail::counted(waiver.count, "scenario"),
                        broken_rule(waiver.fault));
  }
  if (!report.turned_off.empty())
    text += fmt::format("Turned off by waivers: {}.\n", listed(report.turned_off));
  return text + fmt::format("Checked: {}.\nSkipped: {}.\nReached: {}.\n", listed(report.checked),
                            listed(report.skipped), detail::show(report.reached));
}

}  // namespace tokenstop::testing

template <>
struct fmt::formatter<tokenstop::testing::Report>
    : tokenstop::detail::FormatAsText<tokenstop::testing::Report, tokenstop::testing::to_string> {};
