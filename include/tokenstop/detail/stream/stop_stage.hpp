#pragma once

#include <cstdint>
#include <string_view>

#include "../../stop_set.hpp"
#include "../match/cursor.hpp"
#include "held_text.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// Looks for the stop strings, and lets through the text that can be no part of one.
class StopStage {
 public:
  StopStage() = default;
  explicit StopStage(const StopSet<char>& stops) noexcept : cursor_(cursor_on(stops)) {}

  Run read(const HeldText& text, Run run, MatchPolicy policy) noexcept {
    const Offset begin = run.begin - hold(policy);
    for (std::string_view rest = text.view(run.begin, run.end); !rest.empty();) {
      rest.remove_prefix(cursor_.step_until_match(rest));
      const Offset end = run.end - rest.size();
      if (cursor_.matched() && policy.is_armed(end)) {
        return {begin, policy.cut(end - match().size(), end), RunEnd::Row, Reason::StopString};
      }
    }
    if (run.ends_at != RunEnd::Token) cursor_.restart();
    return {begin, run.end - hold(policy), run.ends_at};
  }

  /// How many of the newest bytes it has not let through. A stop that is kept need not be held.
  Offset hold(MatchPolicy policy) const noexcept {
    return policy.include_stop ? 0 : cursor_.hold();
  }

  /// The stop, once `read` has ended the row.
  std::string_view match() const noexcept { return cursor_.match(); }

  /// For the fast path.
  Cursor<char> cursor() const noexcept { return cursor_; }
  void skip_to(std::uint32_t node) noexcept { cursor_.move_to(node); }

 private:
  Cursor<char> cursor_;
};

}  // namespace tokenstop::detail
