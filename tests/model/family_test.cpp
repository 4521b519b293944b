// The templates here are written for these tests, with the markers of the real ones.

#include <fmt/format.h>

#include <random>
#include <set>
#include <tokenstop/message_reader.hpp>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"
#include "../support/encodings.hpp"
#include "../support/folder.hpp"

namespace families {
namespace {

using namespace tokenstop;
using nlohmann::json;
using Texts = std::vector<std::string>;

/// A template that writes `thought` and then each call between `open` and `close`.
std::string writing(const std::string& thought, const std::string& open, const std::string& close) {
  return "{% for m in messages %}" + thought + "{{ m.content }}{% for c in m.tool_calls %}" + open +
         "{{ c.function | tojson }}" + close + "{% endfor %}{% endfor %}";
}
std::string between(const std::string& open, const std::string& close) {
  return open + "{{ m.reasoning_content }}" + close;
}
std::string think() { return between("<think>", "</think>"); }

/// The ids of the added tokens are their places in the list.
json config_of(const json& chat_template, const Texts& added = {}) {
  json config = {{"chat_template", chat_template}};
  for (std::size_t id = 0; id < added.size(); ++id)
    config["added_tokens_decoder"][std::to_string(id)]["content"] = added[id];
  return config;
}

Checkpoint<> model_of(const std::string& chat_template, const Texts& added = {}) {
  return Checkpoint<>::from_configs(nullptr, nullptr, config_of(chat_template, added)).value();
}

/// What the warnings are about.
Texts unread(const Checkpoint<>& model) {
  Texts subjects;
  for (const std::string& warning : model.warnings())
    subjects.emplace_back(warning.find("thinking") == std::string::npos ? "calls" : "thinking");
  return subjects;
}

/// The message as `reasoning|answer|calls`, from pieces of `width` bytes. The tool is `ls`.
std::string read(const ModelFamily& family, std::string_view turn, std::size_t width) {
  const auto request =
      ChatRequest<>::try_build({}, family, family.markup() ? Tools{{{"ls"}}} : Tools(), "");
  if (!request) return error_of(request);
  Stream stream(request.value().rules);
  MessageReader reader(request.value());
  for (std::size_t at = 0; at < turn.size(); at += width)
    reader.read(stream.push(1, turn.substr(at, width)));
  reader.read(stream.finish(Reason::Stop));
  const Message& message = reader.message();
  std::string shown =
      fmt::format("{}|{}|", detail::trim(message.reasoning), detail::trim(message.answer));
  for (const ToolCall& call : message.calls)
    shown += call.name + json::parse(call.arguments).dump();
  return shown;
}

void check_reads(const ModelFamily& family, const std::string& turn, const std::string& expected) {
  INFO(turn);
  for (const std::size_t width : {1U, 5U, 1000U}) CHECK(read(family, turn, width) == expected);
}

struct Model {
  std::string family;
  std::string chat_template;
  std::string turn;
  std::string message = R"(Hm.|Ok.|ls{"a":1})";
};

std::vector<Model> models() {
  const std::string object = R"({"name": "ls", "arguments": {"a": 1}})";
  const std::string llama = R"({"name": "ls", "parameters": {"a": 1}})";
  const std::string said = "<think>Hm.</think>Ok.";
  const std::string only_call = R"(||ls{"a":1})";
  const auto usual = [&](const char* family, const std::string& open, const std::string& close,
                         const std::string& call, const std::string& more = "") {
    return Model{family, more + writing(think(), open, close), said + open + call + close};
  };
  const auto with_thought = [](const char* family, const Texts& marks, const std::string& call) {
    return Model{family, writing(between(marks[0], marks[1]), marks[2], marks[3]),
                 marks[0] + "Hm." + marks[1] + "Ok." + marks[2] + call + marks[3]};
  };
  return {
      usual("qwen3", "<tool_call>", "</tool_call>", object),
      usual("qwen3", "<tool_call>\n<function=", "</function></tool_call>",
            "ls>\n<parameter=a>\n1\n</parameter>\n"),
      usual("qwen3", "<tool_call>", "</tool_call>",
            "ls<arg_key>a</arg_key><arg_value>1</arg_value>", "[gMASK]"),
      usual("qwen3", "<tool_call>", "</tool_call>", object, "<|start_of_role|>"),
      usual("qwen3", "<tool_call>", "</tool_call>", object, R"(<|start_header_id|>"parameters":)"),
      usual("qwen3", "<tool_call>", "</tool_call>", object, "<|header_start|>"),
      usual("qwen3", "<tool_call>", "</tool_call>", object, "{# not <TOOLCALL> #}{#}<mm:think>#}"),
      usual("deepseek", "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>",
            "<｜tool▁call▁begin｜>ls<｜tool▁sep｜>{\"a\": 1}<｜tool▁call▁end｜>"),
      {"deepseek",
       "{% set d = '｜DSML｜' %}<functions>" +
           writing(think(), "{{ '<' + d + 'function_calls>' }}", ""),
       said + "<｜DSML｜function_calls><｜DSML｜invoke name=\"ls\"><｜DSML｜parameter name=\"a\" "
              "string=\"false\">1</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>"},
      usual("kimi", "<|tool_calls_section_begin|>", "<|tool_calls_section_end|>",
            "<|tool_call_begin|>functions.ls:0<|tool_call_argument_begin|>{\"a\": 1}"),
      with_thought("seed-oss",
                   {"<seed:think>", "</seed:think>",
                    "<seed:tool_call><function=", "</function></seed:tool_call>"},
                   "ls><parameter=a>1</parameter>"),
      with_thought("mistral", {"[THINK]", "[/THINK]", "[TOOL_CALLS]", ""}, "ls[ARGS]{\"a\": 1}"),
      with_thought("gemma4", {"<|channel>thought\n", "<channel|>", "<|tool_call>", "<tool_call|>"},
                   "call:ls{a:1}"),
      {"granite", "<|start_of_role|> <|tool_call|> <think></think> <response></response>",
       "<think>Hm.</think><response>Ok.</response><|tool_call|>[" + object + "]"},
      with_thought(
          "cohere",
          {"<|START_THINKING|>", "<|END_THINKING|>", "<|START_ACTION|>[", "]<|END_ACTION|>"},
          R"({"tool_call_id": "0", "tool_name": "ls", "parameters": {"a": 1}})"),
      {"llama3", writing("<|start_header_id|>", R"({{ "\"parameters\": " }})", ""), llama,
       only_call},
      with_thought("harmony",
                   {"<|channel|>analysis<|message|>", "<|end|><|channel|>commentary<|message|>",
                    "<|end|><|start|>assistant to=functions.", "<|call|>"},
                   "ls<|channel|>commentary <|constrain|> json<|message|>{\"a\": 1}"),
      usual("minimax", "<minimax:tool_call><invoke name=", "</invoke></minimax:tool_call>",
            R"("ls"><parameter name="a">1</parameter>)", "<response>"),
      with_thought("kimi-k3",
                   {"<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>",
                    "<|close|>response<|sep|><|open|>tools<|sep|>",
                    "<|close|>tools<|sep|><|close|>message<|sep|><|end_of_msg|>"},
                   R"(<|open|>call tool="ls" index="1"<|sep|><|open|>json type="object"<|sep|>)"
                   R"({"a": 1}<|close|>json<|sep|><|close|>call<|sep|>)"),
      with_thought("apertus",
                   {"<|inner_prefix|>", "<|inner_suffix|>", "<|tools_prefix|>", "<|tools_suffix|>"},
                   R"([{"ls": {"a": 1}}])"),
      usual("lfm2", "<|tool_call_start|>", "<|tool_call_end|>", "[ls(a=1)]"),
      usual("lfm2", "<|tool_call_start|>\n", "\n<|tool_call_end|>", object),
      {"llama4", writing("<|header_start|>", "[", "]"), "[ls(a=1)]", only_call},
      {"llama4", writing("<|python_start|><|python_end|>", "", ""),
       "<|python_start|><|python_end|>" + llama + llama, only_call + R"(ls{"a":1})"},
      with_thought("muse",
                   {" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>",
                    "<|eom|><|start|>assistant to=ls<|message|><atem:function_calls><atem:invoke ",
                    "</atem:invoke></atem:function_calls>"},
                   R"(name="ls"><atem:parameter name="a">1</atem:parameter>)"),
      usual("minicpm5", "<function name=\"", "</function>", R"(ls"><param name="a">1</param>)",
            "<param name="),
      usual("olmo3", "<function_calls>", "</function_calls>", "ls(a=1)"),
      usual("phi4", "<|tool_call|>", "<|/tool_call|>", object),
      usual("nemotron", "<TOOLCALL>[", "]</TOOLCALL>", object,
            R"(<|start_header_id|>"parameters")"),
      usual("hunyuan", "<tool_calls>[", "]</tool_calls>", object, "<|extra_0|>"),
      {"hunyuan", "<tool_calls><answer>", "<answer>\n助手：Ok.\n</answer>", "|Ok.|"},
      {"ernie", writing(think() + "<response></response>", "<tool_call>", "</tool_call>"),
       "<think>Hm.</think><response>Ok.</response><tool_call>" + object + "</tool_call>"},
      usual("hy3", "<tool_calls><tool_call>", "</tool_call></tool_calls>",
            "ls<tool_sep><arg_key>a</arg_key><arg_value>1</arg_value>", "<tool_sep><arg_key>"),
      {"hy3",
       writing(between("{{ '<think{}>' }}", ""), "{{ '<tool_call{}>' ~ '<tool_sep{}>' }}", ""),
       "<think:opensource>Hm.</"
       "think:opensource>Ok.<tool_calls:opensource><tool_call:opensource>ls<tool_sep:opensource></"
       "tool_call:opensource>",
       "Hm.|Ok.|ls{}"},
      {"hy4", writing(between("<｜hy_start{}｜>", ""), "{{ '<arg_key{}>' }}", ""),
       "<tool_calls:6124c78e><tool_call:6124c78e>ls</tool_call:6124c78e>", "||ls{}"},
      with_thought("k2-horizon",
                   {"<ifm|think_fast>", "</ifm|think>", "<ifm|tool_calls><ifm|tool_call>",
                    "</ifm|tool_call></ifm|tool_calls>"},
                   "ls<ifm|arg_key>a</ifm|arg_key><ifm|arg_type>integer</"
                   "ifm|arg_type><ifm|arg_value>1</ifm|arg_value>"),
      with_thought(
          "longcat",
          {"<longcat_think>", "</longcat_think>", "<longcat_tool_call>", "</longcat_tool_call>"},
          object),
      usual("dots", "<dots_function_call><invoke name=", "</invoke></dots_function_call>",
            "\"ls\"><parameter name=\"a\">\n1\n</parameter>"),
      usual(
          "step3",
          "<｜tool_calls_begin｜><｜tool_call_begin>｜>function<｜tool_sep｜><steptml:invoke name=",
          "</steptml:invoke><｜tool_call_end｜>",
          R"("ls"><steptml:parameter name="a">1</steptml:parameter>)"),
      {"gigachat3", writing("<|role_sep|>", "<|function_call|>", ""), "<|function_call|>" + object,
       only_call},
      {"gigachat3", writing("<|role_sep|>", "{{ render_function_call(c) }}", ""),
       "<|message_sep|>\n\nfunction call<|role_sep|>\n" + object + "<|message_sep|>\n\n",
       only_call},
      usual("gigachat3.5", "<｜GCML｜tool_calls>", "</｜GCML｜tool_calls>",
            "<｜GCML｜invoke name=\"ls\"><｜GCML｜parameter name=\"a\" "
            "string=\"false\">1</｜GCML｜parameter></｜GCML｜invoke>",
            "<|role_sep|>"),
      usual("internlm", "<|action_start|><|plugin|>", "<|action_end|>", llama),
      {"functools", writing("<|start_header_id|>", "functools[", "]"), "functools[" + object + "]",
       only_call},
      {"pythonic", writing("<|start_header_id|>[func_name1(a=1)]", "", ""), "[ls(a=1)]", only_call},
      {"functionary", writing("<|start_header_id|><|python_tag|>", "<function=", "</function>"),
       R"(<function=ls>{"a": 1}</function>)", only_call},
      with_thought(
          "inkling",
          {"<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>",
           "<|end_message|><|message_model|>ls<|content_invoke_tool_json|>", "<|end_message|>"},
          R"({"name":"ls","args":{"a":1}})"),
      with_thought("solar-open",
                   {"<|think|>", "<|end|><|begin|>assistant<|content|>",
                    "<|end|><|begin|>assistant<|tool_calls|><|tool_call:begin|>x<|tool_call:name|>",
                    "<|tool_call:end|><|calls|>"},
                   R"(ls<|tool_call:args|>{"a": 1})"),
      {"functiongemma", writing("", "<start_function_call>", ""),
       "<start_function_call>call:ls{a:1}<end_function_call>", only_call},
      with_thought(
          "minimax-m3",
          {"<mm:think>", "</mm:think>", "]<]minimax[>[<tool_call>]<]minimax[>[<invoke name=",
           "]<]minimax[>[</invoke>]<]minimax[>[</tool_call>"},
          "\"ls\">]<]minimax[>[<a>1]<]minimax[>[</a>"),
      usual("minimax-m1", "<tool_calls>", "</tool_calls>", object, "<beginning_of_sentence>"),
      {"apriel",
       "<tool_call></tool_call>" +
           writing(between("", "[BEGIN FINAL RESPONSE]"), "<tool_calls>", ""),
       "Here are my reasoning steps:\nHm.[BEGIN FINAL RESPONSE]Ok.<tool_calls>[" + object +
           "]</tool_calls>\n[END FINAL RESPONSE]"},
      {"lfm2", "<|im_start|>List of tools: [{{ tools }}]</think>", "<|tool_call_start|>[ls(a=1)]",
       only_call},
      {"glm4v", "[gMASK]<answer>", "<think>Hm.</think><answer>Ok.</answer>", "Hm.|Ok.|"},
  };
}

