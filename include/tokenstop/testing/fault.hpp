#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tokenstop::testing {

/// The rules that a loop can break.
enum class Fault : std::uint8_t {
  Threw,
  NeverEnded,
  MissedEos,
  MissedStopTokens,
  MissedStopString,
  MissedRepetition,
  MissedCap,
  MissedCancel,
  EndedBeforeMinimum,
  EndedEarly,
  StepOverrun,
  JunkAfterEnd,
  JunkLogprobs,
  EosLeaked,
  StopLeaked,
  LastTokenLost,
  LostAtCap,
  LostAtEos,
  LostBeforeStop,
  LostOnCancel,
  SplitCharacter,
  WrongOutput,
  NotReturned,
  DependsOnNeighbours,
  LogprobsOutOfLine,
  WrongReason,
  WrongCount,
  ReleasedEarly,
  HeldTooLong,
  EndedRowFed,
  WrongInput,
  ExtraCall,
  StateCarriedOver,
  WrongSplit,
  // The kinds of WrongSplit. To find or waive it is to find or waive them all.
  WrongChannel,
  MarkerLeaked,
  TextLost,
  TextAdded,
  WrongBlanks,

  WrongBudget,
  HiddenLeaked,
  ChannelsOutOfOrder,
  WrongCallIndex,
  WrongAnswerLogprobs,
  WrongStop,
  WrongReasoningCount,
};

struct FaultRule {
  Fault fault;
  std::string_view name;
  std::string_view rule;
};

/// Every fault, in the order of a report: causes before effects.
inline constexpr std::array<FaultRule, 46> fault_rules = {{
    {Fault::StateCarriedOver, "state_carried_over",
     "No state may carry over from one request to the next."},
    {Fault::Threw, "threw", "The loop must not throw on a scenario that it supports."},
    {Fault::NeverEnded, "never_ended", "The loop must end once every row has ended."},
    {Fault::WrongBudget, "wrong_budget",
     "The closing tokens must be forced once the thinking budget is spent, and only then."},
    {Fault::MissedEos, "missed_eos", "Every EOS id must end the row once the minimum is met."},
    {Fault::MissedStopTokens, "missed_stop_tokens",
     "A stop sequence must end the row wherever it lies."},
    {Fault::MissedStopString, "missed_stop_string",
     "A stop string must end the row, inside a token or across several."},
    {Fault::MissedRepetition, "missed_repetition", "A repetition must end the row."},
    {Fault::MissedCap, "missed_cap", "A row must take no more than max_tokens."},
    {Fault::MissedCancel, "missed_cancel", "A callback that returns false must end the row."},
    {Fault::EndedBeforeMinimum, "ended_before_minimum",
     "Only the cap may end a row within min_tokens."},
    {Fault::EndedEarly, "ended_early", "A row must go on until a rule ends it."},
    {Fault::StepOverrun, "step_overrun",
     "A row that ends inside a step must drop the rest of that step."},
    {Fault::JunkAfterEnd, "junk_after_end",
     "A row that has ended must gain nothing while others go on."},
    {Fault::JunkLogprobs, "junk_logprobs", "A row that has ended must gain no logprobs."},
    {Fault::HiddenLeaked, "hidden_leaked", "A hidden token's piece must not reach the client."},
    {Fault::EosLeaked, "eos_leaked", "A withheld EOS must not reach the output."},
    {Fault::StopLeaked, "stop_leaked", "Nothing past the cut at a stop may reach the output."},
    {Fault::LastTokenLost, "last_token_lost",
     "The token that spends the budget must reach the output."},
    {Fault::LostAtCap, "lost_at_cap", "What was held back must be released at the cap."},
    {Fault::LostAtEos, "lost_at_eos", "What was held back must be released at EOS."},
    {Fault::LostBeforeStop, "lost_before_stop",
     "All that lies before the cut at a stop must reach the output."},
    {Fault::LostOnCancel, "lost_on_cancel", "A cancelled row must keep every token that it took."},
    {Fault::SplitCharacter, "split_character",
     "Text must be valid UTF-8, with no character split or spoilt."},
    {Fault::WrongOutput, "wrong_output",
     "The output must be what the model gave, up to the ending."},
    {Fault::WrongSplit, "wrong_split",
     "Text must reach the channel of its section, and markers must reach none."},
    {Fault::WrongChannel, "wrong_channel", "Text must not reach another channel, or another call."},
    {Fault::MarkerLeaked, "marker_leaked", "No marker, nor part of one, may reach a channel."},
    {Fault::TextLost, "text_lost", "No text of a section may be lost."},
    {Fault::TextAdded, "text_added", "A channel must get nothing twice, and nothing made up."},
    {Fault::WrongBlanks, "wrong_blanks",
     "Blanks round a marker must go as the profile's `blanks` says."},
    {Fault::ChannelsOutOfOrder, "channels_out_of_order",
     "Channels must be streamed in the order of the text."},
    {Fault::WrongCallIndex, "wrong_call_index",
     "A streamed call must have its own index, counted from 0 in the row."},
    {Fault::NotReturned, "not_returned",
     "What a loop returns at one kind of ending it must return at all."},
    {Fault::DependsOnNeighbours, "depends_on_neighbours",
     "A row in a batch must get what it would get alone."},
    {Fault::LogprobsOutOfLine, "logprobs_out_of_line",
     "Each token in the output must have its own logprob."},
    {Fault::WrongAnswerLogprobs, "wrong_answer_logprobs",
     "The answer's logprobs must be those of the tokens that begin in it."},
    {Fault::WrongReason, "wrong_reason",
     "The reason must be the first that applies: EOS, a stop, a repetition, the cap."},
    {Fault::WrongStop, "wrong_stop", "The stop that is named must be the one that ended the row."},
    {Fault::WrongReasoningCount, "wrong_reasoning_count",
     "reasoning_tokens must count the tokens taken in the thinking, with its closing marker."},
    {Fault::WrongCount, "wrong_count",
     "sampled must count the tokens taken, and emitted those in the output."},
    {Fault::ReleasedEarly, "released_early", "What may still begin a stop must be held back."},
    {Fault::HeldTooLong, "held_too_long",
     "With exact holdback, a step must stream all that cannot be part of a stop."},
    {Fault::EndedRowFed, "ended_row_fed",
     "An ended row must be fed padding, or leave a compact batch."},
    {Fault::WrongInput, "wrong_input",
     "Each call must feed each live row the last token that it took."},
    {Fault::ExtraCall, "extra_call",
     "No call of the model may follow the step in which the last row ends."},
}};

namespace detail {

constexpr FaultRule rule_of(Fault fault) {
  for (const FaultRule& rule : fault_rules) {
    if (rule.fault == fault) return rule;
  }
  return {fault, {}, {}};
}

/// The fault under which a report lists this one: itself, unless it is a kind of another.
constexpr Fault listed_under(Fault fault) {
  return fault >= Fault::WrongChannel && fault <= Fault::WrongBlanks ? Fault::WrongSplit : fault;
}

}  // namespace detail

/// A name to store, such as "lost_at_cap".
constexpr std::string_view fault_name(Fault fault) { return detail::rule_of(fault).name; }

/// The rule that a fault breaks, in plain words.
constexpr std::string_view broken_rule(Fault fault) { return detail::rule_of(fault).rule; }

}  // namespace tokenstop::testing
