#pragma once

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
  static constexpr bool anywhere = false;
  static constexpr bool hidden_only = true;
  static constexpr bool has_escapes = true;
  static constexpr bool is_string = true;
  static constexpr bool is_padded = true;
  static constexpr Channel answer = Channel::Answer;
  static constexpr Channel reasoning = Channel::Reasoning;
  static constexpr Channel tool_call = Channel::ToolCall;
  static constexpr Channel hidden = Channel::Hidden;

  // What many families share.

  static Pair think() { return {"<think>", "</think>"}; }
  static Quotes json_strings() { return {{"\"", "\"", has_escapes}}; }

  static Markers join(Markers first, const Markers& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  static Section& section(Record& family, const std::string& name) {
    Section* found = family.sections.data();
    while (found->name != name) ++found;
    return *found;
  }

  static void add_markers(Record& family, const std::string& name, const Markers& markers) {
    section(family, name).markers = join(section(family, name).markers, markers);
  }

  /// A hidden section, whose text belongs to `otherwise` if none of its markers ends it.
  static Section header(std::string name, std::string otherwise, Markers markers) {
    return {std::move(name), hidden, std::move(markers), {}, std::move(otherwise)};
  }

  /// Thinking opens only at the start of the answer. A call opens in either, and is a JSON object
  /// with the name and the arguments, or a list of those.
  static Record usual(std::string name, const Pair& call, const Pairs& thoughts = {think()}) {
    Markers opens;
    Markers closes;
    for (const auto& [open, close] : thoughts) {
      opens.push_back({open, "thinking", leading});
      closes.push_back({close, "answer"});
    }
    const Markers calls = {{call.open, "call"}};
    Markers ends = calls;  // as a conditional expression, it crashes clang 14's coverage mapping
    if (!call.close.empty()) ends = {{call.close, "answer"}};

    Record family{std::move(name)};
    family.sections = {{"answer", answer, join(opens, calls)}};
    if (!thoughts.empty()) family.sections.push_back({"thinking", reasoning, join(closes, calls)});
    family.sections.push_back({"call", tool_call, ends, json_strings()});
    family.forms = {{Syntax::Object}};
    family.call_starts = {"{\"", "[{\""};
    return family;
  }

  static void add_python_calls(Record& family) {
    section(family, "call").quotes.push_back({"'", "'", has_escapes});
    family.forms.push_back({Syntax::Python, {"$name"}});
    family.call_starts = {"{\"", "[", "$name("};
  }

  /// Drops a wrapper round the answer. Its closer is text unless its opener came first.
  static void wrap_answer(Record& family, const Pair& wrapper) {
    const Markers ends = {{wrapper.close, "answer"}};
    Markers calls;
    for (const auto& marker : section(family, "answer").markers) {
      if (marker.to == "call") calls.push_back({marker.text, "wrapped_call"});
    }
    Section call = section(family, "call");
    for (auto& marker : call.markers) marker.to = "response";
    add_markers(family, "answer", {{wrapper.open, "response", leading}});
    family.sections.push_back({"response", answer, join(ends, calls)});
    family.sections.push_back({"wrapped_call", tool_call, join(call.markers, ends), call.quotes});
  }

  static CallForm function_tags(bool padded) {
    const ValueTag value = {"<parameter=$key>", "</parameter>", !is_string, padded};
    return {Syntax::Tags, {"<function=$name>"}, {"</function>"}, {value}};
  }

  static CallForm invoke_tags(const std::string& prefix) {
    const std::string open = '<' + prefix;
    const std::string close = "</" + prefix;
    const ValueTag value = {open + "parameter name=\"$key\">", close + "parameter>"};
    return {Syntax::Tags, {open + "invoke name=\"$name\">"}, {close + "invoke>"}, {value}};
  }

  // The families.

  /// Three syntaxes share its markers: Hermes's JSON, Qwen3-Coder's tags and GLM's.
  static Record qwen3() {
    Record family = usual("qwen3", {"<tool_call>", "</tool_call>"});
    family.signs = {{"<tool_call>"}};
    family.weak_signs = {{"<think>"}, {"</think>"}};
    family.closing_texts = {"\n</think>"};  // SmolLM3 derails after a bare one

    const ValueTag glm = {"<arg_key>$key</arg_key>\n<arg_value>", "</arg_value>"};
    section(family, "call").quotes.push_back({"<parameter=", "</parameter>"});
    section(family, "call").quotes.push_back({"<arg_value>", "</arg_value>"});
    family.forms.push_back(function_tags(is_padded));
    family.forms.push_back({Syntax::Tags, {"$name"}, {}, {glm}});
    family.call_starts = {"{\"", "[{\"", "<function=", "$name"};
    family.unmarked_calls = {{"<function=", "call", anywhere, {"$name><"}}};
    return family;
  }

  /// V3 and R1 fence a call's JSON, V3.1 does not, and from V3.2 on it is DSML.
  static Record deepseek() {
    const std::string bar = "\xEF\xBD\x9C";  // U+FF5C
    const std::string gap = "\xE2\x96\x81";  // U+2581
    const auto token = [&](const std::string& word) {
      return '<' + bar + "tool" + gap + word + bar + '>';
    };
    const Pair calls = {token("calls" + gap + "begin"), token("calls" + gap + "end")};
    const Pair call = {token("call" + gap + "begin"), token("call" + gap + "end")};
    const std::string fenced = call.open + "function" + token("sep") + "$name```json";
    const std::string bare = call.open + "$name" + token("sep");
    const std::string dsml = bar + "DSML" + bar;

    Record family = usual("deepseek", calls);
    family.signs = {{calls.open}, {dsml}};
    family.forms = {{Syntax::Json, {fenced, bare}, {call.close, "```"}}, {Syntax::Tags, {}}};
    family.call_starts = {call.open, '<' + dsml, "<invoke"};
    family.special_tokens = {call.open, call.close, token("sep"), dsml};
    add_dsml(family, dsml, {"function_calls>", "tool_calls>"}, {});
    add_dsml(family, dsml + ' ', {"calls>"}, {});  // V4.1
    // Where the token is hidden the tags are plain, so they need an `invoke` after them.
    add_dsml(family, "", {"function_calls>", "tool_calls>"}, family.call_starts);
    add_dsml(family, " ", {"calls>"}, family.call_starts);
    return family;
  }

  static void add_dsml(Record& family, const std::string& prefix, const Texts& blocks,
                       const Texts& followed_by) {
    const std::string open = '<' + prefix;
    const std::string close = "</" + prefix;
    for (const std::string& block : blocks) {
      add_markers(family, "answer", {{open + block, "call", anywhere, followed_by}});
      add_markers(family, "thinking", {{open + block, "call", anywhere, followed_by}});
      add_markers(family, "call", {{close + block, "answer"}});
    }
    section(family, "call").quotes.push_back({open + "parameter ", close + "parameter>"});
    family.unmarked_calls.push_back({open + "invoke name=\"", "call", anywhere, {"$name\"><"}});

    const std::string key = open + "parameter name=\"$key\"";
    CallForm& form = family.forms.back();
    form.begin.push_back(open + "invoke name=\"$name\">");
    form.end.push_back(close + "invoke>");
    form.values.push_back({key + " string=\"true\">", close + "parameter>", is_string});
    form.values.push_back({key + "$_>", close + "parameter>"});
  }

  static Record kimi() {
    const std::string left = "\xE2\x97\x81";   // U+25C1
    const std::string right = "\xE2\x96\xB7";  // U+25B7
    const Pair triangles = {left + "think" + right, left + "/think" + right};
    const Pair calls = {"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"};
    const Pair call = {"<|tool_call_begin|>", "<|tool_call_end|>"};
    const std::string arguments = "<|tool_call_argument_begin|>";

    Record family = usual("kimi", calls, {think(), triangles});
    family.signs = {{calls.open}, {triangles.open}, {"<|im_middle|>"}};
    family.forms = {{Syntax::Json, {call.open + "$id" + arguments}, {call.close}}};
    family.call_starts = {call.open};
    family.unmarked_calls = {{call.open, "call", anywhere, {"functions.$name", "$name"}}};
    family.special_tokens = {call.open, arguments, call.close};
    return family;
  }

  static Record seed_oss() {
    const Pair thought = {"<seed:think>", "</seed:think>"};
    Record family = usual("seed-oss", {"<seed:tool_call>", "</seed:tool_call>"}, {thought});
    family.signs = {{thought.open}, {"<seed:tool_call>"}};
    section(family, "call").quotes = {{"<parameter=", "</parameter>"}};
    family.forms = {function_tags(!is_padded)};
    family.call_starts = {"<function="};
    return family;
  }

  /// Older models write a JSON list, and newer ones a name.
  static Record mistral() {
    Record family = usual("mistral", {"[TOOL_CALLS]", ""}, {{"[THINK]", "[/THINK]"}});
    family.signs = {{"[TOOL_CALLS]"}, {"[THINK]"}};
    family.forms.push_back({Syntax::Json, {"$name[CALL_ID]$id[ARGS]", "$name[ARGS]", "$name"}});
    family.call_starts.emplace_back("$name");
    family.special_tokens = {"[ARGS]", "[CALL_ID]"};
    return family;
  }

  /// `<|channel>` is a special token and `thought` is text, so one marker cannot hold both.
  static Record gemma4() {
    const std::string quote = "<|\"|>";
    const Markers opens = {{"<|channel>", "channel", anywhere, {}, hidden_only},
                           {"<|channel>", "channel", leading}};
    const Markers names = {{"thought", "thinking", leading}, {"<channel|>", "answer", leading}};
    const Markers calls = {{"<|tool_call>", "call"}};

    Record family{"gemma4"};
    family.signs = {{"<|channel>"}, {"<|tool_call>"}};
    family.sections = {{"answer", answer, join(opens, calls)},
                       header("channel", "thinking", names),
                       {"thinking", reasoning, join({{"<channel|>", "answer"}}, calls)},
                       {"call", tool_call, {{"<tool_call|>", "answer"}}, {{quote, quote}}}};
    family.forms = {{Syntax::Gemma, {"call:$name"}}};
    family.call_starts = {"call:"};
    family.special_tokens = {quote};
    return family;
  }

  /// 3.3 writes tags, and 3.2 phrases. Granite 4 is `qwen3`.
  static Record granite() {
    const Pairs thoughts = {think(),
                            {"Here is my thought process:", "Here is my response:"},
                            {"Here's my thought process:", "Here's my response:"}};
    const Markers in_response = {{"</response>", "answer"}, {"<|tool_call|>", "call"}};

    Record family = usual("granite", {"<|tool_call|>", ""}, thoughts);
    family.signs = {{"<|start_of_role|>", "<|tool_call|>"}};
    section(family, "thinking").markers.pop_back();  // it has no calls
    add_markers(family, "answer", {{"<response>", "response", leading}});
    family.sections.insert(family.sections.end() - 1, {"response", answer, in_response});
    family.punctuation = {"</response>"};
    return family;
  }

  static Record cohere() {
    const Pair thought = {"<|START_THINKING|>", "<|END_THINKING|>"};
    const Pair action = {"<|START_ACTION|>", "<|END_ACTION|>"};
    const Pair response = {"<|START_RESPONSE|>", "<|END_RESPONSE|>"};
    const Pair text = {"<|START_TEXT|>", "<|END_TEXT|>"};

    Record family = usual("cohere", action, {thought});
    family.signs = {{thought.open}, {action.open}, {response.open}, {text.open}};
    section(family, "thinking").markers.pop_back();  // it has no calls
    add_markers(family, "answer", {{response.open, "answer"}, {response.close, "answer"}});
    add_markers(family, "answer", {{text.open, "answer"}, {text.close, "answer"}});
    return family;
  }

  static Record llama3() {
    const std::string name = R"("name": "$name")";
    const Texts keys = {name, R"("type": "function", )" + name, R"("parameters":)"};

    Record family = usual("llama3", {"<|python_tag|>", ""}, {});
    family.signs = {{"<|start_header_id|>", "\"parameters\""}};
    family.weak_signs = {{"<|python_tag|>"}};  // other models have its vocabulary,
    family.ruled_out_by = {"<tool_call>"};     // and its headers
    family.unmarked_calls = {{"{", "call", leading, keys}};
    return family;
  }

  /// A message is a header, `<|message|>` and a body. The header says whose the body is: a
  /// recipient's if `to=` is anywhere in it, else the thinking on `analysis`, else the answer.
  static Record harmony() {
    const auto rest = [](const char* self, const char* body, bool where = anywhere) {
      return Markers{{"to=", self, where, {"assistant"}},
                     {"to=", "recipient", where},
                     {"<|message|>", body, where},
                     {"<|constrain|>", self, where}};
    };
    const auto named = [&](const char* self, const char* body) {
      return join({{"assistant", self, leading, {"<|"}}, {"<|channel|>", "channel", leading}},
                  rest(self, body));
    };
    const Markers first = {{"<|start|>", "role", leading},
                           {"assistant", "header", leading, {"<|", "to="}},
                           {"<|channel|>", "channel", leading},
                           {"<|end|>", "header", leading}};
    const Markers role = {{"assistant", "header", leading}, {"<|channel|>", "channel"}};
    const Markers names = {{"analysis", "analysis", leading},
                           {"final", "other_channel", leading},
                           {"commentary", "other_channel", leading}};
    const Markers start = {{"<|start|>", "role"}};
    const Markers channel = {{"<|channel|>", "channel"}};
    const Markers types = {{"<|channel|>", "call_header"}, {"<|constrain|>", "call_header"}};
    const Markers body = {{"<|message|>", "arguments"}};
    const Markers ends = {{"<|end|>", "header"}, {"<|call|>", "header"}, {"<|return|>", "header"}};

    Record family{"harmony"};
    family.signs = {{"<|channel|>", "<|message|>"}};
    family.sections = {header("header", "text", join(first, rest("role", "answer", leading))),
                       header("role", "text", join(role, rest("role", "answer"))),
                       header("channel", "text", join(names, rest("other_channel", "answer"))),
                       header("other_channel", "text", named("other_channel", "answer")),
                       header("analysis", "thinking", named("analysis", "thinking")),
                       {"recipient", tool_call, join(join(types, body), join(start, ends))},
                       {"call_header", hidden, join(body, ends)},
                       {"thinking", reasoning, ends},
                       {"answer", answer, ends},
                       {"text", answer, join(join(start, channel), ends)},
                       {"arguments", tool_call, ends, json_strings()}};
    family.closing_texts = {"<|end|>"};
    family.forms = {{Syntax::Json, {"$name$_<|message|>"}}};
    return family;
  }

  /// M3 has its own thinking tags, and nested calls that are not read.
  static Record minimax() {
    const Pair m3 = {"<mm:think>", "</mm:think>"};
    const Pair calls = {"<minimax:tool_call>", "</minimax:tool_call>"};

    Record family = usual("minimax", calls, {think(), m3});
    family.signs = {{calls.open}, {m3.open}};
    add_markers(family, "answer", {{m3.close, "answer", leading}});  // M3 chose not to think
    section(family, "call").quotes = {{"<parameter ", "</parameter>"}};
    family.forms = {invoke_tags("")};
    family.call_starts = {"<invoke"};
    return family;
  }

  /// Each tag is two special tokens round a plain word.
  static Record kimi_k3() {
    const auto closer = [](const std::string& word) { return "<|close|>" + word + "<|sep|>"; };
    const Markers tags = {{"<|open|>", "think_tag", anywhere, {"think<|sep|>"}},
                          {"<|open|>", "tag", anywhere, {"response<|sep|>"}},
                          {"<|open|>", "call", anywhere, {"tools<|sep|>"}},
                          {"<|close|>", "tag", anywhere, {"response<|sep|>", "message<|sep|>"}},
                          {"<|end_of_msg|>", "answer"}};
    const Pair argument = {"<|open|>argument", closer("argument")};
    const Pair json = {"<|open|>json", closer("json")};
    const Quotes quotes = {{argument.open, argument.close}, {json.open, json.close}};
    const std::string call = "<|open|>call tool=\"$name\"$_<|sep|>";
    const std::string key = argument.open + " key=\"$key\"";
    const ValueTag string = {key + " type=\"string\"<|sep|>", argument.close, is_string};
    const ValueTag other = {key + "$_<|sep|>", argument.close};

    Record family{"kimi-k3"};
    family.signs = {{"<|open|>", "<|close|>", "<|sep|>"}};
    family.sections = {{"answer", answer, tags},
                       header("tag", "answer", {{"<|sep|>", "answer"}}),
                       header("think_tag", "thinking", {{"<|sep|>", "thinking"}}),
                       {"thinking", reasoning, {{"<|close|>", "tag", anywhere, {"think<|sep|>"}}}},
                       {"call", tool_call, {{closer("tools"), "answer"}}, quotes}};
    family.closing_texts = {closer("think")};
    family.forms = {{Syntax::Json, {call + '\n' + json.open + "$_<|sep|>"}, {json.close}},
                    {Syntax::Tags, {call}, {closer("call")}, {string, other}}};
    family.punctuation = {"tools<|sep|>"};
    family.special_tokens = {"<|open|>", "<|close|>", "<|sep|>"};
    return family;
  }

  /// The tool's name is the object's one key.
  static Record apertus() {
    const Pair thought = {"<|inner_prefix|>", "<|inner_suffix|>"};
    Record family = usual("apertus", {"<|tools_prefix|>", "<|tools_suffix|>"}, {thought});
    family.signs = {{thought.open}, {"<|tools_prefix|>"}};
    family.forms = {{Syntax::Json, {"{\n\"$name\"\n:"}, {"}"}}};
    return family;
  }

  /// It writes Python, or JSON if the prompt asks for that.
  static Record lfm2() {
    Record family = usual("lfm2", {"<|tool_call_start|>", "<|tool_call_end|>"});
    family.signs = {{"<|tool_call_start|>"}, {"<|tool_list_start|>"}};
    add_python_calls(family);
    return family;
  }

  /// Its JSON template writes the calls after the pair of markers, which may hold nothing.
  static Record llama4() {
    const Pair call = {"<|python_start|>", "<|python_end|>"};
    const Markers empty_pair = {{call.open, "answer", leading, {call.close}}};

    Record family = usual("llama4", call, {});
    family.signs = {{call.open}, {"<|header_start|>"}};
    family.ruled_out_by = {"<tool_call>"};
    section(family, "answer").markers = join(empty_pair, {{call.open, "call"}});
    add_python_calls(family);
    family.unmarked_calls = {{"[", "call", leading, {"$name("}},
                             {call.close, "call", anywhere, {R"({"name": "$name")"}},
                             llama3().unmarked_calls[0]};
    return family;
  }

  /// Messages as in harmony, whose recipient is `self`, `user` or a tool.
  static Record muse() {
    const auto rest = [](bool where) {
      return Markers{{"to=", "self", where, {"self"}},
                     {"to=", "role", where, {"user"}},
                     {"to=", "call", where},
                     {"<|message|>", "answer", where}};
    };
    const Markers roles = {{"assistant", "header", leading}, {"user", "role", leading}};
    const Markers ends = {{"<|eom|>", "header"}, {"<|eot|>", "header"}};

    Record family{"muse"};
    family.signs = {{"<atem:invoke"}, {"<|message|>", "<|eom|>"}};
    family.sections = {
        header("header", "answer", join({{"<|start|>", "role", leading}}, rest(leading))),
        header("role", "answer", join(roles, rest(anywhere))),
        header("self", "thinking", {{"self", "self", leading}, {"<|message|>", "thinking"}}),
        {"thinking", reasoning, ends},
        {"answer", answer, ends},
        {"call", tool_call, ends, {{"<atem:parameter ", "</atem:parameter>"}}}};
    family.forms = {invoke_tags("atem:")};
    family.punctuation = {"$name<|message|>", "<atem:function_calls>", "</atem:function_calls>"};
    family.special_tokens = {"<|message|>"};
    return family;
  }

  static Record minicpm5() {
    const ValueTag cdata = {"<param name=\"$key\"><![CDATA[", "]]></param>", is_string};
    const ValueTag plain = {"<param name=\"$key\">", "</param>"};

    Record family = usual("minicpm5", {"<function name=\"", "</function>"});
    family.signs = {{"<function name=", "<param name="}};
    // A string that has a tag in it is CDATA, but a list or an object is not.
    section(family, "call").quotes = {
        {"<![CDATA[", cdata.close}, {"\">[", plain.close}, {"\">{", plain.close}};
    family.forms = {{Syntax::Tags, {"$name\">"}, {"</function>"}, {cdata, plain}}};
    family.call_starts = {};
    return family;
  }

  static Record olmo3() {
    Record family = usual("olmo3", {"<function_calls>", "</function_calls>"});
    family.signs = {{"<function_calls>"}};
    family.ruled_out_by = {"invoke name=", "<tool_call>"};  // others put XML in the same tag
    add_python_calls(family);
    return family;
  }

  static Record phi4() {
    Record family = usual("phi4", {"<|tool_call|>", "<|/tool_call|>"});
    family.signs = {{"<|/tool_call|>"}, {"<|/tool|>"}};
    return family;
  }

  /// Nano v2 and Llama-Nemotron. Nemotron 3 is `qwen3`.
  static Record nemotron() {
    Record family = usual("nemotron", {"<TOOLCALL>", "</TOOLCALL>"});
    family.signs = {{"<TOOLCALL>"}};
    return family;
  }

  /// With tools, its template has the model begin an answer with "Assistant:" in Chinese.
  static Record hunyuan() {
    const std::string role = "\xE5\x8A\xA9\xE6\x89\x8B\xEF\xBC\x9A";
    Record family = usual("hunyuan", {"<tool_calls>", "</tool_calls>"});
    family.signs = {{"<tool_calls>", "<|extra_0|>"}, {"<tool_calls>", "<answer>"}};
    wrap_answer(family, {"<answer>", "</answer>"});
    add_markers(family, "answer", {{role, "answer", leading}});
    add_markers(family, "response", {{role, "response", leading}});
    return family;
  }

  /// It reads all that `qwen3` does, since a template of that family may have the wrapper's tag.
  static Record wrapped_qwen3(std::string name, const Pair& wrapper) {
    Record family = qwen3();
    family.name = std::move(name);
    family.weak_signs = {};
    family.closing_texts = {};
    wrap_answer(family, wrapper);
    return family;
  }

  static Record ernie() {
    Record family = wrapped_qwen3("ernie", {"<response>", "</response>"});
    family.signs = {{"<response>", "<tool_call>", "<think>"}};
    return family;
  }

  /// GLM-4.1V. Later ones write no wrapper, and are `qwen3`.
  static Record glm4v() {
    Record family = wrapped_qwen3("glm4v", {"<answer>", "</answer>"});
    family.signs = {{"<answer>", "[gMASK]"}};
    return family;
  }
};

template <class Section>
const std::vector<FamilyRecord<Section>>& family_records() {
  static const auto records = FamilyTable<Section>::all();
  return records;
}

}  // namespace tokenstop::detail