TEST_CASE("each family is recognised by its template, with no warning, and reads its turn") {
  std::set<std::string> seen;
  for (const auto& [family, chat_template, turn, message] : models()) {
    INFO(chat_template);
    seen.insert(family);
    // The template outranks a vocabulary that is another family's.
    const Checkpoint model = model_of(chat_template, {"<|tools_prefix|>", "<tool_call>"});
    CHECK(model.family().name() == family);
    CHECK(model.warnings() == Texts{});
    check_reads(model.family(), turn, message);
    CHECK(unread(model_of(chat_template + "<plan:think>").with_family({})).at(0) == "thinking");
  }
  CHECK(seen.size() == Markup::preset_names().size() - 1);  // nothing shows `plain`
}

TEST_CASE("a template that writes what no family reads is refused, unless a family is named") {
  struct Case {
    const char* like;
    std::string chat_template;
    Texts added;
    std::string family;
    Texts unread;
  };
  const Texts both = {"thinking", "calls"};
  const Texts calls = {"calls"};
  const Texts llama = {"<|python_tag|>"};
  const std::string header = "<|start_header_id|>";
  // clang-format off
  const std::vector<Case> cases = {
      {"Command R+", writing("", "Action:", "\"parameters\""), {}, "", calls},
      {"EXAONE Deep", "[|assistant|]<thought>", {}, "", {"thinking"}},
      {"functionary 3.2", writing(header, ">>>", ""), llama, "llama3", calls},
      {"MiroThinker", writing(think() + "<tool_call>", "<use_mcp_tool>", ""), {}, "qwen3", calls},
      {"only a list of tools", "{{ tools }}</think>", {}, "qwen3", calls},
      {"tags built from parts", writing(between("{{ '<think{}>' }}", ""), "{{ '<tool_call{}>' }}", ""), {}, "", both},
      {"a tag in a tag", writing(think(), "<tool_calls><tool_call>", "<arg_key>"), {}, "qwen3", calls},
      {"XML in OLMo's tag", writing("", "<function_calls><invoke name=", ""), {}, "", calls},
      {"thinking alone is known", writing(think(), "<use_tool>", ""), {}, "qwen3", calls},
  };
  // clang-format on
  const std::string turn =
      R"(Hm.[BEGIN FINAL RESPONSE]Ok.<tool_calls>[{"name": "ls"}]</tool_calls>)";
  for (const Case& given : cases) {
    INFO(given.like);
    const Checkpoint model = model_of(given.chat_template, given.added);
    CHECK(model.family().name() == given.family);
    CHECK(unread(model) == given.unread);
    const char* const body = R"({"tools": [{"name": "ls"}]})";
    CHECK_THAT(error_of(read_chat_request(body, model, "")),
               mentions("family") && mentions("with_family"));
    CHECK(static_cast<bool>(read_chat_request("{}", model, "")) == (given.unread == calls));
    CHECK(read_chat_request(body, model.with_family(ModelFamily::preset("plain")), ""));
  }
  check_reads(ModelFamily::preset("plain"), turn, '|' + turn + '|');
  const std::string nested = R"(]<]minimax[>[<tool_call>]<]minimax[>[<invoke name="f">)";
  check_reads(ModelFamily::preset("minimax"), "</mm:think>" + nested, '|' + nested + '|');

  const Checkpoint qwen = model_of(writing("", "<tool_call>", ""));
  CHECK(qwen.with_family(ModelFamily::preset("mistral")).warnings() ==
        Texts{"the chat template writes tool calls in a way that the family mistral does not have, "
              "so they will reach the client as text"});
  CHECK(unread(qwen.with_family(ModelFamily(Markup::preset("qwen3")))) == calls);
}

