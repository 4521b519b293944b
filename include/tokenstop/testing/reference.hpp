#pragma once

#include "detail/reference/row.hpp"
#include "outcome.hpp"
#include "profile.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

/// What a script must give, found by brute force. If its samples run out, the row is cancelled.
/// `hang_up_at` is not read: whether a loop calls back in that step is the loop's own affair.
inline Outcome reference(const Script& script, TieBreak tie_break = TieBreak::FirstEnd) {
  return detail::outcome_of(script, {tie_break});
}

}  // namespace tokenstop::testing
