#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "../delta.hpp"
#include "detail/reference_row.hpp"
#include "profile.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

/// What one step releases.
struct Step {
  std::string text;
  std::vector<Token> tokens;
  std::size_t consumed = 0;
};

struct Outcome : Result<Token> {
  /// One per step taken, and one more, which consumed nothing, if no step ended the row.
  std::vector<Step> steps;

  std::size_t steps_taken() const { return steps.size() - (steps.back().consumed == 0 ? 1 : 0); }
};

/// What a script must give, found by brute force. If its samples run out, the row is Cancelled.
/// `hang_up_at` is not read: whether a loop calls back in that step is the loop's own affair.
inline Outcome reference(const Script& script, TieBreak tie_break = TieBreak::FirstEnd) {
  detail::ReferenceRow row(script, tie_break);
  Outcome outcome;
  do {
    const std::size_t width = script.width_of_step(outcome.steps.size());
    Step step;
    while (!row.reason && step.consumed < width && outcome.sampled < script.samples.size()) {
      row.push(script.samples[outcome.sampled++]);
      ++step.consumed;
    }
    if (!row.reason && step.consumed == 0) row.finish(Reason::Cancelled);
    step.text = row.text.substr(outcome.text.size());
    step.tokens.assign(row.tokens.begin() + static_cast<std::ptrdiff_t>(outcome.tokens.size()),
                       row.tokens.end());
    outcome.steps.push_back(step);
    outcome.text = row.text;
    outcome.tokens = row.tokens;
  } while (!row.reason);
  outcome.reason = row.reason;
  outcome.stop_string = row.stop_string;
  outcome.stop_tokens = row.stop_tokens;
  return outcome;
}

}  // namespace tokenstop::testing