TEST_CASE("the vocabulary tells what the template does not, and never overrules it") {
  const auto family = [](const std::string& chat_template, const Texts& added) {
    const Checkpoint model = model_of(chat_template, added);
    CHECK(model.warnings() == Texts{});
    return std::string(model.family().name());
  };
  CHECK(family("</think>", {"<|tool_call_start|>"}) == "lfm2");
  CHECK(family("</think>", {"[TOOL_CALLS]"}) == "qwen3");
  CHECK(family("</think>", {"<|python_tag|>"}) == "qwen3");
  CHECK(family("[INST]", {"[TOOL_CALLS]"}) == "mistral");
  CHECK(family("<|im_start|> Think, and give your reasoning.", {"<|message|>", "<|end|>"}).empty());
  CHECK(family("{# tool_calls and <think> are left out #}{#", {}).empty());
}

TEST_CASE("a folder's turn is read by its own family") {
  const auto check = [](const std::string& chat_template, const Texts& added, const char* family,
                        const std::string& turn, const std::string& message) {
    const Folder folder;
    folder.write("tokenizer_config.json", config_of(chat_template, added).dump());
    const Checkpoint model = folder.load().value();
    CHECK(model.family().name() == family);
    CHECK(model.warnings() == Texts{});
    check_reads(model.family(), turn, message);
  };
  const std::string list = R"([{"name": "ls", "arguments": {"dir": "/"}}])";
  const Texts phi = {"<|end|>", "<|tool_call|>", "<|/tool_call|>"};
  check("<|tool|>{{ m.tools }}<|/tool|>", phi, "phi4", "<|tool_call|>" + list + "<|/tool_call|>",
        R"(||ls{"dir":"/"})");
  check("<|end|>", phi, "phi4", "<think>Hm. Here's my response: 5. No.</think>Four.",
        "Hm. Here's my response: 5. No.|Four.|");
  check("<|im_start|>", {"<|tool_call|>"}, "", "Here's my thought process: add.",
        "|Here's my thought process: add.|");
  check(writing("<|extra_0|><think></think>", "<tool_calls>", "</tool_calls>"), {}, "hunyuan",
        "<think>Hm.</think>\n<answer>\n<tool_calls>" + list + "</tool_calls>\n</answer>",
        R"(Hm.||ls{"dir":"/"})");
  check("[gMASK]<sop>", {"[gMASK]", "<think>", "</think>", "<answer>", "<|sep|>"}, "glm4v",
        "<think>Hm.</think><answer>Four.", "Hm.|Four.|");
  check("<tool_call>", {"[gMASK]", "<answer>"}, "qwen3", "<answer>Four.", "|<answer>Four.|");
}

