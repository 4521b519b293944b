#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "../batch/batch_decode_loop.hpp"
#include "detail/names.hpp"
#include "fault.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

// clang-format off
/// What a loop supports. Join them with `|`. Scenarios use nothing else.
TOKENSTOP_DETAIL_ENUM(Feature,
  Eos = 1U << 0U,  ///< every script then has an EOS id
  SeveralEos = 1U << 1U,
  StopTokens = 1U << 2U,
  StopStrings = 1U << 3U,
  MaxTokens = 1U << 4U,   ///< some scripts still have no cap
  ZeroBudget = 1U << 5U,  ///< a cap of 0
  MinTokens = 1U << 6U,
  Batch = 1U << 7U,        ///< several rows, with the same rules
  RulesPerRow = 1U << 8U,  ///< several rows, each with its own
  Speculation = 1U << 9U,
  Cancellation = 1U << 10U,  ///< a callback that returns false
  EmptyPieces = 1U << 11U,
  Utf8 = 1U << 12U,         ///< characters that are not ASCII, and are split across pieces
  InvalidUtf8 = 1U << 13U,  ///< bytes that can never form a character
  Repetition = 1U << 14U,
  HiddenTokens = 1U << 15U,
  MatchedStop = 1U << 16U,  ///< it returns `stop_string` or `stop_tokens`
  Markup = 1U << 17U,       ///< every script then has `Profile::markup`

  // Each of these implies Markup.
  FullMarkup = 1U << 18U,  ///< with its `followed_by`, `hidden_only`, `quotes` and `otherwise`
  ThinkingBudget = 1U << 19U,
  ChatPrompt = 1U << 20U,  ///< earlier turns, and a generation prompt that may open the thinking
  Prefill = 1U << 21U,
  ReasoningTokens = 1U << 22U,  ///< it returns `reasoning_tokens`
  AnswerLogprobs = 1U << 23U,   ///< it returns `answer_logprobs`
  CallIndex = 1U << 24U,        ///< it streams through `tool_call_callback`
  ChannelOrder = 1U << 25U,     ///< it streams channels in the order of the text

  All = (1U << 26U) - 1,
  None = 0)
// clang-format on

constexpr Feature operator|(Feature left, Feature right) {
  return Feature{static_cast<std::uint32_t>(left) | static_cast<std::uint32_t>(right)};
}
constexpr Feature operator&(Feature left, Feature right) {
  return Feature{static_cast<std::uint32_t>(left) & static_cast<std::uint32_t>(right)};
}

namespace detail {

inline constexpr Feature chat_features =
    Feature::FullMarkup | Feature::ThinkingBudget | Feature::ChatPrompt | Feature::Prefill |
    Feature::ReasoningTokens | Feature::AnswerLogprobs | Feature::CallIndex | Feature::ChannelOrder;

struct Implication {
  Feature any_of, implied;
};
inline constexpr Implication implications[] = {{Feature::SeveralEos, Feature::Eos},
                                               {Feature::ZeroBudget, Feature::MaxTokens},
                                               {Feature::RulesPerRow, Feature::Batch},
                                               {Feature::InvalidUtf8, Feature::Utf8},
                                               {chat_features, Feature::Markup}};

}  // namespace detail

/// `All` but these, and but those that need them: ~Batch has no RulesPerRow either.
constexpr Feature operator~(Feature features) {
  for (const detail::Implication rule : detail::implications) {
    if ((features & rule.implied) != Feature::None) features = features | rule.any_of;
  }
  return Feature{~static_cast<std::uint32_t>(features)} & Feature::All;
}

// clang-format off
TOKENSTOP_DETAIL_ENUM(Inclusion,
  Withheld,
  Kept,
  PerScript  ///< the loop obeys the script's `include_eos` or `include_stop`
)

/// Which stop wins, of those that one token completes.
TOKENSTOP_DETAIL_ENUM(TieBreak,
  FirstEnd,  ///< and of those that end together, the longest
  FirstStart,
  ListOrder,
  FirstEndThenListOrder  ///< as in vLLM
)

/// Where a stop string cuts the text.
TOKENSTOP_DETAIL_ENUM(Cut,
  AtByte,
  WholeTokens  ///< a token that has part of the stop is withheld whole, or kept whole
)

TOKENSTOP_DETAIL_ENUM(Holdback,
  Exact,  ///< each step streams all that can no longer be part of a stop
  Safe   ///< the loop may hold more, as long as it all arrives
)

