#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tokenstop::testing {

/// What a turn may have. A parser gets all that its family has, unless its profile goes without.
enum class TurnFeature : std::uint8_t {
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
};

inline constexpr std::array<std::string_view, 14> turn_feature_names = {"reasoning",
                                                                        "thinking_in_prompt",
                                                                        "calls",
                                                                        "several_calls",
                                                                        "text_before_calls",
                                                                        "text_after_calls",
                                                                        "ambiguous_strings",
                                                                        "markers_in_strings",
                                                                        "markers_in_text",
                                                                        "cut_turns",
                                                                        "split_markers",
                                                                        "joined_markers",
                                                                        "calls_in_thinking",
                                                                        "slips"};

enum class ParserFault : std::uint8_t {
  Threw,
  MissingCall,
  ExtraCall,
  WrongName,
  InvalidArguments,
  WrongArguments,
  WrongType,
  CompletedCutCall,
  WrongChannel,
  LeakedMarker,
  LostText,
  WrongText,
  DependsOnCutting,
  StreamedDiffers,
  WrongBlanks,
};

struct ParserRule {
  std::string_view name;
  std::string_view text;
};

/// In the order of ParserFault, which is that of a report.
inline constexpr std::array<ParserRule, 15> parser_rules = {{
    {"threw", "A parser must not throw on what a model writes."},
    {"missing_call", "Each whole call must be reported."},
    {"extra_call", "No call may be reported that the model did not make."},
    {"wrong_name", "Each call must have its own name, once."},
    {"invalid_arguments", "A whole call's arguments must be one JSON object."},
    {"wrong_arguments", "A call must have the keys and values that the model wrote."},
    {"wrong_type", "A value must keep its type."},
    {"completed_cut_call", "A call that was cut must not be completed, or a client will run it."},
    {"wrong_channel", "Reasoning and the answer must each stay on their own channel."},
    {"leaked_marker", "Markers and the text of calls must not reach the user."},
    {"lost_text", "No reasoning or answer may be lost."},
    {"wrong_text", "Text must not be repeated, changed or made up."},
    {"depends_on_cutting", "The message must be the same however the text is cut into pieces."},
    {"streamed_differs", "The streamed message must be the one that the whole text gives."},
    {"wrong_blanks", "The model's own blanks must be kept, and others treated alike in every run."},
}};

constexpr std::string_view fault_name(ParserFault fault) {
  return parser_rules.at(static_cast<std::size_t>(fault)).name;
}
constexpr std::string_view broken_rule(ParserFault fault) {
  return parser_rules.at(static_cast<std::size_t>(fault)).text;
}

/// What a parser is meant to read.
struct ParserProfile {
  /// A preset's name. With none, the parser is only compared with itself.
  std::string family = {};
  std::vector<std::string> variants = {};  ///< of the family's format; if none, all of them
  std::vector<TurnFeature> without = {};
  bool trims_blanks = false;  ///< it may drop the model's own blanks at either end of a text
  std::vector<ParserFault> waived = {};

  /// With no family, turns in the parser's own format. If none, those of every family are used.
  std::vector<std::string> samples = {};
  std::vector<std::string> special_tokens = {};  ///< those of `samples`
};

}  // namespace tokenstop::testing