TEST_CASE("a template is found wherever it is kept, and however it was saved") {
  const std::string text = "{{ bos_token }}\n<｜tool▁calls▁begin｜>\n";
  const std::u16string wide = u"{{ bos_token }}\r\n<｜tool▁calls▁begin｜>\r\n";
  const Folder folder;
  const auto family_with = [&](const char* file, const std::string& bytes) {
    folder.write(file, bytes);
    const auto model = folder.load();
    return model ? std::string(model.value().family().name()) : error_of(model);
  };
  const auto stored = [&](const json& chat_template) {
    return family_with("tokenizer_config.json", config_of(chat_template).dump());
  };
  const json plain = {{"name", "default"}, {"template", "Hi"}};
  CHECK(stored(text) == "deepseek");
  CHECK(stored(json::array({plain, {{"name", "tool_use"}, {"template", text}}})) == "deepseek");
  CHECK(stored({{"default", "Hi"}, {"tool_use", text}}) == "deepseek");
  CHECK(stored(nullptr).empty());
  CHECK_THAT(stored(7), mentions("chat_template in tokenizer_config.json is 7"));
  CHECK_THAT(stored(json::array({{{"name", "a"}}})), mentions("chat_template[0].template in"));

  CHECK(stored("[THINK]") == "mistral");
  CHECK(family_with("chat_template.json", config_of("<TOOLCALL>").dump()) == "nemotron");
  CHECK(family_with("chat_template.jinja", "") == "nemotron");
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text})
    CHECK(family_with("chat_template.jinja", bytes) == "deepseek");
  CHECK_THAT(family_with("chat_template.jinja", utf16(wide)),
             mentions("chat_template.jinja is unreadable") && mentions("must be UTF-8"));
  CHECK_THAT(family_with("chat_template.jinja", "version https://git-lfs.github.com/spec/v1\n"),
             mentions("chat_template.jinja is unreadable: it is a Git LFS pointer"));
  CHECK(family_with("chat_template.jinja", "Hi").empty());
  std::filesystem::create_directory(folder.path / "additional_chat_templates");
  CHECK(family_with("additional_chat_templates/tool_use.jinja", text) == "deepseek");
}

