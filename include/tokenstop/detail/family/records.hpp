#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "../../channel.hpp"
#include "record.hpp"

namespace tokenstop::detail {

/// The built-in families. Where the signs of several are there, the later one is taken.
template <class Section>
class FamilyTable {
 public:
  using Record = FamilyRecord<Section>;

  static std::vector<Record> all() {
    return {qwen3(),    deepseek(), kimi(),    seed_oss(), mistral(), gemma4(), granite(), cohere(),
            llama3(),   harmony(),  minimax(), kimi_k3(),  apertus(), lfm2(),   llama4(),  muse(),
            minicpm5(), olmo3(),    phi4(),    nemotron(), hunyuan(), ernie(),  glm4v()};
  }

 private:
  using Markers = typename Record::Markers;
  using Quotes = decltype(Section::quotes);

  struct Pair {
    std::string open;
    std::string close;  // empty if the next opener or the row's end closes it
  };
  using Pairs = std::vector<Pair>;

  static constexpr bool leading = true;
  static constexpr bool is_string = true;
  static constexpr Channel answer = Channel::Answer;
  static constexpr Channel reasoning = Channel::Reasoning;
  static constexpr Channel tool_call = Channel::ToolCall;
  static constexpr Channel hidden = Channel::Hidden;

  // What many families share.

  static Pairs think() { return {{"<think>", "</think>"}}; }
  static Quotes json_strings() { return {{"\"", "\"", true}}; }
  static Quotes python_strings() { return {{"\"", "\"", true}, {"'", "'", true}}; }
  static Texts json_starts() { return {"{\"", "[{\""}; }

  /// Thinking opens only at the start of the answer, and a call there or in the thinking.
  static std::vector<Section> usual(const Pairs& thoughts, const Pairs& calls, Quotes quotes) {
    Markers in_answer;
    Markers in_thinking;
    Markers in_call;
    for (const auto& [open, close] : thoughts) {
      in_answer.push_back({open, "thinking", leading});
      in_thinking.push_back({close, "answer"});
    }
    for (const auto& [open, close] : calls) {
      in_answer.push_back({open, "call"});
      in_thinking.push_back({open, "call"});
      in_call.push_back({close.empty() ? open : close, close.empty() ? "call" : "answer"});
    }
    std::vector<Section> sections = {{"answer", answer, in_answer}};
    if (!thoughts.empty()) sections.push_back({"thinking", reasoning, in_thinking});
    sections.push_back({"call", tool_call, in_call, std::move(quotes)});
    return sections;
  }

  /// Drops a wrapper round the answer. Its closer is text unless its opener came first.
  static void wrap_answer(std::vector<Section>& sections, const Pair& wrapper) {
    Markers inside = {{wrapper.close, "answer"}};
    for (const auto& marker : sections.front().markers) {
      if (marker.to == "call") inside.push_back({marker.text, "wrapped_call"});
    }
    Section call = sections.back();
    call.name = "wrapped_call";
    for (auto& marker : call.markers) marker.to = marker.to == "call" ? call.name : "response";
    call.markers.push_back({wrapper.close, "answer"});
    sections.front().markers.push_back({wrapper.open, "response", leading});
    sections.push_back({"response", answer, inside});
    sections.push_back(call);
  }

  /// Calls that are a JSON object with the name and the arguments, or a list of those.
  static Record with_objects(std::string name, std::vector<Texts> signs, const Pairs& thoughts,
                             const Pair& call) {
    Record family{std::move(name), std::move(signs)};
    family.sections = usual(thoughts, {call}, json_strings());
    family.forms = {{Syntax::Object}};
    family.call_starts = json_starts();
    return family;
  }

  static Record with_python(std::string name, std::vector<Texts> signs, const Pairs& thoughts,
                            const Pair& call) {
    Record family{std::move(name), std::move(signs)};
    family.sections = usual(thoughts, {call}, python_strings());
    family.forms = {{Syntax::Python, {"$name"}}};
    family.call_starts = {"[", "$name("};
    return family;
  }

  static CallForm function_tags(bool is_padded) {
    return {Syntax::Tags,
            {"<function=$name>"},
            {"</function>"},
            {{"<parameter=$key>", "</parameter>", false, is_padded}}};
  }

  static CallForm invoke_tags(const std::string& prefix) {
    return {Syntax::Tags,
            {'<' + prefix + "invoke name=\"$name\">"},
            {"</" + prefix + "invoke>"},
            {{'<' + prefix + "parameter name=\"$key\">", "</" + prefix + "parameter>"}}};
  }

