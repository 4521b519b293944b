#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "bug.hpp"

namespace loops {

inline const Profile chat_profile(Feature::Eos | Feature::MaxTokens | Feature::Markup);

/// The first of Qwen 3's markers that may follow `from` on a channel, and where it is.
inline std::pair<std::size_t, std::string> next_marker(const std::string& text, std::size_t from,
                                                       Channel channel, Bug bug) {
  const auto place = [&](const char* marker) {
    return std::pair(text.find(marker, from), std::string(marker));
  };
  if (channel == Channel::ToolCall) return place("</tool_call>");
  if (channel == Channel::Reasoning) return std::min(place("</think>"), place("<tool_call>"));
  const auto think = place("<think>");
  const bool leads = think.first == text.find_first_not_of(" \t\r\n", from);
  return leads || bug == Bug::QuotedThinkOpens ? std::min(think, place("<tool_call>"))
                                               : place("<tool_call>");
}

inline void split(const std::string& text, Returned& returned, Bug bug) {
  returned.answer = returned.reasoning = "";
  returned.tool_calls.emplace();
  Channel channel = Channel::Answer;
  for (std::size_t from = 0;;) {
    const auto [end, marker] = next_marker(text, from, channel, bug);
    const bool is_closed = end != std::string::npos;
    std::string part = text.substr(from, end - from);
    if (from != 0) {
      part.erase(0, part.find_first_not_of(bug == Bug::IndentationDropped ? " \t\r\n" : "\r\n"));
    } else if (end <= 16 && part.find_first_not_of(" \t\r\n") == std::string::npos) {
      part.clear();
    }
    if (channel == Channel::Answer) *returned.answer += part;
    if (channel == Channel::Reasoning) *returned.reasoning += part;
    if (channel == Channel::ToolCall && !part.empty() &&
        (is_closed || bug != Bug::UnclosedCallLost)) {
      returned.tool_calls->push_back(part);
    }
    if (!is_closed) return;
    from = end + marker.size();
    channel = marker == "<tool_call>" ? Channel::ToolCall : Channel::Answer;
    if (marker == "<think>") channel = Channel::Reasoning;
  }
}

/// Gathers the whole text, and then splits it into reasoning, answer and calls.
inline void chat_loop(Trial& trial, Bug bug) {
  const Script& rules = trial.script();
  std::string text;
  for (std::size_t count = 0; rules.max_tokens != count; ++count) {
    const Sample token = trial.model().next();
    if (contains(rules.eos, token.id)) break;
    text += token.piece;
  }
  split(text, trial.returned(), bug);
}

}  // namespace loops