TEST_CASE("a bare vocabulary gives what its folder gives") {
  const Texts pieces = {"a", "\n", "</", "think", ">", "<|eos|>", "<|/tool|>", "</think>"};
  const json added = json::parse(R"([{"id": 5, "content": "<|eos|>", "special": true},
      {"id": 6, "content": "<|/tool|>", "special": true}, {"id": 7, "content": "</think>"}])");
  json tokenizer = {{"added_tokens", added}, {"decoder", {{"type", "Fuse"}}}};
  for (std::size_t id = 0; id < 5; ++id) tokenizer["model"]["vocab"][pieces[id]] = id;
  const Folder folder;
  folder.write("tokenizer.json", tokenizer.dump());
  folder.write("config.json", R"({"eos_token_id": 5})");

  Texts templates = {"", writing("", "<use_tool>", "")};
  for (const Model& model : models()) templates.push_back(model.chat_template);
  for (const std::string& chat_template : templates) {
    INFO(chat_template);
    folder.write("chat_template.jinja", chat_template);
    const Checkpoint loaded = folder.load().value();
    const auto bare = Checkpoint<>::from_vocabulary(pieces, {5, 6}, {5}, chat_template).value();
    CHECK(bare.family().name() == loaded.family().name());
    CHECK(bare.warnings() == loaded.warnings());
    CHECK(bare.rules().markup.has_value());
    CHECK(bare.rules().eos == loaded.rules().eos);
    CHECK(list_of(bare.rules().hidden) == list_of(loaded.rules().hidden));
    CHECK(bare.rules().closing_tokens == loaded.rules().closing_tokens);
    CHECK(bare.piece(7) == loaded.piece(7));
  }
  CHECK_THAT(error_of(Checkpoint<>::from_vocabulary(pieces, {8}, {}, "")), mentions("id 8 has no"));
  CHECK_THAT(error_of(Checkpoint<>::from_vocabulary(pieces, {}, {-1}, "")), mentions("id -1 has"));
}

