#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "../format.hpp"
#include "detail/reporting/show.hpp"
#include "parser_profile.hpp"
#include "parser_trial.hpp"

namespace tokenstop::testing {

/// One broken rule, and the smallest turn found that breaks it.
struct ParserFailure {
  ParserFault fault;
  std::size_t count;    ///< of turns that broke the rule
  ParserTrial trial;    ///< give it to the adapter to see the fault again
  std::string account;  ///< the turn, and expected beside actual
};

struct ParserReport {
  std::uint64_t seed = 0;
  std::size_t turns = 0;
  std::vector<ParserFailure> failures;        ///< one per rule
  std::vector<std::string_view> checked;      ///< "streamed", "whole", both or neither
  std::map<ParserFault, std::size_t> waived;  ///< how many turns broke each waived rule

  /// A run that checked nothing has not passed.
  bool passed() const { return failures.empty() && !checked.empty(); }

  const ParserFailure* find(ParserFault fault) const {
    for (const ParserFailure& failure : failures) {
      if (failure.fault == fault) return &failure;
    }
    return nullptr;
  }
};

/// The report for a reader. It holds no control character but the newline.
inline std::string to_string(const ParserReport& report) {
  using detail::counted;
  std::string text = fmt::format(
      "{}: {}, seed {}, {} broken\n", report.passed() ? "Passed" : "FAILED",
      counted(report.turns, "turn"), report.seed, counted(report.failures.size(), "rule"));
  for (const ParserFailure& failure : report.failures) {
    text += fmt::format("\n{}\n  {}, in {}. The smallest:\n{}", broken_rule(failure.fault),
                        fault_name(failure.fault), counted(failure.count, "turn"), failure.account);
  }
  text += '\n';
  for (const auto& [fault, count] : report.waived)
    text +=
        fmt::format("Waived, and broken in {}: {}\n", counted(count, "turn"), broken_rule(fault));
  if (report.checked.empty()) return text + "The adapter reported nothing to check.\n";
  return text + "Checked: " + detail::listed(report.checked) + ".\n";
}

}  // namespace tokenstop::testing

template <>
struct fmt::formatter<tokenstop::testing::ParserReport>
    : tokenstop::detail::FormatAsText<tokenstop::testing::ParserReport,
                                      tokenstop::testing::to_string> {};
