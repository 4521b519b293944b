#pragma once

#include <map>
#include <set>

#include "../report.hpp"
#include "lists.hpp"

namespace tokenstop::testing::detail {

/// What a loop or a parser did on all the scenarios of a check. An Example has a `size_of`.
template <class Example>
struct Survey {
  bool would_be_shown(Fault fault, const Example& example) const {
    const auto known = smallest.find(fault);
    return !contains(waived, fault) &&
           (known == smallest.end() || size_of(example) < size_of(known->second));
  }

  /// What one scenario showed.
  void add(const std::map<Fault, Example>& found) {
    ++scenarios;
    for (const auto& [fault, example] : found) {
      ++counts[fault];
      if (would_be_shown(fault, example)) smallest[fault] = example;
    }
  }

  /// `explain(example, failure)` shrinks the one, and fills in the other.
  template <class Explain>
  Report report(std::uint64_t seed, Explain explain) {
    Report report{seed, scenarios, {}, {}, {}};
    for (const Fault fault : std::set(waived.begin(), waived.end()))
      report.waived.push_back({fault, counts[fault]});
    for (const auto& [fault, example] : smallest)
      explain(example, report.failures.emplace_back(Failure{fault, counts[fault]}));
    return report;
  }

  std::vector<Fault> waived;
  std::size_t scenarios = 0;
  std::map<Fault, std::size_t> counts = {};  // of scenarios that broke each rule
  std::map<Fault, Example> smallest = {};    // for each broken rule that is not waived
};

}  // namespace tokenstop::testing::detail