/// Which tokens, and logprobs, a loop lists beside its text.
TOKENSTOP_DETAIL_ENUM(TokenList,
  Trimmed,     ///< those whose text is kept
  AllButEos,   ///< a stop cuts only the text; EOS goes as `Profile::eos` says
  AllSampled  ///< a stop or EOS cuts only the text
)

/// What a loop does with the blanks at either end of a part.
TOKENSTOP_DETAIL_ENUM(Blanks,
  LineBreaksDropped,  ///< after a marker, as Stream does
  Kept,
  Trimmed  ///< it may drop any of them
)
// clang-format on

/// How large scenarios are. A profile bounds these, and a report says which were reached.
struct Sizes {
  std::optional<std::size_t> stop_length;    ///< bytes of a string, or tokens of a sequence
  std::optional<std::size_t> stops;          ///< of one kind, in one script
  std::optional<std::size_t> piece_length;   ///< in bytes, EOS aside
  std::optional<std::size_t> tokens;         ///< that a row takes, or that its cap allows
  std::optional<std::size_t> prompt_tokens;  ///< in one script
  std::optional<std::size_t> rows;
  std::optional<std::size_t> step_width;           ///< tokens that one step offers
  std::optional<std::size_t> period;               ///< of a repetition, in tokens
  std::optional<std::size_t> eos_ids;              ///< in one script
  std::optional<std::size_t> id;                   ///< the largest
  std::optional<std::size_t> closing_tokens = {};  ///< that a thinking budget forces
};

struct SizeField {
  std::string_view name;
  std::optional<std::size_t> Sizes::*member;
};

inline constexpr std::array<SizeField, 11> size_fields = {{
    {"stop_length", &Sizes::stop_length},
    {"stops", &Sizes::stops},
    {"piece_length", &Sizes::piece_length},
    {"tokens", &Sizes::tokens},
    {"prompt_tokens", &Sizes::prompt_tokens},
    {"rows", &Sizes::rows},
    {"step_width", &Sizes::step_width},
    {"period", &Sizes::period},
    {"eos_ids", &Sizes::eos_ids},
    {"id", &Sizes::id},
    {"closing_tokens", &Sizes::closing_tokens},
}};

/// The ids that scenarios may use, for an engine with a tokenizer of its own.
struct Vocabulary {
  std::vector<Sample> tokens;
  std::vector<Sample> eos;  ///< every script has all of these as its `eos`
  /// What the model gives past a row's end: a token that your engine accepts, with its real piece.
  /// Else it is the first id past those above that is not the pad.
  std::optional<Sample> poison = {};
  std::vector<Token> hidden = {};  ///< with Feature::HiddenTokens, every script's `hidden`
};

/// What a loop supports, and its choices where more than one is right.
struct Profile {
  Profile(Feature supported) : features(supported) {}

  Feature features;
  Inclusion eos = Inclusion::Withheld;
  Inclusion stop = Inclusion::Withheld;
  TieBreak tie_break = TieBreak::FirstEnd;
  Holdback holdback = Holdback::Exact;
  TokenList tokens = TokenList::Trimmed;
  Layout layout = Layout::Padded;
  std::optional<Token> pad;        ///< a frozen row's input; else its first EOS id, else 0
  bool runs_rows_together = true;  ///< false: rows may wait, so calls and inputs are not judged
  bool masks_early_eos = false;    ///< true: scripts have no EOS within `min_tokens`
  bool raw_bytes = false;
  std::optional<Vocabulary> vocabulary;  ///< else ids and pieces are made up
  Cut cut = Cut::AtByte;
  /// Scenarios grow to each size that is set, and never pass it. The others are large, unless there
  /// is a vocabulary, which means a real engine and so small ones.
  Sizes max_sizes;
  std::vector<Fault> waived;  ///< rules that the loop breaks by design
  /// For Feature::Markup. The default is Qwen 3's.
  PlainMarkup markup = {
      "answer",
      {{"answer", Channel::Answer, {{"<think>", "thinking", true}, {"<tool_call>", "call"}}},
       {"thinking", Channel::Reasoning, {{"</think>", "answer"}, {"<tool_call>", "call"}}},
       {"call", Channel::ToolCall, {{"</tool_call>", "answer"}}}}};
  Blanks blanks = Blanks::LineBreaksDropped;
  bool swallows_stray_markers = false;  ///< true: it may drop a marker where that does not count
  bool markers_are_tokens = false;      ///< true: no marker is split, or joined to other text

  bool supports(Feature wanted) const { return (features & wanted) == wanted; }
};

}  // namespace tokenstop::testing
