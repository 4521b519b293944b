#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "../../base/detail/emit_buffer.hpp"
#include "../rules.hpp"

namespace tokenstop::detail {

/// A row ends in `count` copies of p tokens just when each of its last p * (count - 1) tokens
/// equals the one p before it. So one counter per period is enough, however large `count` is.
template <class Token>
class RepetitionDetector {
 public:
  void reset() noexcept {
    recent_.clear();
    runs_.clear();
  }

  void reserve() {
    recent_.reserve(1);
    runs_.resize(recent_.size() + 1);
  }

  /// Whether the rule is met once `id` is added. Call `reserve` first.
  bool push(Token id, const Repetition& rule) noexcept {
    const Span<Token> recent = recent_.held();
    // No row is this long, and the product below cannot overflow.
    const auto repeats = (std::min<std::uint64_t>)(rule.count - 1, std::uint64_t{1} << 48U);
    bool met = false;
    for (std::size_t period = rule.min_period; period <= recent.size(); ++period) {
      runs_[period] = recent[recent.size() - period] == id ? runs_[period] + 1 : 0;
      met |= runs_[period] >= period * repeats;
    }
    if (recent.size() == rule.max_period) recent_.release(1);
    recent_.push_reserved(id);
    return met;
  }

 private:
  EmitBuffer<Token> recent_;         // the last `max_period` tokens
  std::vector<std::uint64_t> runs_;  // by period
};

}  // namespace tokenstop::detail
