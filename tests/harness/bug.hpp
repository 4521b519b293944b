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
  // text_loop
  HeldLostAtCap,
  HeldLostAtEos,
  PrefixLeaked,
  MissedInsideToken,
  MissedAcrossTokens,
  TextBeforeStopLost,
  CharacterSplit,
  // batch_loop
  JunkTokens,
  JunkLogprobs,
  JunkInput,
  EndsWithFirstRow,
  WaitsForAllAtOnce,
};

}  // namespace loops
