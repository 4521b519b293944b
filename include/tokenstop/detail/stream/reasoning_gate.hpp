#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "../../rules.hpp"
#include "../../stop_set.hpp"
#include "../match/cursor.hpp"
#include "held_text.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// A Reasoning is plain strings, with no place for tables. So that rows need not each compile
/// their own, a thread keeps those of the last few markers that it met.
template <class = void>  // so that only the files that use it compile it
StopSet<char> shared_tables(const std::string& marker) {
  if (marker.size() > max_marker_bytes) return {marker};
  thread_local StopSet<char> recent[8];
  thread_local std::size_t compiled = 0;
  for (const StopSet<char>& set : recent) {
    if (!set.empty() && *set.begin() == marker) return set;
  }
  return recent[compiled++ % 8] = {marker};
}

/// Takes the marker stage's place under the `reasoning` rule: it follows a row in and out of
/// blocks, to say which bytes the stop strings see. It holds nothing and labels nothing.
class ReasoningGate {
 public:
  ReasoningGate() = default;
  template <class = void>
  explicit ReasoningGate(const Reasoning& rule)
      : open_(shared_tables(rule.open)), close_(shared_tables(rule.close)) {}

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
    return {seen_begin, position(), Border::Marker};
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