TEST_CASE("the closing tokens spell the family's closing text") {
  const auto closing = [](const char* chat_template, const Texts& pieces, const Ids& eos = {}) {
    const auto model = Checkpoint<>::from_vocabulary(pieces, {}, eos, chat_template);
    return model.value().rules().closing_tokens;
  };
  CHECK(closing("<think>", {"\n", "</think>"}) == Ids{0, 1});
  CHECK(closing("<think>", {"\n</", "think>", "</think>", "\n"}) == Ids{3, 2});
  CHECK(closing("<think>", {"\n", "\n", "</think>"}) == Ids{1, 2});  // not the byte token
  CHECK(closing("<think>", {"a", "</think>"}) == Ids{1});
  CHECK(closing("<think>", {"\n", "</think>"}, {0}) == Ids{1});  // that EOS would end the row
  CHECK(closing("<think>", {"\n", "</", "think"}).empty());
  CHECK(closing("Hi", {"a", "\n"}).empty());

  const Texts granite = {"<", "/", "</", "think", ">", "Here", " is", " my", " response", ":"};
  CHECK(closing("<|start_of_role|><|tool_call|></think>", granite) == Ids{2, 3, 4});
  CHECK(closing("<|start_of_role|><|tool_call|>Here is my response:", granite) ==
        Ids{5, 6, 7, 8, 9});
  CHECK(closing("<mm:think></mm:think>", {"</think>", "</mm:think>"}) == Ids{1});
  CHECK(closing("<mm:think>", {"a", "</mm:think>"}) == Ids{1});
  CHECK(closing("<|open|><|close|><|sep|>", {"<|sep|>", "think", "<|close|>"}) == Ids{2, 1, 0});
}

