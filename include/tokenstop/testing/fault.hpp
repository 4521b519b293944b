#pragma once

#include <cstdint>
#include <string_view>

namespace tokenstop::testing {

/// The rules that a loop can break. A report lists them in this order, causes before effects.
/// A later release may add one anywhere, so store their names and not their numbers.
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
};

/// The rule that a fault breaks, in plain words.
constexpr std::string_view broken_rule(Fault fault) {
  switch (fault) {
    case Fault::Threw: return "The loop must not throw on a scenario that it supports.";
    case Fault::NeverEnded: return "The loop must end once every row has ended.";
    case Fault::MissedEos: return "Every EOS id must end the row once the minimum is met.";
    case Fault::MissedStopTokens: return "A stop sequence must end the row wherever it lies.";
    case Fault::MissedStopString:
      return "A stop string must end the row, inside a token or across several.";
    case Fault::MissedRepetition: return "A repetition must end the row.";
    case Fault::MissedCap: return "A row must take no more than max_tokens.";
    case Fault::MissedCancel: return "A callback that returns false must end the row.";
    case Fault::EndedBeforeMinimum: return "Only the cap may end a row within min_tokens.";
    case Fault::EndedEarly: return "A row must go on until a rule ends it.";
    case Fault::StepOverrun:
      return "A row that ends inside a step must drop the rest of that step.";
    case Fault::JunkAfterEnd: return "A row that has ended must gain nothing while others go on.";
    case Fault::JunkLogprobs: return "A row that has ended must gain no logprobs.";
    case Fault::EosLeaked: return "A withheld EOS must not reach the output.";
    case Fault::StopLeaked: return "Nothing past the cut at a stop may reach the output.";
    case Fault::LastTokenLost: return "The token that spends the budget must reach the output.";
    case Fault::LostAtCap: return "What was held back must be released at the cap.";
    case Fault::LostAtEos: return "What was held back must be released at EOS.";
    case Fault::LostBeforeStop:
      return "All that lies before the cut at a stop must reach the output.";
    case Fault::LostOnCancel: return "A cancelled row must keep every token that it took.";
    case Fault::SplitCharacter:
      return "Text must be valid UTF-8, with no character split or spoilt.";
    case Fault::WrongOutput: return "The output must be what the model gave, up to the ending.";
    case Fault::NotReturned:
      return "What a loop returns at one kind of ending it must return at all.";
    case Fault::DependsOnNeighbours: return "A row in a batch must get what it would get alone.";
    case Fault::LogprobsOutOfLine: return "Each token in the output must have its own logprob.";
    case Fault::WrongReason:
      return "The reason must be the first that applies: EOS, a stop, a repetition, the cap.";
    case Fault::WrongCount:
      return "sampled must count the tokens taken, and emitted those in the output.";
    case Fault::ReleasedEarly: return "What may still begin a stop must be held back.";
    case Fault::HeldTooLong:
      return "With exact holdback, a step must stream all that cannot be part of a stop.";
    case Fault::EndedRowFed: return "An ended row must be fed padding, or leave a compact batch.";
    case Fault::WrongInput: return "Each call must feed each live row the last token that it took.";
    case Fault::ExtraCall: break;
  }
  return "No call of the model may follow the step in which the last row ends.";
}

}  // namespace tokenstop::testing
