#pragma once

#include <string_view>
#include <vector>

#include "../../channel.hpp"

namespace tokenstop::detail {

/// A model family's markup. A row starts in the first section.
template <class Section>
struct Preset {
  std::string_view name;
  std::vector<Section> sections;
};

/// `Section` is Markup::Section: {name, channel, {{marker, the section it leads to}, ...}}.
template <class Section>
std::vector<Preset<Section>> presets() {
  constexpr bool leading = true;
  return {
      {"qwen3",
       {{"answer", Channel::Answer, {{"<think>", "thinking", leading}, {"<tool_call>", "call"}}},
        {"thinking", Channel::Reasoning, {{"</think>", "answer"}, {"<tool_call>", "call"}}},
        {"call", Channel::ToolCall, {{"</tool_call>", "answer"}}}}},
  };
}

}  // namespace tokenstop::detail