// Families from JSON.

json planner() {
  return json::parse(R"({"name": "planner", "signs": [["<plan>"], ["PLAN"]], "start": "text",
    "sections": {
      "text": {"channel": "answer", "markers": [{"text": "<plan>", "to": "plan", "leading": true},
                                                {"text": "<do>", "to": "do"}]},
      "plan": {"channel": "reasoning", "markers": [{"text": "</plan>", "to": "text"}]},
      "do": {"channel": "tool_call", "markers": [{"text": "</do>", "to": "text"}]}},
    "forms": [{"syntax": "tags", "begin": ["$name"],
               "values": [{"open": "<arg $key>", "close": "</arg>"}]}]})");
}

TEST_CASE("every built-in family can be written in JSON") {
  for (const Model& model : models()) {
    const json written = ModelFamily::preset(model.family).to_json();
    const auto copy = ModelFamily::from_json(written);
    REQUIRE(error_of(copy) == "no error");
    CHECK(copy.value().to_json() == written);
    CHECK(read(copy.value(), model.turn, 3) == model.message);
  }
}

TEST_CASE("a family of your own is recognised, and outranks a built-in one") {
  const ModelFamily own = ModelFamily::from_json(planner()).value();
  check_reads(own, "<plan>Hm.</plan>Ok.<do>ls<arg a>1</arg></do>", R"(Hm.|Ok.|ls{"a":1})");
  json unmarked = planner();  // no marker opens a call
  unmarked["sections"]["text"]["markers"].erase(1);
  unmarked["forms"] = {{{"syntax", "object"}}};
  unmarked["unmarked_calls"] =
      json::parse(R"([{"text": "{", "followed_by": ["\"name\": \"$name\""]}])");
  check_reads(ModelFamily::from_json(unmarked).value(), R"(Ok.{"name": "ls"})", "|Ok.|ls{}");
  json odd = planner();  // a marker is plain text, and no pattern
  odd["sections"]["do"]["markers"][0]["text"] = "$_";
  check_reads(ModelFamily::from_json(odd).value(), "<do>ls<arg a>1</arg>$_<do>?",
              R"(|<do>?|ls{"a":1})");

  const Folder folder;
  folder.write("config.json", "{}");
  folder.write("chat_template.jinja",
               "[THINK]" + writing(between("<plan>", "</plan>"), "<do>", ""));
  CHECK(folder.load().value().family().name() == "mistral");
  const auto model = folder.load().value().recognising({ModelFamily(), own});
  CHECK(model.family().name() == "planner");
  CHECK(model.warnings() == Texts{});

  const auto bare = [&](const char* chat_template) {
    return Checkpoint<>::from_vocabulary({"PLAN", "</plan>"}, {0}, {}, chat_template)
        .value()
        .recognising({own});
  };
  CHECK(bare("").family().name() == "planner");
  CHECK(bare("").rules().closing_tokens == Ids{1});
  CHECK(bare("[THINK]").family().name() == "mistral");
}

