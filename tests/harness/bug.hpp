#pragma once

#include <tokenstop/testing/harness.hpp>

// The loops in this folder use no tokenstop. Each is right with Bug::None, and any other value
// gives it that one fault.
namespace loops {

using namespace tokenstop;
using namespace tokenstop::testing;
using testing::detail::contains;

enum class Bug {
  None,
  // token_loop
  ResetOnMismatch,
  HeldDroppedAtAnotherStop,
  EosEmitted,
  EosCounted,
  LengthBeatsEos,
  LastTokenNotStreamed,
  FalseLosesToken,
  FalseIgnored,
  OnePassTooMany,
  LogprobsNotHeld,
  StepOverrun,
  ArmedOneEarly,
  ArmedOneLate,
  OnlyFirstEos,
  CapOneLate,
  FedFirstToken,
  OneFallback,
  IdsIn16Bits,
  ZeroEndsSequence,
  DigitsRunTogether,
  HashUnverified,
  CountIn8Bits,
  DraftOf16,
  PeriodsUpTo32,
  // text_loop
  HeldLostAtCap,
  HeldLostAtEos,
  PrefixLeaked,
  MissedInsideToken,
  MissedAcrossTokens,
  TextBeforeStopLost,
  CharacterSplit,
  StopsOf64Bytes,
  Only32Stops,
  PiecesOf256Bytes,
  NulEndsPiece,
  CrDropped,
  StopsTrimmedOfTabs,
  CaseIgnored,
  DotMatchesAny,
  ReplacementTakenForUnfinished,
  EosPieceSearched,
  PromptSearched,
  StopsCachedByFirst,
  // batch_loop
  JunkTokens,
  JunkLogprobs,
  JunkInput,
  EndsWithFirstRow,
  WaitsForAllAtOnce,
  MaskOf32Rows,
  // chat_loop
  QuotedThinkOpens,
  IndentationDropped,
  UnclosedCallLost,
  // turn_loop
  HiddenSent,
  CloserSent,
  BudgetOneLate,
  BudgetCountsAll,
  BudgetSplitsCharacter,
  OpenedThinkingMissed,
  EarlierTurnRead,
  PrefillIgnored,
  ReasoningCountShort,
  ThoughtsLogprobs,
  IndexAlwaysZero,
};

}  // namespace loops
