#pragma once

#include <cstdint>
#include <string_view>

#include "../../rules.hpp"
#include "../../stop_set.hpp"
#include "../match/cursor.hpp"
#include "../support/text.hpp"
#include "held_text.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// Takes the marker stage's place under the `reasoning` rule: it follows a row in and out of
/// blocks, to say which bytes the stop strings see. It holds nothing and labels nothing.
class ReasoningGate {
 public:
  ReasoningGate() = default;
  template <class Rule>  // a Reasoning; a template, so that only the files that use it compile it
  explicit ReasoningGate(const Rule& rule) : open_({rule.open}), close_({rule.close}) {}

  void restart(const Reasoning& rule) noexcept {
    enter(rule.starts_open ? Phase::Inside : Phase::Outside);
  }

  /// Reads `text` from `begin` on, and gives what the stops see next: all up to the end of `open`.
  Run read(const HeldText& text, Offset begin) noexcept {
    std::string_view rest = text.view(begin, text.end());
    const auto position = [&] { return text.end() - rest.size(); };
    if (phase_ == Phase::Inside) {
      rest.remove_prefix(cursor_.step_until_match(rest));
      if (cursor_.matched()) enter(Phase::AfterClose);
    }
    if (phase_ == Phase::AfterClose) {
      while (!rest.empty() && is_blank(rest[0])) rest.remove_prefix(1);
      if (!rest.empty()) enter(Phase::Outside);
    }
    const Offset seen_begin = position();
    rest.remove_prefix(cursor_.step_until_match(rest));
    if (phase_ != Phase::Outside || !cursor_.matched()) return {seen_begin, position()};
    enter(Phase::Inside);
    return {seen_begin, position(), RunEnd::Marker};
  }

 private:
  enum class Phase : std::uint8_t { Outside, Inside, AfterClose };

  void enter(Phase phase) noexcept {
    phase_ = phase;
    cursor_ = cursor_on(phase == Phase::Inside ? close_ : open_);
  }

  StopSet<char> open_;
  StopSet<char> close_;
  Cursor<char> cursor_;
  Phase phase_ = Phase::Outside;
};

}  // namespace tokenstop::detail
