#pragma once

#include <string_view>
#include <vector>

#include "../../channel.hpp"

namespace tokenstop::detail {

/// A model family's markup. A row starts in the first section. The first marker of a reasoning
/// section is the one that a thinking budget forces.
template <class Section>
struct Preset {
  std::string_view name;
  std::vector<Section> sections;
};

/// `Section` is Markup::Section: {name, channel, {{marker, the section it leads to}, ...}}.
template <class Section>
std::vector<Preset<Section>> presets() {
  constexpr bool leading = true;
  const decltype(Section::markers) end_of_message = {
      {"<|end|>", "header"}, {"<|call|>", "header"}, {"<|return|>", "header"}};
  return {
      {"qwen3",
       {{"answer", Channel::Answer, {{"<think>", "thinking", leading}, {"<tool_call>", "call"}}},
        {"thinking", Channel::Reasoning, {{"</think>", "answer"}, {"<tool_call>", "call"}}},
        {"call", Channel::ToolCall, {{"</tool_call>", "answer"}}}}},

      // The bars are U+FF5C, and the low blocks U+2581. DSML is the format of V3.2 and V4.
      // Where the token of DSML is hidden, its markers read as plain tags.
      {"deepseek",
       {{"answer",
         Channel::Answer,
         {{"<think>", "thinking", leading},
          {"<\357\275\234tool\342\226\201calls\342\226\201begin\357\275\234>", "call"},
          {"<\357\275\234DSML\357\275\234function_calls>", "call"},
          {"<\357\275\234DSML\357\275\234tool_calls>", "call"},
          {"<function_calls>", "call"},
          {"<tool_calls>", "call"}}},
        {"thinking",
         Channel::Reasoning,
         {{"</think>", "answer"},
          {"<\357\275\234tool\342\226\201calls\342\226\201begin\357\275\234>", "call"},
          {"<\357\275\234DSML\357\275\234function_calls>", "call"},
          {"<\357\275\234DSML\357\275\234tool_calls>", "call"},
          {"<function_calls>", "call"},
          {"<tool_calls>", "call"}}},
        {"call",
         Channel::ToolCall,
         {{"<\357\275\234tool\342\226\201calls\342\226\201end\357\275\234>", "answer"},
          {"</\357\275\234DSML\357\275\234function_calls>", "answer"},
          {"</\357\275\234DSML\357\275\234tool_calls>", "answer"}}}}},

      {"kimi",
       {{"answer",
         Channel::Answer,
         {{"<think>", "thinking", leading},
          {"\342\227\201think\342\226\267", "thinking", leading},
          {"<|tool_calls_section_begin|>", "call"}}},
        {"thinking",
         Channel::Reasoning,
         {{"</think>", "answer"},
          {"\342\227\201/think\342\226\267", "answer"},
          {"<|tool_calls_section_begin|>", "call"}}},
        {"call", Channel::ToolCall, {{"<|tool_calls_section_end|>", "answer"}}}}},

      {"seed-oss",
       {{"answer",
         Channel::Answer,
         {{"<seed:think>", "thinking", leading}, {"<seed:tool_call>", "call"}}},
        {"thinking",
         Channel::Reasoning,
         {{"</seed:think>", "answer"}, {"<seed:tool_call>", "call"}}},
        {"call", Channel::ToolCall, {{"</seed:tool_call>", "answer"}}}}},

      {"mistral",
       {{"answer", Channel::Answer, {{"[THINK]", "thinking", leading}, {"[TOOL_CALLS]", "call"}}},
        {"thinking", Channel::Reasoning, {{"[/THINK]", "answer"}, {"[TOOL_CALLS]", "call"}}},
        {"call", Channel::ToolCall, {{"[TOOL_CALLS]", "call"}}}}},

      // `<|channel>` is a special token and `thought` is text, so one marker cannot hold both.
      {"gemma4",
       {{"answer", Channel::Answer, {{"<|channel>", "channel", leading}, {"<|tool_call>", "call"}}},
        {"channel",
         Channel::Hidden,
         {{"thought", "thinking", leading}, {"<channel|>", "answer"}, {"<|tool_call>", "call"}}},
        {"thinking", Channel::Reasoning, {{"<channel|>", "answer"}, {"<|tool_call>", "call"}}},
        {"call", Channel::ToolCall, {{"<tool_call|>", "answer"}}}}},

      // 3.3 writes tags, and 3.2 phrases. `</response>` is text unless `<response>` came first.
      {"granite",
       {{"answer",
         Channel::Answer,
         {{"<think>", "thinking", leading},
          {"Here is my thought process:", "thinking", leading},
          {"Here's my thought process:", "thinking", leading},
          {"<response>", "response", leading},
          {"<|tool_call|>", "call"}}},
        {"thinking",
         Channel::Reasoning,
         {{"</think>", "answer"},
          {"Here is my response:", "answer"},
          {"Here's my response:", "answer"}}},
        {"response", Channel::Answer, {{"</response>", "answer"}, {"<|tool_call|>", "call"}}},
        {"call", Channel::ToolCall, {{"<|tool_call|>", "call"}}}}},

      {"cohere",
       {{"answer",
         Channel::Answer,
         {{"<|START_THINKING|>", "thinking", leading},
          {"<|START_ACTION|>", "call"},
          {"<|START_RESPONSE|>", "answer"},
          {"<|END_RESPONSE|>", "answer"},
          {"<|START_TEXT|>", "answer"},
          {"<|END_TEXT|>", "answer"}}},
        {"thinking", Channel::Reasoning, {{"<|END_THINKING|>", "answer"}}},
        {"call", Channel::ToolCall, {{"<|END_ACTION|>", "answer"}}}}},

      {"llama3",
       {{"answer", Channel::Answer, {{"<|python_tag|>", "call"}}},
        {"call", Channel::ToolCall, {{"<|python_tag|>", "call"}}}}},

      // A message is a header, `<|message|>` and a body. The header says whose the body is: a
      // recipient's if `to=` is anywhere in it, else the thinking on `analysis`, else the answer.
      {"harmony",
       {{"header",
         Channel::Hidden,
         {{"to=", "recipient"}, {"<|channel|>", "channel"}, {"<|message|>", "answer"}}},
        {"channel",
         Channel::Hidden,
         {{"to=", "recipient"}, {"analysis", "analysis", leading}, {"<|message|>", "answer"}}},
        {"analysis", Channel::Hidden, {{"to=", "recipient"}, {"<|message|>", "thinking"}}},
        {"recipient",
         Channel::ToolCall,
         {{"<|channel|>", "call_header"},
          {"<|constrain|>", "call_header"},
          {"<|message|>", "arguments"},
          {"<|start|>", "header"},
          {"<|end|>", "header"},
          {"<|call|>", "header"},
          {"<|return|>", "header"}}},
        {"call_header",
         Channel::Hidden,
         {{"<|message|>", "arguments"}, {"<|end|>", "header"}, {"<|call|>", "header"}}},
        {"thinking", Channel::Reasoning, end_of_message},
        {"answer", Channel::Answer, end_of_message},
        {"arguments", Channel::ToolCall, end_of_message}}},
  };
}

}  // namespace tokenstop::detail
