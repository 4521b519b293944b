#pragma once

#include <string>
#include <vector>

#include "detail/names.hpp"
#include "fault.hpp"

namespace tokenstop::testing {

// clang-format off
/// What a turn may have. A parser gets all that its family has, unless its profile goes without.
TOKENSTOP_DETAIL_ENUM(TurnFeature,
  Reasoning,
  ThinkingInPrompt,  ///< the prompt opens the thinking, or opens and closes it
  Calls,
  SeveralCalls,
  TextBeforeCalls,
  TextAfterCalls,
  AmbiguousStrings,  ///< such as "10115", which only the schema tells from a number
  MarkersInStrings,
  MarkersInText,    ///< a thought or an answer mentions a marker
  CutTurns,         ///< a cap ends the turn early
  SplitMarkers,     ///< a special token is spelled in several pieces
  JoinedMarkers,    ///< a special token shares its piece with other text
  CallsInThinking,  ///< a call is sketched in the thinking, or calls end it
  Slips,            ///< a call strays from its template, in a way that leaves no doubt what it is
  EmptyPieces,
  LongIntegers,     ///< past 64 bits
  MalformedCalls,   ///< whose text must reach the client in some form

  // Sound parsers differ on the rest, so a turn has them only if the profile also asks for them.
  Examples,         ///< a call in a code fence or span of the answer is text
  Sketches,         ///< half a call in the thinking is reasoning, as is one that a real call follows
  TagsInValues,     ///< a raw value holds its own closer, or a whole call
  BrokenCalls,      ///< a tag is lost or doubled, a key is astray, or EOS comes in a call
  RepeatedHeaders,  ///< the model opens the thinking that the prompt has opened
  OddSchemas        ///< an `enum`, a type in capitals or an escaped `$ref` gives a value its type
)
// clang-format on

/// What a parser is meant to read.
struct ParserProfile {
  /// A preset's name. With none, the parser is only compared with itself.
  std::string family = {};
  std::vector<std::string> variants = {};  ///< of the family's format; if none, all of them
  std::vector<TurnFeature> without = {};
  bool trims_blanks = false;  ///< it may drop the model's own blanks at either end of a text
  std::vector<Fault> waived = {};

  /// With no family, turns in the parser's own format. If none, those of every family are used.
  std::vector<std::string> samples = {};
  std::vector<std::string> special_tokens = {};  ///< those of `samples`

  std::vector<TurnFeature> also = {};  ///< of the features from Examples on
};

}  // namespace tokenstop::testing
