#pragma once

#include <bitset>

#include "../../fault.hpp"
#include "../../profile.hpp"
#include "../lists.hpp"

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
  StreamedChannels,
  ReturnedChannels,
  MatchedStop,
  ReasoningTokens,
  AnswerLogprobs,
  CallIndex,
  ChannelOrder,
};

struct AspectInfo {
  std::string_view name;
  Fault first, last = first;  // once one of these is waived, a wrong value may pass
};

inline constexpr std::array<AspectInfo, 19> aspects = {{
    {"streamed text", Fault::WrongOutput},
    {"streamed tokens", Fault::WrongOutput},
    {"streamed logprobs", Fault::LogprobsOutOfLine},
    {"holdback timing", Fault::ReleasedEarly, Fault::HeldTooLong},
    {"returned text", Fault::WrongOutput},
    {"returned tokens", Fault::WrongOutput},
    {"returned logprobs", Fault::LogprobsOutOfLine},
    {"reason", Fault::WrongReason},
    {"sampled count", Fault::WrongCount},
    {"emitted count", Fault::WrongCount},
    {"model inputs", Fault::WrongInput},
    {"model calls", Fault::ExtraModelCall},
    {"streamed channels", Fault::WrongChannel, Fault::TextAdded},
    {"returned channels", Fault::WrongChannel, Fault::TextAdded},
    {"matched stop", Fault::WrongStop},
    {"reasoning tokens", Fault::WrongReasoningCount},
    {"answer logprobs", Fault::WrongAnswerLogprobs},
    {"call index", Fault::WrongCallIndex},
    {"channel order", Fault::ChannelsOutOfOrder},
}};

using Aspects = std::bitset<aspects.size()>;

constexpr std::size_t bit_of(Aspect aspect) { return static_cast<std::size_t>(aspect); }

struct Violation {
  Fault fault;
  Aspect aspect;
  std::optional<std::size_t> row;  // nothing, if it is a matter of the calls of the model
};

struct Verdict {
  /// Records that an aspect was looked at, and what was wrong with it.
  void record(Aspect aspect, std::optional<Fault> fault, std::optional<std::size_t> row = {}) {
    checked.set(bit_of(aspect));
    if (fault) violations.push_back({*fault, aspect, row});
  }

  Aspects checked;  // in this run or an earlier one
  std::vector<Violation> violations;
};

/// The row went on past its ending.
constexpr bool is_missed_ending(Fault fault) {
  return fault == Fault::MissedEos || fault == Fault::MissedStopTokens ||
         fault == Fault::MissedStopString || fault == Fault::MissedRepetition ||
         fault == Fault::MissedCap || fault == Fault::MissedCancel;
}

constexpr bool is_early_ending(Fault fault) {
  return fault == Fault::EndedBeforeMinimum || fault == Fault::EndedEarly;
}

/// Text went astray on its way to the channels.
constexpr bool is_wrong_split(Fault fault) {
  return fault >= Fault::WrongChannel && fault <= Fault::WrongBlanks;
}

/// The adapter did not return.
constexpr bool is_abort(Fault fault) { return fault == Fault::Threw || fault == Fault::NeverEnded; }

inline std::optional<Fault> unless(bool is_right, Fault fault) {
  if (is_right) return std::nullopt;
  return fault;
}

}  // namespace tokenstop::testing::detail
