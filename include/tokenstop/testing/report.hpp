#pragma once

#include <fmt/format.h>

#include <algorithm>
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
  std::string text = fmt::format("{}: {}, seed {}, {}\n", report.passed() ? "Passed" : "FAILED",
                                 detail::counted(report.scenarios, "scenario"), report.seed,
                                 report.checked.empty()
                                     ? "and the adapter reported nothing to check"
                                     : detail::counted(report.failures.size(), "rule") + " broken");
  for (const std::string& hint : report.hints) text += hint + '\n';
  for (const Failure& failure : report.failures) {
    text += fmt::format(
        "\n{}\n  Broken in {}. In the smallest, see: {}.\n{}"
        "  Replay: echo '{}' | examples/run replay -\n",
        broken_rule(failure.fault), detail::counted(failure.count, "scenario"),
        listed(failure.where), failure.account, failure.replay);
  }
  text += '\n';
  for (const Waiver& waiver : report.waived) {
    text += fmt::format("Waived, and broken in {}: {}\n", detail::counted(waiver.count, "scenario"),
                        broken_rule(waiver.fault));
  }
  return text + fmt::format("Checked: {}.\nSkipped: {}.\nReached: {}.\n", listed(report.checked),
                            listed(report.skipped), detail::show(report.reached));
}

}  // namespace tokenstop::testing

template <>
struct fmt::formatter<tokenstop::testing::Report>
    : tokenstop::detail::FormatAsText<tokenstop::testing::Report, tokenstop::testing::to_string> {};
