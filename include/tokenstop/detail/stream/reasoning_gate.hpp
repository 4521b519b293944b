#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "../../rules.hpp"
#include "../../stop_set.hpp"

namespace tokenstop::detail {

/// Follows a row in and out of reasoning blocks, to say which bytes the stop strings may see.
/// A template, so that including it does not compile a whole StopSet<char>.
template <class Byte = char>
class ReasoningGate {
 public:
  void reset(const Reasoning& rule) {
    compile(open_, rule.open);
    compile(close_, rule.close);
    enter(rule.starts_open ? Phase::Inside : Phase::Outside);
  }

  /// Removes from the front of `bytes` those that pass unmatched, and returns how many of the rest
  /// the stops see: all up to the end of the next `open`.
  std::size_t admit(std::string_view& bytes) noexcept {
    if (phase_ == Phase::Inside) {
      bytes.remove_prefix(close_.step_until_match(marker_, bytes));
      if (close_.match_length(marker_) == 0) return 0;
      enter(Phase::AfterClose);
    }
    if (phase_ == Phase::AfterClose) {
      bytes.remove_prefix((std::min)(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
      if (bytes.empty()) return 0;
      enter(Phase::Outside);
    }
    const std::size_t admitted = open_.step_until_match(marker_, bytes);
    if (open_.match_length(marker_) != 0) enter(Phase::Inside);
    return admitted;
  }

  bool in_block() const noexcept { return phase_ == Phase::Inside; }

 private:
  enum class Phase : std::uint8_t { Outside, Inside, AfterClose };

  static void compile(StopSet<Byte>& set, const std::string& marker) {
    if (set.empty() || *set.begin() != marker) set = {marker};
  }

  void enter(Phase phase) noexcept {
    phase_ = phase;
    marker_ = {};
  }

  StopSet<Byte> open_;
  StopSet<Byte> close_;
  typename StopSet<Byte>::State marker_{};  // in `close_` inside a block, else in `open_`
  Phase phase_ = Phase::Outside;
};

}  // namespace tokenstop::detail
