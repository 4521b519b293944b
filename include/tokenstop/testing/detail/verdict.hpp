#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "../fault.hpp"

namespace tokenstop::testing::detail {

/// What an adapter may report, and so what may be checked.
enum class Aspect : std::uint8_t {
  StreamedText,
  StreamedTokens,
  StreamedLogprobs,
  Timing,
  ReturnedText,
  ReturnedTokens,
  ReturnedLogprobs,
  Reason,
  Sampled,
  Emitted,
  Inputs,
  Calls,
};

inline constexpr std::array<std::string_view, 12> aspect_names = {
    "streamed text", "streamed tokens", "streamed logprobs", "holdback timing",
    "returned text", "returned tokens", "returned logprobs", "reason",
    "sampled count", "emitted count",   "model inputs",      "model calls"};

using Aspects = std::bitset<aspect_names.size()>;

struct Violation {
  Fault fault;
  Aspect aspect;
  std::optional<std::size_t> row;  // nothing, if it is a matter of the calls of the model
};

struct Verdict {
  /// Records that an aspect was looked at, and what was wrong with it.
  void note(Aspect aspect, std::optional<Fault> fault, std::optional<std::size_t> row = {}) {
    checked.set(static_cast<std::size_t>(aspect));
    if (fault) violations.push_back({*fault, aspect, row});
  }

  Aspects checked;  // in this run or an earlier one
  std::vector<Violation> violations;
};

inline std::optional<Fault> unless(bool is_right, Fault fault) {
  if (is_right) return std::nullopt;
  return fault;
}

}  // namespace tokenstop::testing::detail
