#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "bug.hpp"

namespace loops {

inline const Profile turn_profile = [] {
  Profile profile(Feature::Eos | Feature::MaxTokens | Feature::Utf8 | Feature::HiddenTokens |
                  Feature::ThinkingBudget | Feature::ChatPrompt | Feature::Prefill |
                  Feature::ReasoningTokens | Feature::AnswerLogprobs | Feature::CallIndex |
                  Feature::ChannelOrder);
  profile.blanks = Blanks::Kept;
  profile.markers_are_tokens = true;
  return profile;
}();

/// Where a row of Qwen 3's is, for an engine to which each marker is one token.
struct Turn {
  /// Returns whether the piece is a marker here.
  bool take_marker(const std::string& piece) {
    const Channel before = channel;
    if (piece == "<think>" && channel == Channel::Answer && is_blank) channel = Channel::Reasoning;
    if (piece == "<tool_call>") channel = Channel::ToolCall;
    if (piece == (before == Channel::ToolCall ? "</tool_call>" : "</think>"))
      channel = Channel::Answer;
    if (channel != before) *this = {channel};
    return channel != before;
  }

  void take_text(const std::string& piece) {
    is_blank = is_blank && piece.find_first_not_of(" \t\r\n") == std::string::npos;
    is_empty = false;
  }

  Channel channel = Channel::Answer;
  bool is_blank = true;
  bool is_empty = true;
};

inline Turn read_prompt(const Script& script, Bug bug) {
  const std::size_t size = testing::detail::text_of(script.prompt).size();
  const std::size_t prefill = size - script.markup->prefill.size();
  const std::size_t first =
      prefill - (bug == Bug::OpenedThinkingMissed ? 0 : script.generation_prompt.size());
  Turn turn;
  std::size_t at = 0;
  for (const Sample& token : script.prompt) {
    const bool is_read = at >= first && (at < prefill || bug != Bug::PrefillIgnored);
    if (is_read && !turn.take_marker(token.piece)) turn.take_text(token.piece);
    if (at < first && bug == Bug::EarlierTurnRead && token.piece == "<think>")
      turn = {Channel::Reasoning};
    at += token.piece.size();
  }
  return turn;
}

/// A chat engine's loop, which streams each token as it comes.
class TurnLoop {
 public:
  TurnLoop(Trial& trial, Bug bug)
      : trial_(trial), bug_(bug), turn_(read_prompt(trial.script(), bug)) {}

  void run() {
    const Script& rules = trial_.script();
    std::size_t& thought = trial_.returned().reasoning_tokens.emplace();
    trial_.returned().answer_logprobs.emplace();
    std::size_t forced = 0;
    for (std::size_t count = 0; rules.max_tokens != count; ++count) {
      Sample token = trial_.model().next();
      const bool thinks = turn_.channel == Channel::Reasoning;
      const bool waits = !unfinished_.empty() && bug_ != Bug::BudgetSplitsCharacter;
      if (thinks && !waits && is_spent(bug_ == Bug::BudgetCountsAll ? count : thought)) {
        token.id = rules.closing_tokens[forced++ % rules.closing_tokens.size()];
        token.piece = trial_.model().piece(token.id);
      }
      if (thinks) ++thought;
      if (contains(rules.eos, token.id)) break;
      take(token);
    }
    if (bug_ == Bug::ReasoningCountShort && thought != 0) --thought;
  }

 private:
  bool is_spent(std::size_t tokens) const {
    const auto& budget = trial_.script().max_reasoning_tokens;
    return budget && tokens >= *budget + (bug_ == Bug::BudgetOneLate ? 1 : 0);
  }

  void take(const Sample& token) {
    const Channel before = turn_.channel;
    if (turn_.take_marker(token.piece)) {
      if (bug_ == Bug::CloserSent && before == Channel::Reasoning) reasoning_(token.piece);
      return;
    }
    const bool is_hidden = contains(trial_.script().hidden, token.id) && bug_ != Bug::HiddenSent;
    if (is_hidden && before != Channel::ToolCall) return;
    if (before == Channel::Answer || bug_ == Bug::ThoughtsLogprobs)
      trial_.returned().answer_logprobs->push_back(token.logprob);
    if (before == Channel::ToolCall && turn_.is_empty) ++calls_;
    turn_.take_text(token.piece);
    const std::string text = testing::detail::decode(unfinished_ += token.piece).text;
    unfinished_.erase(0, text.size());
    if (before == Channel::Answer) answer_(text);
    if (before == Channel::Reasoning) reasoning_(text);
    if (before == Channel::ToolCall) call_(bug_ == Bug::IndexAlwaysZero ? 0 : calls_ - 1, text);
  }

  Trial& trial_;
  Bug bug_;
  Turn turn_;
  std::string unfinished_;  // the start of a character
  std::size_t calls_ = 0;
  std::function<bool(std::string_view)> answer_ = trial_.channel_callback(Channel::Answer);
  std::function<bool(std::string_view)> reasoning_ = trial_.channel_callback(Channel::Reasoning);
  std::function<bool(std::size_t, std::string_view)> call_ = trial_.tool_call_callback();
};

inline void turn_loop(Trial& trial, Bug bug) { TurnLoop(trial, bug).run(); }

}  // namespace loops