TEST_CASE("any text may follow the name in a pattern of your own") {
  const auto check = [](const char* syntax, const std::string& begin, const std::string& call) {
    json family = json::parse(R"({"name": "own", "calls": [{"open": "<do>", "close": "</do>"}]})");
    family["forms"] = {{{"syntax", syntax}, {"begin", {begin}}}};
    const ModelFamily own = ModelFamily::from_json(family).value();
    INFO(begin);
    check_reads(own, "<do>" + call + "</do>", R"(||ls{"a":1})");
    check_reads(own, "<do>ls is one</do>", "|<do>ls is one</do>|");
  };
  for (const std::string between :
       {":", ": ", " : ", "::", "|", "->", " -> ", "/", ".", "#", "_args", " ", "\n", "=", "<a>"}) {
    check("json", "$name" + between, "ls" + between + R"({"a": 1})");
    check("json", "run $name" + between, "run ls" + between + R"({"a": 1})");
    check("json", "run $name" + between + "$id", "run ls" + between + R"(7{"a": 1})");
  }
  check("json", "$name:$id", R"(ls:7{"a": 1})");
  check("json", "$name:", R"(ls :{"a": 1})");
  check("json", "$name${", R"(ls{"a": 1})");
  check("python", "$name$(", "ls(a=1)");
  check("python", "$name.run$(", "ls.run(a=1)");
}

TEST_CASE("a family's error names the key") {
  const auto check = [](const char* place, const json& value, const char* cause) {
    json family = planner();
    family[json::json_pointer(place)] = value;
    CHECK_THAT(error_of(ModelFamily::from_json(family)), mentions(cause));
  };
  check("", 7, "the family is 7, but must be an object");
  check("", json::parse(R"({"name": "own", "calls": [{"open": "<do>"}]})"),
        "forms is missing, but must say how the calls are written");
  check("/name", nullptr, "name is missing");
  check("/sign", 1, "unknown key \"sign\"");
  check("/signs/0", "<plan>", "signs[0] is \"<plan>\", but must be a list");
  check("/signs/0", json::array(), "signs[0] is [], but must be a list of one text or more");
  check("/signs/0", Texts(1025, "a"), "past the limit of 1024 items");
  check("/signs/0/0", " ", "signs[0][0] is \" \", but must have more than blanks");
  check("/weak_signs", 1, "weak_signs is 1");
  check("/ruled_out_by/0", "\xFF", "ruled_out_by[0] is");
  check("/closing_texts/0", std::string(257, 'a'), "past the limit of 256 bytes");
  check("/start", "nowhere", "start is the unknown section \"nowhere\"");
  check("/sections/do/channel", "call", "sections.do.channel is \"call\"");
  check("/sections/do/markers/0/to", "out", "in the section \"do\", the marker \"</do>\"");
  check("/forms/0/syntax", "yaml", "forms[0].syntax is \"yaml\", but must be one of object,");
  check("/forms/0/syntax", "json", "unknown key \"forms[0].values\"");
  check("/forms/0/begin", nullptr, "forms[0].begin is missing");
  check("/forms/0/begin/0", "<f>", "forms[0].begin[0] is \"<f>\", but must have $name or $id");
  check("/forms/0/values/0/open", "<k>", "forms[0].values[0].open is \"<k>\", but must have $key");
  check("/punctuation/0", "\n$_", "punctuation[0] is \"\\n$_\", but must not begin with $_");
  check("/call_starts/0", " {", "call_starts[0] is \" {\", but must not begin with a blank");
  check("/unmarked_calls/0/text", "{", "unmarked_calls[0].followed_by is missing");
}

TEST_CASE("a family with any texts is refused, or reads any turn to its end") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const Texts bits = {"$name", "$id", "$key", "$_", "$",  "\n", " ",  "<",
                      ">",     "ls",  "{",    "}",  "\"", "[",  "\\", "é"};
  const auto bit = [&] { return bits[random() % bits.size()]; };
  const std::vector<Model> all = models();
  int accepted = 0;
  for (int round = 0; round < 400; ++round) {
    const Model& model = all[random() % all.size()];
    json family = ModelFamily::preset(model.family).to_json();
    Texts places;
    const json flat = family.flatten();
    for (const auto& item : flat.items()) {
      if (item.value().is_string()) places.push_back(item.key());
    }
    std::string text = bit();
    while (random() % 2 == 0) text += bit();
    const std::string place = places[random() % places.size()];
    family[json::json_pointer(place)] = text;
    CAPTURE(model.family, place, text);
    const auto built = ModelFamily::from_json(family);
    if (!built) continue;
    ++accepted;
    std::string turn = model.turn + text + model.turn;
    turn.insert(random() % turn.size(), text);
    CHECK(read(built.value(), turn, 1) == read(built.value(), turn, 1000));
  }
  CHECK(accepted > 100);
}

}  // namespace
}  // namespace families
