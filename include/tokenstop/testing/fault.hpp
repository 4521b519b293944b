#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "detail/names.hpp"

// The rules that a loop or a parser can break, in the order of a report: causes before effects.
#define TOKENSTOP_DETAIL_FAULTS(X)                                                                 \
  X(StateCarriedOver, "No state may carry over from one request to the next.")                     \
  X(Threw, "The code must not throw on a scenario that it supports.")                              \
  X(NeverEnded, "The loop must end once every row has ended.")                                     \
  X(WrongBudget,                                                                                   \
    "The closing tokens must be forced once the thinking budget is spent, and only then.")         \
  X(MissedEos, "Every EOS id must end the row once the minimum is met.")                           \
  X(MissedStopTokens, "A stop sequence must end the row wherever it lies.")                        \
  X(MissedStopString, "A stop string must end the row, inside a token or across several.")         \
  X(MissedRepetition, "A repetition must end the row.")                                            \
  X(MissedCap, "A row must take no more than max_tokens.")                                         \
  X(MissedCancel, "A callback that returns false must end the row.")                               \
  X(EndedBeforeMinimum, "Only the cap may end a row within min_tokens.")                           \
  X(EndedEarly, "A row must go on until a rule ends it.")                                          \
  X(StepOverrun, "A row that ends inside a step must drop the rest of that step.")                 \
  X(JunkAfterEnd, "A row that has ended must gain nothing while others go on.")                    \
  X(JunkLogprobs, "A row that has ended must gain no logprobs.")                                   \
  X(HiddenLeaked, "A hidden token's piece must not reach the client.")                             \
  X(EosLeaked, "A withheld EOS must not reach the output.")                                        \
  X(StopLeaked, "Nothing past the cut at a stop may reach the output.")                            \
  X(LastTokenLost, "The token that spends the budget must reach the output.")                      \
  X(LostAtCap, "What was held back must be released at the cap.")                                  \
  X(LostAtEos, "What was held back must be released at EOS.")                                      \
  X(LostBeforeStop, "All that lies before the cut at a stop must reach the output.")               \
  X(LostOnCancel, "A cancelled row must keep every token that it took.")                           \
  X(SplitCharacter, "Text must be valid UTF-8, with no character split or spoilt.")                \
  X(WrongOutput, "The output must be what the model gave, up to the ending.")                      \
  X(MissingCall, "Each whole call must be reported.")                                              \
  X(ExtraCall, "No call may be reported that the model did not make.")                             \
  X(WrongName, "Each call must have its own name, once.")                                          \
  X(InvalidArguments, "A whole call's arguments must be one JSON object.")                         \
  X(WrongArguments, "A call must have the keys and values that the model wrote.")                  \
  X(WrongType, "A value must keep its type.")                                                      \
  X(CompletedCutCall, "A call that was cut must not be completed, or a client will run it.")       \
  X(WrongChannel, "Reasoning, the answer and each call must keep to their own channel.")           \
  X(MarkerLeaked, "No marker, nor part of one, may reach a client as text.")                       \
  X(TextLost, "No reasoning, answer or call may lose text.")                                       \
  X(TextAdded, "Text must not be repeated, changed or made up.")                                   \
  X(WrongBlanks, "Blanks must be kept or dropped as the profile says, and alike in every run.")    \
  X(DependsOnCutting, "The message must be the same however the text is cut into pieces.")         \
  X(StreamedDiffers, "The streamed message must be the one that the whole text gives.")            \
  X(ChannelsOutOfOrder, "Channels must be streamed in the order of the text.")                     \
  X(WrongCallIndex, "A streamed call must have its own index, counted from 0 in the row.")         \
  X(NotReturned, "What a loop declares, or returns at one kind of ending, it must always return.") \
  X(DependsOnNeighbours, "A row in a batch must get what it would get alone.")                     \
  X(LogprobsOutOfLine, "Each token in the output must have its own logprob.")                      \
  X(WrongAnswerLogprobs, "The answer's logprobs must be those of the tokens that begin in it.")    \
  X(WrongReason, "The reason must be the first that applies: EOS, a stop, a repetition, the cap.") \
  X(WrongStop, "The stop that is named must be the one that ended the row.")                       \
  X(WrongReasoningCount,                                                                           \
    "reasoning_tokens must count the tokens taken in the thinking, with its closing marker.")      \
  X(WrongCount, "sampled must count the tokens taken, and emitted those in the output.")           \
  X(ReleasedEarly, "What may still begin a stop must be held back.")                               \
  X(HeldTooLong, "With exact holdback, a step must stream all that cannot be part of a stop.")     \
  X(EndedRowFed, "An ended row must be fed padding, or leave a compact batch.")                    \
  X(WrongInput, "Each call must feed each live row the last token that it took.")                  \
  X(ExtraModelCall, "No call of the model may follow the step in which the last row ends.")

namespace tokenstop::testing {

#define TOKENSTOP_DETAIL_FAULT(name, rule) name,
enum class Fault : std::uint8_t { TOKENSTOP_DETAIL_FAULTS(TOKENSTOP_DETAIL_FAULT) };
#undef TOKENSTOP_DETAIL_FAULT

#define TOKENSTOP_DETAIL_FAULT(name, rule) "," #name
constexpr std::string_view spelling_of(Fault /*any*/) {
  return std::string_view(TOKENSTOP_DETAIL_FAULTS(TOKENSTOP_DETAIL_FAULT)).substr(1);
}
#undef TOKENSTOP_DETAIL_FAULT

/// The rule that a fault breaks, in plain words.
constexpr std::string_view broken_rule(Fault fault) {
#define TOKENSTOP_DETAIL_FAULT(name, rule) rule,
  constexpr std::array rules = {TOKENSTOP_DETAIL_FAULTS(TOKENSTOP_DETAIL_FAULT)};
#undef TOKENSTOP_DETAIL_FAULT
  return rules.at(static_cast<std::size_t>(fault));
}

/// A name to store, such as "lost_at_cap".
inline std::string_view fault_name(Fault fault) {
  return detail::names_of<Fault>().at(static_cast<std::size_t>(fault));
}

}  // namespace tokenstop::testing

#undef TOKENSTOP_DETAIL_FAULTS
