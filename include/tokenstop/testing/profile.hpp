#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "../batch_decode_loop.hpp"
#include "fault.hpp"
#include "scenario.hpp"
#include "sizes.hpp"

namespace tokenstop::testing {

/// What a loop supports. Join them with `|`. Scenarios use nothing else.
enum class Feature : std::uint32_t {
  None = 0,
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
  Reasoning = 1U << 14U,
  Repetition = 1U << 15U,
  All = (1U << 16U) - 1,  ///< these sixteen, whatever a later release adds
  Markup = 1U << 16U,     ///< every script then has `Profile::markup`, or else `reasoning`

  HiddenTokens = 1U << 17U,
  MatchedStop = 1U << 18U,  ///< it returns `stop_string` or `stop_tokens`

  // Each of these implies Markup.
  FullMarkup = 1U << 19U,  ///< with its `followed_by`, `hidden_only`, `quotes` and `otherwise`
  ThinkingBudget = 1U << 20U,
  ChatPrompt = 1U << 21U,  ///< earlier turns, and a generation prompt that may open the thinking
  Prefill = 1U << 22U,
  ReasoningTokens = 1U << 23U,  ///< it returns `reasoning_tokens`
  AnswerLogprobs = 1U << 24U,   ///< it returns `answer_logprobs`
  CallIndex = 1U << 25U,        ///< it streams through `tool_call_callback`
  ChannelOrder = 1U << 26U,     ///< it streams channels in the order of the text
};

constexpr Feature operator|(Feature left, Feature right) {
  return Feature{static_cast<std::uint32_t>(left) | static_cast<std::uint32_t>(right)};
}
constexpr Feature operator&(Feature left, Feature right) {
  return Feature{static_cast<std::uint32_t>(left) & static_cast<std::uint32_t>(right)};
}

namespace detail {

struct Implication {
  Feature given, implied;
};
inline constexpr Implication implications[] = {{Feature::SeveralEos, Feature::Eos},
                                               {Feature::ZeroBudget, Feature::MaxTokens},
                                               {Feature::RulesPerRow, Feature::Batch},
                                               {Feature::InvalidUtf8, Feature::Utf8}};

inline constexpr Feature chat_features =
    Feature::FullMarkup | Feature::ThinkingBudget | Feature::ChatPrompt | Feature::Prefill |
    Feature::ReasoningTokens | Feature::AnswerLogprobs | Feature::CallIndex | Feature::ChannelOrder;

}  // namespace detail

/// `All` but these, and but those that need them: ~Batch has no RulesPerRow either.
constexpr Feature operator~(Feature features) {
  for (const detail::Implication rule : detail::implications) {
    if ((features & rule.implied) != Feature::None) features = features | rule.given;
  }
  return Feature{~static_cast<std::uint32_t>(features)} & Feature::All;
}

enum class Inclusion : std::uint8_t {
  Withheld,
  Kept,
  PerScript,  ///< the loop obeys the script's `include_eos` or `include_stop`
};

/// Which stop wins, of those that one token completes.
enum class TieBreak : std::uint8_t {
  FirstEnd,  ///< and of those that end together, the longest
  FirstStart,
  ListOrder,
  FirstEndThenListOrder,  ///< as in vLLM
};

/// Where a stop string cuts the text.
enum class Cut : std::uint8_t {
  AtByte,
  WholeTokens,  ///< a token that has part of the stop is withheld whole, or kept whole
};

enum class Holdback : std::uint8_t {
  Exact,  ///< each step streams all that can no longer be part of a stop
  Safe,   ///< the loop may hold more, as long as it all arrives
};

/// Which tokens, and logprobs, a loop lists beside its text.
enum class TokenList : std::uint8_t {
  Trimmed,     ///< those whose text is kept
  AllButEos,   ///< a stop cuts only the text; EOS goes as `Profile::eos` says
  AllSampled,  ///< a stop or EOS cuts only the text
};

/// What a loop does with the blanks at either end of a part.
enum class Blanks : std::uint8_t {
  LineBreaksDropped,  ///< after a marker, as Stream does
  Kept,
  Trimmed,  ///< it may drop any of them
};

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
  bool markers_are_tokens = false;      ///< true: the model says each marker as one token

  bool supports(Feature wanted) const { return (features & wanted) == wanted; }
};

}  // namespace tokenstop::testing