  // The families.

  static Record qwen3() {
    Record family{"qwen3", {{"<tool_call>"}}, {{"<think>"}, {"</think>"}}};
    family.sections = usual(
        think(), {{"<tool_call>", "</tool_call>"}},
        {{"\"", "\"", true}, {"<parameter=", "</parameter>"}, {"<arg_value>", "</arg_value>"}});
    family.closing_texts = {"\n</think>"};  // SmolLM3 derails after a bare one
    const CallForm glm = {
        Syntax::Tags, {"$name"}, {}, {{"<arg_key>$key</arg_key>\n<arg_value>", "</arg_value>"}}};
    family.forms = {{Syntax::Object}, function_tags(true), glm};
    family.call_starts = {"{\"", "[{\"", "<function=", "$name"};
    family.unmarked_calls = {{"<function=", "call", false, {"$name><"}}};
    family.special_tokens = {"<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"};
    return family;
  }

  /// The bars are U+FF5C, and the low blocks that stand for spaces U+2581.
  static std::string deepseek_token(const std::string& words) {
    std::string token = "<\xEF\xBD\x9C";
    for (const char byte : words) token += byte == ' ' ? "\xE2\x96\x81" : std::string(1, byte);
    return token + "\xEF\xBD\x9C>";
  }

  /// DSML is the format from V3.2 on. V4.1 has a blank after its token, and where that token is
  /// hidden the tags are plain, so an opener needs an `invoke` after it.
  static Record deepseek() {
    const std::string dsml =
        "\xEF\xBD\x9C"
        "DSML\xEF\xBD\x9C";
    const Pair calls = {deepseek_token("tool calls begin"), deepseek_token("tool calls end")};
    const Pair call = {deepseek_token("tool call begin"), deepseek_token("tool call end")};
    const std::string separator = deepseek_token("tool sep");
    Record family{"deepseek", {{calls.open}, {dsml}}};
    family.sections = usual(think(), {calls}, json_strings());
    const Texts v3 = {call.open + "function" + separator + "$name```json",
                      call.open + "$name" + separator};
    family.forms = {{Syntax::Json, v3, {call.close, "```"}}, {Syntax::Tags, {}}};
    family.call_starts = {call.open, '<' + dsml, "<invoke"};
    family.special_tokens = {call.open, call.close, separator, dsml};
    for (const std::string& token : {dsml, std::string()}) {
      add_dsml(family, token, {"function_calls>", "tool_calls>"});
      add_dsml(family, token + ' ', {"calls>"});
    }
    return family;
  }

  static void add_dsml(Record& family, const std::string& prefix, const Texts& blocks) {
    const bool is_plain = prefix.size() <= 1;
    for (const std::string& block : blocks) {
      const typename Markers::value_type opener = {'<' + prefix + block, "call", false,
                                                   is_plain ? family.call_starts : Texts()};
      family.sections[0].markers.push_back(opener);
      family.sections[1].markers.push_back(opener);
      family.sections[2].markers.push_back({"</" + prefix + block, "answer"});
    }
    const std::string key = '<' + prefix + "parameter name=\"$key\"";
    const std::string close = "</" + prefix + "parameter>";
    family.sections[2].quotes.push_back({'<' + prefix + "parameter ", close});
    family.unmarked_calls.push_back(
        {'<' + prefix + "invoke name=\"", "call", false, {"$name\"><"}});
    CallForm& form = family.forms.back();
    form.begin.push_back(invoke_tags(prefix).begin[0]);
    form.end.push_back(invoke_tags(prefix).end[0]);
    form.values.push_back({key + " string=\"true\">", close, is_string});
    form.values.push_back({key + "$_>", close});
  }

