#pragma once

#include <string_view>
#include <vector>

#include "value.hpp"

// How each family writes a turn, after its chat templates. The library's readers have their own
// table, and neither may use the other's: a slip in a shared one would be found by no test.
namespace tokenstop::testing::detail::turns {

struct Pair {
  std::string_view open = {};
  std::string_view close = {};
};

/// In `each`, $name, $args, $index (from 0), $count (from 1) and $id are filled in.
struct CallList {
  std::string_view open = {};
  std::string_view each = {};
  std::string_view separator = {};
  std::string_view close = {};
};

/// With no `each`, they are one object. In it, $key, $type, $is_string and the value are filled
/// in: as a $literal, or $raw, which leaves a string bare, or as $cdata, which may wrap it.
struct Arguments {
  std::string_view each = {};
  const Notation* notation = nullptr;  // or JSON, spaced in any way
  std::string_view separator = {};
};

enum Trait : unsigned {
  Opened = 1U,     // a prompt may open the thinking
  Before = 2U,     // text may stand before the calls,
  After = 4U,      // or after them
  Single = 8U,     // a turn has one call at most
  Headed = 16U,    // messages have headers, whose tokens no text may mention
  Inside = 32U,    // calls may stand in the thinking
  Pythonic = 64U,  // some of its templates write True, False and None, outside arrays and objects
  Unmarked = 128U  // no special token opens a call, so only its exact form tells it from text
};

struct Format {
  std::string_view family;
  std::string_view variant;
  std::string_view prompt;
  Pair thinking;
  Pair answer;
  CallList calls;
  Arguments arguments;
  unsigned traits;
  std::vector<std::string_view> tokens;  // the markers that are one token each
  std::string_view end = {};

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

// DeepSeek's full-width bar and low block, as headers are ASCII.
#define TOKENSTOP_BAR "\xEF\xBD\x9C"
#define TOKENSTOP_LOW "\xE2\x96\x81"
#define TOKENSTOP_TOOL(words) "<" TOKENSTOP_BAR "tool" TOKENSTOP_LOW words TOKENSTOP_BAR ">"
#define TOKENSTOP_BEGIN(noun) TOKENSTOP_TOOL(noun TOKENSTOP_LOW "begin")
#define TOKENSTOP_END(noun) TOKENSTOP_TOOL(noun TOKENSTOP_LOW "end")
#define TOKENSTOP_DSML TOKENSTOP_BAR "DSML" TOKENSTOP_BAR
#define TOKENSTOP_GCML TOKENSTOP_BAR "GCML" TOKENSTOP_BAR
#define TOKENSTOP_STEP(words) "<" TOKENSTOP_BAR "tool_" words TOKENSTOP_BAR ">"
#define TOKENSTOP_DSML_CALLS(tag, dsml)                                                     \
  {"\n\n<" dsml tag ">\n", "<" dsml "invoke name=\"$name\">\n$args</" dsml "invoke>\n", "", \
   "</" dsml tag ">"},                                                                      \
  {                                                                                         \
    "<" dsml "parameter name=\"$key\" string=\"$is_string\">$raw</" dsml "parameter>\n"     \
  }

// clang-format off
inline const std::vector<Format>& formats() {
  using Tokens = std::vector<std::string_view>;
  constexpr std::string_view chatml = "<|im_start|>assistant\n";
  constexpr std::string_view deepseek = "<" TOKENSTOP_BAR "Assistant" TOKENSTOP_BAR ">";
  constexpr std::string_view llama3 = "<|start_header_id|>assistant<|end_header_id|>\n\n";
  constexpr std::string_view llama4 = "<|header_start|>assistant<|header_end|>\n\n";
  constexpr std::string_view granite = "<|start_of_role|>assistant<|end_of_role|>";
  constexpr std::string_view kimi = "<|im_assistant|>assistant<|im_middle|>";
  constexpr Pair think = {"<think>", "</think>"};
  constexpr Pair think_lines = {"<think>\n", "\n</think>\n\n"};
  constexpr Pair mistral_think = {"[THINK]", "[/THINK]"};
  constexpr Pair analysis = {"<|channel|>analysis<|message|>", "<|end|><|start|>assistant"};
  constexpr Pair harmony_final = {"<|channel|>final<|message|>"};
  constexpr std::string_view object = R"({"name": "$name", "arguments": $args})";
  constexpr std::string_view llama_object = R"({"name": "$name", "parameters": $args})";
  constexpr CallList hermes = {
      "\n", "<tool_call>\n{\"name\": \"$name\", \"arguments\": $args}\n</tool_call>", "\n"};
  constexpr CallList glm = {"\n", "<tool_call>$name\n$args</tool_call>", "\n"};
  constexpr CallList kimi_calls = {"<|tool_calls_section_begin|>",
      "<|tool_call_begin|>functions.$name:$index<|tool_call_argument_begin|>$args<|tool_call_end|>",
      "", "<|tool_calls_section_end|>"};
  constexpr Arguments glm_tags = {"<arg_key>$key</arg_key>\n<arg_value>$raw</arg_value>\n"};
  constexpr Arguments keywords = {"$key=$literal", &double_quoted_python, ", "};
  constexpr unsigned around = Before | After;
  constexpr unsigned anywhere = Opened | Inside | around;

  static const Tokens qwen_tokens = {"<think>", "</think>", "<tool_call>", "</tool_call>"};
  static const Tokens glm_tokens = {"<think>", "</think>", "<tool_call>", "</tool_call>",
      "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"};
  static const Tokens deepseek_tokens = {"<think>", "</think>", TOKENSTOP_BEGIN("calls"),
      TOKENSTOP_END("calls"), TOKENSTOP_BEGIN("call"), TOKENSTOP_END("call"), TOKENSTOP_TOOL("sep")};
  static const Tokens dsml_tokens = {"<think>", "</think>", TOKENSTOP_DSML};
  static const Tokens kimi_tokens = {"<think>", "</think>", "<|tool_calls_section_begin|>",
      "<|tool_calls_section_end|>", "<|tool_call_begin|>", "<|tool_call_argument_begin|>",
      "<|tool_call_end|>"};
  static const Tokens mistral_tokens = {"[THINK]", "[/THINK]", "[TOOL_CALLS]", "[CALL_ID]", "[ARGS]"};
  static const Tokens longcat_tokens = {"<think>", "</think>", "<longcat_tool_call>",
      "</longcat_tool_call>"};
  static const Tokens harmony_tokens = {"<|start|>", "<|channel|>", "<|constrain|>", "<|message|>",
      "<|end|>"};

  static const std::vector<Format> all = {
    {"qwen3", "json", chatml, think_lines, {}, hermes, {}, anywhere, qwen_tokens},
    {"qwen3", "function", chatml, think_lines, {},
     {"\n\n", "<tool_call>\n<function=$name>\n$args</function>\n</tool_call>", "\n"},
     {"<parameter=$key>\n$raw\n</parameter>\n"}, anywhere | Pythonic, qwen_tokens},
    {"qwen3", "glm", "<|assistant|>", {"\n<think>", "</think>\n"}, {}, glm, glm_tags,
     anywhere, glm_tokens},
    {"qwen3", "glm-4.7", "<|assistant|>", think, {}, {"", "<tool_call>$name$args</tool_call>"},
     {"<arg_key>$key</arg_key><arg_value>$raw</arg_value>"}, anywhere, glm_tokens},

    {"deepseek", "v3", deepseek, think_lines, {},
     {TOKENSTOP_BEGIN("calls"), TOKENSTOP_BEGIN("call") "function" TOKENSTOP_TOOL("sep")
      "$name\n```json\n$args\n```" TOKENSTOP_END("call"), "\n", TOKENSTOP_END("calls")},
     {}, Opened | Before, deepseek_tokens},
    {"deepseek", "v3.1", deepseek, think, {},
     {TOKENSTOP_BEGIN("calls"), TOKENSTOP_BEGIN("call") "$name" TOKENSTOP_TOOL("sep") "$args"
      TOKENSTOP_END("call"), "", TOKENSTOP_END("calls")}, {}, Opened | Before, deepseek_tokens},
    {"deepseek", "v3.2", deepseek, think, {}, TOKENSTOP_DSML_CALLS("function_calls", TOKENSTOP_DSML),
     Opened | Inside | Before, dsml_tokens},
    {"deepseek", "v4", deepseek, think, {}, TOKENSTOP_DSML_CALLS("tool_calls", TOKENSTOP_DSML),
     Opened | Inside | Before, dsml_tokens},
    {"deepseek", "v4.1", deepseek, think, {}, TOKENSTOP_DSML_CALLS("calls", TOKENSTOP_DSML " "),
     Opened | Inside | Before, dsml_tokens},

    {"kimi", "k2", kimi, think, {}, kimi_calls, {}, anywhere, kimi_tokens},
    {"kimi", "vl", kimi, {"\xE2\x97\x81think\xE2\x96\xB7", "\xE2\x97\x81/think\xE2\x96\xB7"}, {},
     kimi_calls, {}, around, kimi_tokens},

    {"mistral", "list", "[/INST]", {}, {},
     {"[TOOL_CALLS][", R"({"name": "$name", "arguments": $args, "id": "$id"})", ", ", "]"}, {},
     Before, mistral_tokens},
    {"mistral", "call-id", "[/INST]", mistral_think, {},
     {"", "[TOOL_CALLS]$name[CALL_ID]$id[ARGS]$args"}, {}, Before, mistral_tokens},
    {"mistral", "args", "[/INST]", mistral_think, {}, {"", "[TOOL_CALLS]$name[ARGS]$args"}, {},
     Before, mistral_tokens},

    {"granite", "tags", granite, think, {"<response>", "</response>"},
     {"<|tool_call|>[", R"({"arguments": $args, "name": "$name"})", ", ", "]"}, {}, 0,
     {"<|tool_call|>"}},
    {"granite", "phrases", granite, {"Here is my thought process:\n", "\nHere is my response:\n"},
     {}, {"<|tool_call|>[", object, ", ", "]"}, {}, Before, {"<|tool_call|>"}},

    {"llama3", "bare", llama3, {}, {}, {"", llama_object}, {}, Single | Unmarked, {"<|python_tag|>"}},
    {"llama3", "marked", llama3, {}, {}, {"<|python_tag|>", llama_object}, {}, Single | Before,
     {"<|python_tag|>"}},
    {"llama4", "bare", llama4, {}, {}, {"[", "$name($args)", ", ", "]"}, keywords, Unmarked, {}},
    {"llama4", "marked", llama4, {}, {},
     {"<|python_start|>[", "$name($args)", ", ", "]<|python_end|>"}, keywords, Before,
     {"<|python_start|>", "<|python_end|>"}},

    {"harmony", "channel-first", "<|start|>assistant", analysis, harmony_final,
     {"", "<|channel|>commentary to=functions.$name <|constrain|>json<|message|>$args"}, {},
     Single | Headed, harmony_tokens},
    {"harmony", "recipient-first", "<|start|>assistant", analysis, harmony_final,
     {"", " to=functions.$name<|channel|>commentary json<|message|>$args"}, {}, Single | Headed,
     harmony_tokens},
    {"muse", "", "<|start|>assistant", {" to=self<|message|>", "<|eom|><|start|>assistant"},
     {" to=user<|message|>"},
     {"", " to=$name<|message|><atem:function_calls>\n<atem:invoke name=\"$name\">\n$args"
      "</atem:invoke>\n</atem:function_calls>", "<|eom|><|start|>assistant"},
     {"<atem:parameter name=\"$key\">$raw</atem:parameter>\n"}, Headed,
     {"<|start|>", "<|message|>", "<|eom|>"}},

    {"minimax", "m2", "]~b]ai\n", think_lines, {},
     {"\n<minimax:tool_call>\n", "<invoke name=\"$name\">\n$args</invoke>\n", "",
      "</minimax:tool_call>"}, {"<parameter name=\"$key\">$raw</parameter>\n"}, anywhere,
     {"<think>", "</think>", "<minimax:tool_call>", "</minimax:tool_call>"}},
    {"minimax", "m3", "]~b]ai\n", {"<mm:think>", "</mm:think>"}, {}, {}, {}, Opened,
     {"<mm:think>", "</mm:think>"}},

    {"seed-oss", "", "<seed:bos>assistant\n", {"<seed:think>", "</seed:think>\n"}, {},
     {"\n\n", "<seed:tool_call>\n<function=$name>\n$args</function>\n</seed:tool_call>", "\n"},
     {"<parameter=$key>$raw</parameter>\n", &python}, around,
     {"<seed:think>", "</seed:think>", "<seed:tool_call>", "</seed:tool_call>"}},
    {"gemma4", "", "<|turn>model\n", {"<|channel>thought\n", "\n<channel|>"}, {},
     {"", "<|tool_call>call:$name$args<tool_call|>"}, {"", &gemma}, anywhere,
     {"<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", gemma.quote}},
    {"cohere", "", "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>",
     {"<|START_THINKING|>", "<|END_THINKING|>"}, {"<|START_RESPONSE|>", "<|END_RESPONSE|>"},
     {"<|START_ACTION|>[\n    ",
      R"({"tool_call_id": "$index", "tool_name": "$name", "parameters": $args})", ",\n    ",
      "\n]<|END_ACTION|>"}, {}, Opened,
     {"<|START_THINKING|>", "<|END_THINKING|>", "<|START_RESPONSE|>", "<|END_RESPONSE|>",
      "<|START_ACTION|>", "<|END_ACTION|>"}},
    {"kimi-k3", "", "<|open|>message role=\"assistant\"<|sep|>",
     {"<|open|>think<|sep|>", "<|close|>think<|sep|>"},
     {"<|open|>response<|sep|>", "<|close|>response<|sep|>"},
     {"<|open|>tools<|sep|>",
      R"(<|open|>call tool="$name" index="$count"<|sep|>$args<|close|>call<|sep|>)", "",
      "<|close|>tools<|sep|>"},
     {R"(<|open|>argument key="$key" type="$type"<|sep|>$raw<|close|>argument<|sep|>)"},
     Opened | Before | Headed, {"<|open|>", "<|close|>", "<|sep|>"}, "<|close|>message<|sep|>"},
    {"apertus", "", "<|assistant_start|>", {"<|inner_prefix|>", "<|inner_suffix|>"}, {},
     {"<|tools_prefix|>[", R"({"$name": $args})", ", ", "]<|tools_suffix|>"}, {}, around,
     {"<|inner_prefix|>", "<|inner_suffix|>", "<|tools_prefix|>", "<|tools_suffix|>"}},
    {"lfm2", "", chatml, think, {}, {"<|tool_call_start|>[", "$name($args)", ", ", "]<|tool_call_end|>"},
     {"$key=$literal", &python, ", "}, Opened | around,
     {"<think>", "</think>", "<|tool_call_start|>", "<|tool_call_end|>"}},
    {"minicpm5", "", chatml, think_lines, {}, {"\n", R"(<function name="$name">$args</function>)", "\n"},
     {R"(<param name="$key">$cdata</param>)", &python}, Opened | Unmarked | around,
     {"<think>", "</think>"}},
    {"olmo3", "", chatml, think, {}, {"<function_calls>", "$name($args)", "\n", "</function_calls>"},
     keywords, Opened | around, {"<function_calls>", "</function_calls>"}},
    {"phi4", "", "<|assistant|>", think, {}, {"<|tool_call|>[", object, ", ", "]<|/tool_call|>"}, {},
     around, {"<|tool_call|>", "<|/tool_call|>"}},
    {"nemotron", "", "<SPECIAL_11>Assistant\n", think_lines, {},
     {"<TOOLCALL>[", object, ", ", "]</TOOLCALL>"}, {}, Opened | around, {"<think>", "</think>"}},
    {"hunyuan", "", "<|extra_0|>", {"<think>\n", "\n</think>\n"}, {"<answer>\n", "\n</answer>"},
     {"<answer>\n<tool_calls>[", object, ", ", "]</tool_calls>\n</answer>"}, {}, Opened, {}},
    {"ernie", "", chatml, think_lines, {"<response>\n", "\n</response>\n"}, hermes, {},
     Opened | Before, qwen_tokens},
    {"glm4v", "", "<|assistant|>\n", think, {"<answer>", "</answer>"}, glm, glm_tags, 0,
     {"<think>", "</think>", "<answer>", "</answer>"}},

    {"hy3", "", chatml, think, {},
     {"<tool_calls>\n", "<tool_call>$name<tool_sep>\n$args</tool_call>\n", "", "</tool_calls>"},
     glm_tags, Opened | Before, {"<think>", "</think>", "<tool_calls>", "</tool_calls>", "<tool_sep>"}},
    {"hy4", "", chatml, {"<think:opensource>", "</think:opensource>"}, {},
     {"<tool_calls:opensource>", "<tool_call:opensource>$name$args</tool_call:opensource>", "",
      "</tool_calls:opensource>"},
     {"<arg_key:opensource>$key</arg_key:opensource><arg_value:opensource>$raw</arg_value:opensource>"},
     Opened | Before, {"<think:opensource>", "</think:opensource>", "<tool_calls:opensource>",
                       "</tool_calls:opensource>"}},
    {"k2-horizon", "", chatml, think, {},
     {"<ifm|tool_calls>", "<ifm|tool_call>$name$args</ifm|tool_call>", "", "</ifm|tool_calls>"},
     {"<ifm|arg_key>$key</ifm|arg_key><ifm|arg_value>$raw</ifm|arg_value>"}, Opened | Before,
     {"<think>", "</think>", "<ifm|tool_calls>", "</ifm|tool_calls>"}},
    {"longcat", "tags", chatml, think, {}, {"", "<longcat_tool_call>$name$args</longcat_tool_call>"},
     {"<longcat_arg_key>$key</longcat_arg_key><longcat_arg_value>$raw</longcat_arg_value>"},
     Opened | around, longcat_tokens},
    {"longcat", "json", chatml, think, {},
     {"", R"(<longcat_tool_call>{"name": "$name", "arguments": $args}</longcat_tool_call>)"}, {},
     Opened | around, longcat_tokens},
    {"dots", "", chatml, think, {},
     {"<dots_function_call>", R"(<invoke name="$name">$args</invoke>)", "", "</dots_function_call>"},
     {"<parameter name=\"$key\">\n$raw\n</parameter>"}, Opened | Before,
     {"<think>", "</think>", "<dots_function_call>", "</dots_function_call>"}},
    {"step3", "", chatml, think, {},
     {TOKENSTOP_STEP("calls_begin"), TOKENSTOP_STEP("call_begin")
      R"(<steptml:invoke name="$name">$args</steptml:invoke>)" TOKENSTOP_STEP("call_end"),
      TOKENSTOP_STEP("sep"), TOKENSTOP_STEP("calls_end")},
     {R"(<steptml:parameter name="$key">$raw</steptml:parameter>)"}, Opened | Before,
     {"<think>", "</think>", TOKENSTOP_STEP("calls_begin"), TOKENSTOP_STEP("calls_end")}},
    {"gigachat3", "", "assistant<|role_sep|>\n", {}, {}, {"<|function_call|>", object}, {},
     Single | Before, {"<|function_call|>"}},
    {"gigachat3.5", "", chatml, think, {}, TOKENSTOP_DSML_CALLS("tool_calls", TOKENSTOP_GCML),
     Opened | Before, {"<think>", "</think>", TOKENSTOP_GCML}},
    {"internlm", "", chatml, think, {},
     {"", "<|action_start|><|plugin|>\n{\"name\": \"$name\", \"parameters\": $args}<|action_end|>"}, {},
     Opened | around, {"<think>", "</think>", "<|action_start|>", "<|action_end|>"}},
    {"functools", "", llama3, {}, {}, {"functools[", object, ", ", "]"}, {}, Unmarked | Before, {}},
    {"pythonic", "bare", llama3, {}, {}, {"[", "$name($args)", ", ", "]"},
     {"$key=$literal", &python, ", "}, Unmarked, {}},
    {"functionary", "", llama3, {}, {}, {"", "<function=$name>$args</function>"}, {},
     Unmarked | Before, {}},
    {"functiongemma", "", "<start_of_turn>model\n", {}, {},
     {"", "<start_function_call>call:$name$args<end_function_call>"}, {"", &function_gemma}, around,
     {"<start_function_call>", "<end_function_call>", function_gemma.quote}},
    {"inkling", "", "<|message_model|>", {"<|content_thinking|>", "<|end_message|><|message_model|>"},
     {"<|content_text|>", "<|end_message|>"},
     {"", R"($name<|content_invoke_tool_json|>{"name": "$name", "args": $args}<|end_message|>)",
      "<|message_model|>"}, {}, Headed | Unmarked,
     {"<|content_thinking|>", "<|content_text|>", "<|content_invoke_tool_json|>", "<|end_message|>",
      "<|message_model|>"}},
    {"solar-open", "", "<|begin|>assistant", {"<|think|>", "<|end|><|begin|>assistant"}, {"<|content|>"},
     {"<|tool_calls|>",
      "<|tool_call:begin|>$id<|tool_call:name|>$name<|tool_call:args|>$args<|tool_call:end|>"}, {},
     Headed, {"<|think|>", "<|end|>", "<|begin|>", "<|content|>", "<|tool_calls|>"}},
    // Its calls nest their values in tags, which no row here can spell.
    {"minimax-m3", "", "]~b]ai\n", {"<mm:think>", "</mm:think>"}, {}, {}, {}, Opened,
     {"<mm:think>", "</mm:think>"}},
    {"minimax-m1", "", chatml, think_lines, {}, {"<tool_calls>\n", object, "\n", "\n</tool_calls>"}, {},
     Opened | around, {}},
    {"apriel", "", "<|assistant|>\n", {"Here are my reasoning steps:\n", "\n"},
     {"[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]"},
     {"[BEGIN FINAL RESPONSE]\n<tool_calls>[", object, ", ", "]</tool_calls>\n[END FINAL RESPONSE]"},
     {}, 0, {}},
    {"plain", "", "", {}, {}, {}, {}, 0, {}},
  };
  return all;
}
// clang-format on

#undef TOKENSTOP_BAR
#undef TOKENSTOP_LOW
#undef TOKENSTOP_TOOL
#undef TOKENSTOP_BEGIN
#undef TOKENSTOP_END
#undef TOKENSTOP_DSML
#undef TOKENSTOP_GCML
#undef TOKENSTOP_STEP
#undef TOKENSTOP_DSML_CALLS

}  // namespace tokenstop::testing::detail::turns
