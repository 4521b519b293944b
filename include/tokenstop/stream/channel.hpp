#pragma once

#include <cstdint>
#include <string_view>

namespace tokenstop {

/// Where a chat server sends a piece of the model's output.
enum class Channel : std::uint8_t {
  Answer,     ///< `content`
  Reasoning,  ///< `reasoning_content`
  ToolCall,   ///< `tool_calls`, once the server has parsed it
  Hidden,     ///< nowhere: markers, control tokens and headers
};

/// "answer", "reasoning", "tool_call" or "hidden".
constexpr std::string_view channel_name(Channel channel) noexcept {
  switch (channel) {
    case Channel::Answer: return "answer";
    case Channel::Reasoning: return "reasoning";
    case Channel::ToolCall: return "tool_call";
    case Channel::Hidden: break;
  }
  return "hidden";
}

}  // namespace tokenstop