  static Record kimi() {
    const std::string left = "\xE2\x97\x81";  // U+25C1 and U+25B7
    const std::string right = "\xE2\x96\xB7";
    Record family{"kimi",
                  {{"<|tool_calls_section_begin|>"}, {left + "think" + right}, {"<|im_middle|>"}}};
    family.sections =
        usual({think()[0], {left + "think" + right, left + "/think" + right}},
              {{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"}}, json_strings());
    family.forms = {{Syntax::Json,
                     {"<|tool_call_begin|>$id<|tool_call_argument_begin|>"},
                     {"<|tool_call_end|>"}}};
    family.call_starts = {"<|tool_call_begin|>"};
    family.unmarked_calls = {{"<|tool_call_begin|>", "call", false, {"functions.$name", "$name"}}};
    family.special_tokens = {"<|tool_call_begin|>", "<|tool_call_argument_begin|>",
                             "<|tool_call_end|>"};
    return family;
  }

  static Record seed_oss() {
    Record family{"seed-oss", {{"<seed:think>"}, {"<seed:tool_call>"}}};
    family.sections =
        usual({{"<seed:think>", "</seed:think>"}}, {{"<seed:tool_call>", "</seed:tool_call>"}},
              {{"<parameter=", "</parameter>"}});
    family.forms = {function_tags(false)};
    family.call_starts = {"<function="};
    return family;
  }

  static Record mistral() {
    Record family = with_objects("mistral", {{"[TOOL_CALLS]"}, {"[THINK]"}},
                                 {{"[THINK]", "[/THINK]"}}, {"[TOOL_CALLS]", ""});
    family.forms.push_back({Syntax::Json, {"$name[CALL_ID]$id[ARGS]", "$name[ARGS]", "$name"}});
    family.call_starts.emplace_back("$name");
    family.special_tokens = {"[ARGS]", "[CALL_ID]"};
    return family;
  }

  /// `<|channel>` is a special token and `thought` is text, so one marker cannot hold both.
  static Record gemma4() {
    const std::string quote = "<|\"|>";
    Record family{"gemma4", {{"<|channel>"}, {"<|tool_call>"}}};
    family.sections = {
        {"answer",
         answer,
         {{"<|channel>", "channel", false, {}, true},
          {"<|channel>", "channel", leading},
          {"<|tool_call>", "call"}}},
        {"channel",
         hidden,
         {{"thought", "thinking", leading}, {"<channel|>", "answer", leading}},
         {},
         "thinking"},
        {"thinking", reasoning, {{"<channel|>", "answer"}, {"<|tool_call>", "call"}}},
        {"call", tool_call, {{"<tool_call|>", "answer"}}, {{quote, quote}}}};
    family.forms = {{Syntax::Gemma, {"call:$name"}}};
    family.call_starts = {"call:"};
    family.special_tokens = {quote};
    return family;
  }

  /// 3.3 writes tags, and 3.2 phrases.
  static Record granite() {
    Record family = with_objects("granite", {{"<|start_of_role|>", "<|tool_call|>"}},
                                 {think()[0],
                                  {"Here is my thought process:", "Here is my response:"},
                                  {"Here's my thought process:", "Here's my response:"}},
                                 {"<|tool_call|>", ""});
    family.sections[1].markers.pop_back();  // its thinking has no calls
    family.sections[0].markers.push_back({"<response>", "response", leading});
    family.sections.insert(
        family.sections.end() - 1,
        {"response", answer, {{"</response>", "answer"}, {"<|tool_call|>", "call"}}});
    family.punctuation = {"</response>"};
    return family;
  }

  static Record cohere() {
    Record family = with_objects(
        "cohere",
        {{"<|START_THINKING|>"}, {"<|START_ACTION|>"}, {"<|START_RESPONSE|>"}, {"<|START_TEXT|>"}},
        {{"<|START_THINKING|>", "<|END_THINKING|>"}}, {"<|START_ACTION|>", "<|END_ACTION|>"});
    family.sections[1].markers.pop_back();  // its thinking has no calls
    for (const char* text :
         {"<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|START_TEXT|>", "<|END_TEXT|>"}) {
      family.sections[0].markers.push_back({text, "answer"});
    }
    return family;
  }

  static Record llama3() {
    Record family = with_objects("llama3", {{"<|start_header_id|>", "\"parameters\""}}, {},
                                 {"<|python_tag|>", ""});
    family.weak_signs = {{"<|python_tag|>"}};  // other models have its vocabulary
    family.unmarked_calls = {{"{",
                              "call",
                              leading,
                              {"\"name\": \"$name\"", "\"type\": \"function\", \"name\": \"$name\"",
                               "\"parameters\":"}}};
    return family;
  }

  /// A message is a header, `<|message|>` and a body. The header says whose the body is: a
  /// recipient's if `to=` is anywhere in it, else the thinking on `analysis`, else the answer.
  static Record harmony() {
    const auto header = [](const std::string& self, const char* body, Markers own, bool leads) {
      own.push_back({"to=", self, leads, {"assistant"}});
      own.push_back({"to=", "recipient", leads});
      own.push_back({"<|message|>", body, leads});
      own.push_back({"<|constrain|>", self, leads});
      own.push_back({"<|end|>", "header", leads});
      return own;
    };
    const Markers ends = {{"<|end|>", "header"}, {"<|call|>", "header"}, {"<|return|>", "header"}};
    const auto and_ends = [&](Markers own) {
      own.insert(own.end(), ends.begin(), ends.end());
      return own;
    };
    Record family{"harmony", {{"<|channel|>", "<|message|>"}}};
    family.sections = {
        {"header",
         hidden,
         header("role", "answer",
                {{"<|start|>", "role", leading},
                 {"assistant", "header", leading, {"<|", "to="}},
                 {"<|channel|>", "channel", leading}},
                leading),
         {},
         "text"},
        {"role",
         hidden,
         header("role", "answer", {{"assistant", "header", leading}, {"<|channel|>", "channel"}},
                false),
         {},
         "text"},
        {"channel",
         hidden,
         header("other_channel", "answer",
                {{"analysis", "analysis", leading},
                 {"final", "other_channel", leading},
                 {"commentary", "other_channel", leading}},
                false),
         {},
         "text"},
        {"other_channel",
         hidden,
         header("other_channel", "answer", {{"<|channel|>", "channel"}}, false),
         {},
         "text"},
        {"analysis",
         hidden,
         header("analysis", "thinking", {{"<|channel|>", "channel"}}, false),
         {},
         "thinking"},
        {"recipient", tool_call,
         and_ends({{"<|channel|>", "call_header"},
                   {"<|constrain|>", "call_header"},
                   {"<|message|>", "arguments"},
                   {"<|start|>", "role"}})},
        {"call_header", hidden, and_ends({{"<|message|>", "arguments"}})},
        {"thinking", reasoning, ends},
        {"answer", answer, ends},
        {"text", answer, and_ends({{"<|start|>", "role"}, {"<|channel|>", "channel"}})},
        {"arguments", tool_call, ends, json_strings()}};
    family.closing_texts = {"<|end|>"};
    family.forms = {{Syntax::Json, {"$name$_<|message|>"}}};
    return family;
  }

  /// M3 has its own thinking tags, and nested calls that are not read.
  static Record minimax() {
    Record family{"minimax", {{"<minimax:tool_call>"}, {"<mm:think>"}}};
    family.sections =
        usual({think()[0], {"<mm:think>", "</mm:think>"}},
              {{"<minimax:tool_call>", "</minimax:tool_call>"}}, {{"<parameter ", "</parameter>"}});
    family.forms = {invoke_tags("")};
    family.call_starts = {"<invoke"};
    return family;
  }

  /// Each tag is two special tokens round a plain word.
  static Record kimi_k3() {
    const auto closer = [](const std::string& word) { return "<|close|>" + word + "<|sep|>"; };
    const std::string call = "<|open|>call tool=\"$name\"$_<|sep|>";
    const std::string key = "<|open|>argument key=\"$key\"";
    Record family{"kimi-k3", {{"<|open|>", "<|close|>", "<|sep|>"}}};
    family.sections = {
        {"answer",
         answer,
         {{"<|open|>", "think_tag", false, {"think<|sep|>"}},
          {"<|open|>", "tag", false, {"response<|sep|>"}},
          {"<|open|>", "call", false, {"tools<|sep|>"}},
          {"<|close|>", "tag", false, {"response<|sep|>", "message<|sep|>"}}}},
        {"tag", hidden, {{"<|sep|>", "answer"}}, {}, "answer"},
        {"think_tag", hidden, {{"<|sep|>", "thinking"}}, {}, "thinking"},
        {"thinking", reasoning, {{"<|close|>", "tag", false, {"think<|sep|>"}}}},
        {"call",
         tool_call,
         {{closer("tools"), "answer"}},
         {{"<|open|>argument", closer("argument")}, {"<|open|>json", closer("json")}}}};
    family.closing_texts = {closer("think")};
    family.forms = {{Syntax::Json, {call + "\n<|open|>json$_<|sep|>"}, {closer("json")}},
                    {Syntax::Tags,
                     {call},
                     {closer("call")},
                     {{key + " type=\"string\"<|sep|>", closer("argument"), is_string},
                      {key + "$_<|sep|>", closer("argument")}}}};
    family.punctuation = {"tools<|sep|>"};
    family.special_tokens = {"<|open|>", "<|close|>", "<|sep|>"};
    return family;
  }

  static Record apertus() {
    Record family = with_objects("apertus", {{"<|inner_prefix|>"}, {"<|tools_prefix|>"}},
                                 {{"<|inner_prefix|>", "<|inner_suffix|>"}},
                                 {"<|tools_prefix|>", "<|tools_suffix|>"});
    family.forms = {{Syntax::Json, {"{\n\"$name\"\n:"}, {"}"}}};
    return family;
  }

  static Record lfm2() {
    return with_python("lfm2", {{"<|tool_call_start|>"}, {"<|tool_list_start|>"}}, think(),
                       {"<|tool_call_start|>", "<|tool_call_end|>"});
  }

  static Record llama4() {
    Record family = with_python("llama4", {{"<|python_start|>"}, {"<|header_start|>"}}, {},
                                {"<|python_start|>", "<|python_end|>"});
    family.forms.insert(family.forms.begin(), llama3().forms.front());
    family.call_starts.emplace_back("{\"");
    family.unmarked_calls = {{"[", "call", leading, {"$name("}}, llama3().unmarked_calls[0]};
    return family;
  }

  /// Messages as in harmony, whose recipient is `self`, `user` or a tool.
  static Record muse() {
    const auto header = [](Markers own, bool leads) {
      own.push_back({"to=", "self", leads, {"self"}});
      own.push_back({"to=", "role", leads, {"user"}});
      own.push_back({"to=", "call", leads});
      own.push_back({"<|message|>", "answer", leads});
      return own;
    };
    const Markers ends = {{"<|eom|>", "header"}, {"<|eot|>", "header"}};
    Record family{"muse", {{"<atem:invoke"}, {"<|message|>", "<|eom|>"}}};
    family.sections = {
        {"header", hidden, header({{"<|start|>", "role", leading}}, leading), {}, "answer"},
        {"role", hidden, header({{"assistant", "header", leading}}, false), {}, "answer"},
        {"self", hidden, {{"<|message|>", "thinking"}}, {}, "thinking"},
        {"thinking", reasoning, ends},
        {"answer", answer, ends},
        {"call", tool_call, ends, {{"<atem:parameter ", "</atem:parameter>"}}}};
    family.forms = {invoke_tags("atem:")};
    family.punctuation = {"$name<|message|>", "<atem:function_calls>", "</atem:function_calls>"};
    family.special_tokens = {"<|message|>"};
    return family;
  }

  static Record minicpm5() {
    Record family{"minicpm5", {{"<function name=", "<param name="}}};
    family.sections =
        usual(think(), {{"<function name=\"", "</function>"}}, {{"<![CDATA[", "]]></param>"}});
    family.forms = {{Syntax::Tags,
                     {"$name\">"},
                     {"</function>"},
                     {{"<param name=\"$key\"><![CDATA[", "]]></param>", is_string},
                      {"<param name=\"$key\">", "</param>"}}}};
    return family;
  }

  static Record olmo3() {
    return with_python("olmo3", {{"<function_calls>", "<functions>"}}, think(),
                       {"<function_calls>", "</function_calls>"});
  }

  static Record phi4() {
    return with_objects("phi4", {{"<|/tool_call|>"}, {"<|/tool|>"}}, think(),
                        {"<|tool_call|>", "<|/tool_call|>"});
  }

  static Record nemotron() {
    return with_objects("nemotron", {{"<TOOLCALL>"}}, think(), {"<TOOLCALL>", "</TOOLCALL>"});
  }

  static Record hunyuan() {
    Record family =
        with_objects("hunyuan", {{"<tool_calls>", "<|extra_0|>"}, {"<tool_calls>", "<answer>"}},
                     think(), {"<tool_calls>", "</tool_calls>"});
    wrap_answer(family.sections, {"<answer>", "</answer>"});
    return family;
  }

  static Record ernie() {
    Record family = with_objects("ernie", {{"<response>", "<tool_call>", "<think>"}}, think(),
                                 {"<tool_call>", "</tool_call>"});
    wrap_answer(family.sections, {"<response>", "</response>"});
    return family;
  }

  /// GLM-4.1V. Later ones write no wrapper, and are `qwen3`.
  static Record glm4v() {
    Record family = qwen3();
    family.name = "glm4v";
    family.signs = {{"<answer>", "[gMASK]"}};
    family.weak_signs = {};
    family.closing_texts = {};
    wrap_answer(family.sections, {"<answer>", "</answer>"});
    return family;
  }
};

template <class Section>
const std::vector<FamilyRecord<Section>>& family_records() {
  static const auto records = FamilyTable<Section>::all();
  return records;
}

}  // namespace tokenstop::detail
