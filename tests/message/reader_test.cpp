#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"
#include "../support/message.hpp"

// The corners of the message. Each family's usual turns are in round_trip_test.cpp and tests/cases.
namespace reader_test {

using namespace spoken;

ChatRequest<> request_for(const char* family, Tools tools = usual_tools(),
                          const Rules<>& rules = {}, TurnStart start = "") {
  return ChatRequest<>::try_build(rules, ModelFamily::preset(family), std::move(tools), start)
      .value();
}

std::string said(const char* family, const std::string& text, Reason ending = Reason::Stop) {
  return Turn{request_for(family), text, ending}.in_any_pieces();
}

std::string said_with_any_tools(const char* family, const std::string& text) {
  return Turn{request_for(family, Tools::any()), text}.in_any_pieces();
}

std::string said_hiding(const char* family, const std::vector<std::string>& special,
                        const std::string& text) {
  Rules rules;
  rules.hidden = {special_id};
  return Turn{request_for(family, usual_tools(), rules), text, Reason::Stop, special}
      .in_any_pieces();
}

std::string call(const std::string& json) { return "<tool_call>" + json + "</tool_call>"; }
std::string ls() { return call(R"({"name": "ls"})"); }

/// What becomes of one raw value, under a schema for its key.
std::string typed(const char* schema, const std::string& value) {
  const Tools tools{{{"f", nlohmann::json::parse(schema)}}};
  const std::string text = call("f<arg_key>k</arg_key><arg_value>" + value + "</arg_value>");
  const std::string all = Turn{request_for("qwen3", tools), text}.in_any_pieces();
  REQUIRE(all.substr(0, 8) == R"(||f{"k":)");
  return all.substr(8, all.size() - 9);
}

/// The same for a Python literal; empty if the call is given back.
std::string python(const std::string& literal) {
  const std::string text = "<function_calls>f(k=" + literal + ")</function_calls>";
  const std::string all = said("olmo3", text);
  return all == '|' + text + "| malformed" ? "" : all.substr(8, all.size() - 9);
}

TEST_CASE("JSON arguments are passed on as written, and nothing is repaired") {
  const auto arguments = [](const std::string& json) {
    const std::string text = call(R"({"name": "f", "arguments": )" + json + '}');
    const std::string all = said("qwen3", text);
    return all.rfind('|' + text + '|', 0) == 0 ? "given back" : all.substr(3);
  };
  for (const char* json : {R"({ "a" : [1.50, -0, 1E+2, 12345678901234567890123] })",
                           R"({"a": "\u00e9\ud83d\ude42\/\\", "": {"b": [[], {}, null, true]}})"}) {
    CHECK(arguments(json) == json);
  }
  CHECK(arguments("{\"a\": \"\t\x01\"}") == R"({"a": "\u0009\u0001"})");
  CHECK(arguments("null") == "{}");
  CHECK(arguments(R"("")") == "{}");
  for (const char* json :
       {R"({"a": 1,})", R"({'a': 1})", R"({a: 1})", R"({"a": True})", R"({"a": 01})",
        R"({"a": "\x41"})", R"({"a": "\ud83d"})", R"({"a": "\u12"})", R"({"a": 1e999})",
        R"({"a" 1})", R"({"a": 1 "b": 2})", R"({"a": (1, 2)})", R"({"a": [1})", "[1]", R"("[1]")",
        R"("{} x")"}) {
    CHECK(arguments(json) == "given back");
  }
}

TEST_CASE("an object that would lose something is no call") {
  for (const char* json :
       {R"({"name": "ls", "dir": "/"})", R"({"name": "ls", "name": "f"})", R"({"name": 1})",
        R"({"arguments": {}})", R"({"name": "ls" "arguments": {}})"}) {
    CHECK(said("qwen3", call(json)) == '|' + call(json) + '|');
  }
  CHECK(said("qwen3", call(R"({"type": "function", "name": "ls", "id": [1]})")) == "||ls{}");
}

TEST_CASE("a call is whole at its outer brace or its closer, whatever follows") {
  const std::string open = R"(<tool_call>{"name": "f", "arguments": {"n": 1})";
  CHECK(said("qwen3", open, Reason::Length) == "|| cut(" + open + ')');
  CHECK(said("qwen3", open + '}', Reason::Length) == R"(||f{"n": 1})");
  CHECK(said("qwen3", open + "</tool_call>Ok.") == R"(|Ok.|f{"n": 1})");
  CHECK(said("qwen3", open + "} Oh.</tool_call> Ok.") == R"(| Oh. Ok.|f{"n": 1})");
  CHECK(said("qwen3", open + "}\n" + ls()) == R"(||f{"n": 1}ls{})");
  CHECK(said("mistral", "[TOOL_CALLS]ls[ARGS]{} Then f {}.") == "| Then f {}.|ls{}");
  CHECK(said("llama4", "[ls()] or f(n=1)") == "| or f(n=1)|ls{}");
}

TEST_CASE("a call with a name and no arguments is whole at its end") {
  const std::string kimi =
      "<|tool_calls_section_begin|><|tool_call_begin|>functions.ls:0<|tool_call_argument_begin|>";
  CHECK(said("kimi", kimi + "<|tool_call_end|>") == "||ls{}");
  CHECK(said("kimi", kimi + "<|tool_calls_section_end|>") == "||ls{}");
  CHECK(said("kimi", kimi + "null<|tool_call_end|>") == "||ls{}");
  CHECK(said("mistral", "[TOOL_CALLS]ls[ARGS]") ==
        "|[TOOL_CALLS]ls[ARGS]|");  // `dir` might have come
  CHECK(said("mistral", "[TOOL_CALLS]ls[ARGS]", Reason::Length) == "|| cut([TOOL_CALLS]ls[ARGS])");
}

TEST_CASE("GLM's call is complete at its marker, or at a normal ending with no key missing") {
  const std::string open = "<tool_call>ls<arg_key>dir</arg_key><arg_value>1</arg_value>";
  CHECK(said("qwen3", open) == R"(||ls{"dir":"1"})");
  CHECK(said("qwen3", open, Reason::Length) == "|| cut(" + open + ')');
  CHECK(said("qwen3", "<tool_call>ls") == "|<tool_call>ls|");
  CHECK(said("qwen3", "<tool_call>lsof") == "|<tool_call>lsof|");
  CHECK(said_with_any_tools("qwen3", "Use <tool_call> tags") == "|Use <tool_call> tags|");
}

TEST_CASE("half a call is cut or malformed, by how the row ended") {
  const std::string half = "<tool_call>\n<function=f>\n<parameter=s>\nab";
  for (const Reason reason :
       {Reason::Length, Reason::ContextFull, Reason::Cancelled, Reason::Error}) {
    CHECK(said("qwen3", "Ok." + half, reason) == "|Ok.| cut(" + half + ')');
  }
  CHECK(said("qwen3", half) == '|' + half + "| malformed");
  CHECK(said("qwen3", "<tool_call>\n", Reason::Length) == "|| cut(<tool_call>\n)");
  CHECK(said("qwen3", R"(<tool_call>{"name": "ls"}</tool_)", Reason::Length) == "||ls{}");
  CHECK(said("qwen3", "<tool_call>\n") == "|<tool_call>\n|");
  CHECK(said("llama3", R"({"name": "l)", Reason::Length) == R"(|{"name": "l|)");
}

TEST_CASE("calls after a malformed one are read, but never from inside its strings") {
  CHECK(said("mistral", R"([TOOL_CALLS][{"name": f, "x": ["}"]}, {"name": "ls"}])") ==
        R"(|[TOOL_CALLS][{"name": f, "x": ["}"]}|ls{})");
  CHECK(said("olmo3", "<function_calls>f(n=oops(1))\nls()</function_calls>") ==
        "|<function_calls>f(n=oops(1))|ls{} malformed");
  const std::string kimi = "<|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>";
  CHECK(said_with_any_tools("kimi", "<|tool_calls_section_begin|>" + kimi +
                                        "oops<|tool_call_end|>" + kimi + "{}") ==
        "|<|tool_calls_section_begin|>" + kimi + "oops<|tool_call_end|>|f{}");
  CHECK(said("qwen3", R"(<tool_call>{"name": oops )" + ls()) ==
        R"(|<tool_call>{"name": oops |ls{})");

  for (const std::string& text :
       {call("<function=f>oops<parameter=s><function=ls></function></parameter></function>"),
        call(R"({"name": "f", "arguments": {"a": oops, "b": {"name": "ls"}}})"),
        call(R"({"name": "f", "arguments": {"a": oops, "b": "\"}} <function=ls></function>"}})"),
        call(R"({"name": "f", "arguments": {"s": "\q\"}} <function=ls></function>"}})")}) {
    CHECK(said("qwen3", text + "\nOk.").rfind('|' + text + "\nOk.|", 0) == 0);
    CHECK(said("qwen3", text).find("|ls{") == std::string::npos);
  }
}

TEST_CASE("a call in the thinking counts only if nothing but calls and blanks follows it") {
  CHECK(said("qwen3", "<think>Hm." + ls() + "\n " + ls() + "\n</think>Ok.") == "Hm.|Ok.|ls{}ls{}");
  CHECK(said("qwen3", R"(<think><tool_call>{"name": "ls"}</think>Ok.)") == "|Ok.|ls{}");
  CHECK(said("mistral", "[THINK]Hm.[TOOL_CALLS]ls[ARGS]{}[TOOL_CALLS]f[ARGS]{}") == "Hm.||ls{}f{}");
  for (const std::string& sketch :
       {ls() + "\n" + ls() + "\nNo.", call(R"({"name": "rm"})"), ls() + call(R"({"name": "rm"})"),
        std::string(R"(<tool_call>{"name": ...)")}) {
    CHECK(said("qwen3", "<think>" + sketch + "</think>Ok.") == sketch + "|Ok.|");
  }
  CHECK(said("qwen3", "<think>" + ls() + "No." + ls()) == ls() + "No.||ls{}");
  CHECK(said("qwen3", "<think>" + ls(), Reason::Length) == ls() + "||");
  CHECK(said("mistral", "[THINK][TOOL_CALLS]ls[ARGS]{} No.[/THINK]Ok.") ==
        "[TOOL_CALLS]ls[ARGS]{} No.|Ok.|");
  CHECK(said_with_any_tools("qwen3", "<think>Hm." + ls() + "</think>Ok.") == "Hm.|Ok.|ls{}");
}

TEST_CASE("what only looks like a call is not run") {
  for (const std::string& text :
       {call(R"({"name": "f", "arguments": {'s': '<function=ls></function>'}})"),
        call(R"({"name": "f", "arguments": {"s": "a "b <function=ls></function>" c"}})")}) {
    CHECK(said("qwen3", text) == '|' + text + "| malformed");
  }
  CHECK(said("qwen3", "<think>Use <tool_call>ls</think>Ok.") == "Use <tool_call>ls|Ok.|");
  CHECK(said("mistral", "Say [TOOL_CALLS] ls") == "|Say [TOOL_CALLS] ls|");
  CHECK(said("mistral", R"([TOOL_CALLS]ls[ARGS]{} {"name": "Ann"})") ==
        R"(| {"name": "Ann"}|ls{})");
  CHECK(said("granite", R"(<|tool_call|>[{"name": "ls"}] {"name": "Ann"})") ==
        R"(| {"name": "Ann"}|ls{})");
}

TEST_CASE("after a call with no opening marker, the row is back in its section") {
  Rules rules;
  rules.stop_strings = {"STOP"};
  const std::string bare = "<function=ls></function>";
  const auto stopping = [&](const std::string& text) {
    return Turn{request_for("qwen3", usual_tools(), rules), text}.in_any_pieces();
  };
  CHECK(stopping(bare + "\nA 5\" " + bare + "\n</tool_call>b</tool_call>STOP c") ==
        "|A 5\" b</tool_call>|ls{}ls{}");
  CHECK(stopping("<think>" + bare + "\n</tool_call> No.</think>") == bare + "\n</tool_call> No.||");
  CHECK(stopping("<think>" + bare + "</tool_call></think>") == "||ls{}");
  CHECK(said("llama4", "[ls()] It's <|python_start|>[ls()]<|python_end|>") == "| It's |ls{}ls{}");
}

TEST_CASE("code is given back on the channel where it stood") {
  CHECK(said("harmony", "<|channel|>analysis to=python code<|message|>\"\"\"Doc.\"\"\"") ==
        "to=python code<|message|>\"\"\"Doc.\"\"\"||");
  CHECK(said_with_any_tools("llama3", "<|python_tag|>print(1)") ==
        "|<|python_tag|>print(1)| malformed");
}

TEST_CASE("hidden tokens are left out of what is given back") {
  CHECK(said_hiding("gemma4", {"<|tool_call>", "<tool_call|>", "<|\"|>"},
                    "<|tool_call>call:f{s:<|\"|>a<|\"|> b}<tool_call|>") ==
        "|call:f{s:a b}| malformed");
  CHECK(said_hiding("mistral", {"[TOOL_CALLS]"}, "Say [TOOL_CALLS] now.") == "|Say  now.|");
}

TEST_CASE("a raw value takes its type from the schema") {
  const char* const none = "{}";
  CHECK(typed(none, " 3 ") == "3");
  CHECK(typed(none, "{'a': (1, None), \"b\": \"\\/\"}") == R"({"a":[1,null],"b":"\/"})");
  for (const std::string text : {"007", "3 apples", "", "tru", "(1)", "[1, 2", "{a: 1}"}) {
    CHECK(typed(none, text) == '"' + text + '"');
  }
  const auto of = [](const std::string& schema, const std::string& value) {
    return typed((R"({"properties": {"k": )" + schema + "}}").c_str(), value);
  };
  CHECK(of(R"({"type": "string"})", "\"a\"\n") == R"("\"a\"\n")");
  CHECK(of(R"({"type": "integer"})", "3.0") == "3.0");
  CHECK(of(R"({"type": "integer"})", "2.5") == R"("2.5")");
  CHECK(of(R"({"type": "number"})", "2.50") == "2.50");
  CHECK(of(R"({"type": "boolean"})", "False") == "false");
  CHECK(of(R"({"type": "array"})", "{}") == R"("{}")");
  CHECK(of(R"({"type": ["string", "null"]})", "null") == "null");
  CHECK(of(R"({"type": ["string", "null"]})", "'1'") == R"("'1'")");
  CHECK(of(R"({"oneOf": [{"type": "string"}, {"type": "object"}]})", "{}") == "{}");
  CHECK(of(R"({"type": "string", "nullable": true})", "None") == "null");
  CHECK(of(R"({"enum": ["1", "2"]})", "1") == R"("1")");
  CHECK(typed(R"({"additionalProperties": {"type": "string"}})", "1") == R"("1")");
  CHECK(typed(R"({"$ref": "#/a~1b/1", "a/b": [0, {"properties": {"k": {"type": "string"}}}]})",
              "1") == R"("1")");
}

TEST_CASE("a value loses its last line feed only if it began with one") {
  const auto value = [](const std::string& text) {
    return said("qwen3", call("<function=f><parameter=s>" + text + "</parameter></function>"));
  };
  CHECK(value("\n\na\n\n") == R"(||f{"s":"\na\n"})");
  CHECK(value("a\n") == R"(||f{"s":"a\n"})");
}

TEST_CASE("a closing tag in MiniCPM's list is text, though only strings are CDATA") {
  CHECK(said("minicpm5",
             R"(<function name="f"><param name="k">['</function>']</param></function>)") ==
        R"(||f{"k":["</function>"]})");
}

TEST_CASE("a schema that loops or makes no sense is harmless") {
  for (const char* schema :
       {R"({"$ref": "#"})", R"({"properties": {"k": {"$ref": "#/properties/k"}}})",
        R"({"properties": {"k": {"$ref": "#/no/~"}}})", R"({"properties": [1]})",
        R"({"properties": {"k": {"type": [1], "anyOf": 2, "$ref": 3}}})"}) {
    CHECK(typed(schema, "1") == "1");
  }
}

TEST_CASE("Python's literals are written again as JSON") {
  CHECK(python(R"('it\'s "\x41\101\d\U0001F642\u00e9\n')") ==
        R"("it's \"AA\\d\ud83d\ude42\u00e9\n")");
  CHECK(python("'''a\n'b'\\\n'''") == R"("a\n'b'")");
  CHECK(python("[+1, .5, 5., -1e3, True, null, (), (1,), {1: 2,},]") ==
        R"([1,0.5,5.0,-1e3,true,null,[],[1],{"1":2}])");
  for (const char* bad : {"x", "1 + 1", "[,]", R"('\xZZ')", R"('\U00110000')", "1, 2", "{1, 2}"}) {
    CHECK(python(bad).empty());
  }
  CHECK(said("gemma4", "<|tool_call>call:f{a b:<|\"|>\\n<\"<|\"|>,<|\"|>c<|\"|>:[None]}") ==
        R"(||f{"a b":"\\n<\"","c":[null]})");
}

TEST_CASE("a Python escape that is no character is not made into one") {
  CHECK(python(R"('\0a\101')") == R"("\u0000aA")");
  for (const char* literal : {R"('\U0000d800')", R"('\ud800')", R"('\u12')"})
    CHECK(python(literal).empty());
}

TEST_CASE("nesting is bounded") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(python(nested(127)) == nested(127));
  CHECK(python(nested(128)).empty());
  CHECK(typed("{}", nested(128)) == '"' + nested(128) + '"');
}

TEST_CASE("a string is sent as it comes, and other values at their end") {
  const ChatRequest request = request_for("qwen3");
  Stream stream(request.rules);
  MessageReader reader(request);
  const auto sent = [&](const char* piece) {
    std::string text;
    for (const MessageEvent& event : reader.read(stream.push(1, piece))) text += event.text;
    return text;
  };
  CHECK(sent("<tool_call>\n<function=f>\n").empty());
  CHECK(sent("<parameter=n>\n1") == R"(f{"n":)");
  CHECK(sent("2\n</parameter>\n<parameter=maybe>\nnu") == R"(12,"maybe":)");
  CHECK(sent("ts\n") == R"("nuts)");
  CHECK(sent("</function>\n").empty());
  CHECK(sent("x") == R"(\n</function>\nx)");
}

TEST_CASE("calls may be held until they are whole") {
  Turn turn{request_for("qwen3"), call(R"({"name": "f", "arguments": {x}})") + ls()};
  const std::string streamed = turn.in_any_pieces();
  turn.delivery = CallDelivery::Whole;
  CHECK(turn.in_any_pieces() + " malformed" == streamed);
}

TEST_CASE("a call's id is the model's, or else nine letters and digits") {
  const auto id_in = [](const char* family, const std::string& text) {
    const ChatRequest request = request_for(family);
    Stream stream(request.rules);
    MessageReader reader(request);
    reader.read(stream.push(1, text));
    reader.read(stream.finish(Reason::Stop));
    return reader.message().calls.at(0).id;
  };
  CHECK(id_in("kimi", "<|tool_call_begin|>functions.ls:7<|tool_call_argument_begin|>{}") ==
        "functions.ls:7");
  CHECK(id_in("mistral", "[TOOL_CALLS]ls[CALL_ID]abc123XYZ[ARGS]{}") == "abc123XYZ");
  const std::string id = id_in("qwen3", ls());
  CHECK(std::count_if(id.begin(), id.end(),
                      [](unsigned char byte) { return std::isalnum(byte); }) == 9);
  CHECK(id != id_in("qwen3", ls()));
}

TEST_CASE("with tool_choice none, even a header's call is text") {
  Tools tools = usual_tools();
  tools.choice = ToolChoice::None;
  CHECK(Turn{request_for("harmony", tools), " to=ls<|message|>{}"}.in_any_pieces() ==
        "|to=ls<|message|>{}|");
}

TEST_CASE("text that cannot be a header is kept, and a header that was cut is not") {
  CHECK(said("harmony", "to") == "|to|");
  CHECK(said("harmony", "assistant managers go to=1") == "|assistant managers go to=1|");
  CHECK(said("harmony", "<|channel|>final Yes.") == "| Yes.|");
  CHECK(said("harmony", "Hi.<|channel|>final<|message|> Yes.") == "|Hi. Yes.|");
  CHECK(said("harmony", "<|channel|>analysis to=assistant<|message|>Hm.") == "Hm.||");
  CHECK(said("harmony", "<|channel|>comment", Reason::Length) == "||");
  CHECK(said("harmony",
             "<|channel|>analysis Hm.<|end|><|start|>assistant<|channel|>final Yes.<|end|>") ==
        " Hm.| Yes.|");
  CHECK(said("muse", " to=self Hm.<|eom|><|start|>assistant to=user Yes.<|eot|>") == " Hm.| Yes.|");
  CHECK(said("muse", " to=users<|message|>x") == "|to=users<|message|>x|");
  CHECK(said("gemma4", "Say <|channel>thought.") == "|Say <|channel>thought.|");

  Rules rules;
  rules.stop_strings = {"assistant"};
  CHECK(Turn{request_for("harmony", {}, rules), "<|start|>assistant<|message|>An assistant"}
            .in_any_pieces() == "|An |");
}

TEST_CASE("a prefill is read and never released, and may not end in a call") {
  const auto after = [](const char* prefill, const char* text) {
    return Turn{request_for("qwen3", usual_tools(), {}, {"<think>\n", prefill}), text}
        .in_any_pieces();
  };
  CHECK(after("Hm </th", "at>") == "at>||");
  CHECK(after("</think><tool_", R"(call>{"name": "ls"})") == "||ls{}");
  for (const char* prefill : {"<tool_call>", R"(<tool_call>{"name)"}) {
    CHECK_THAT(error_of(ChatRequest<>::try_build({}, ModelFamily::preset("qwen3"), usual_tools(),
                                                 {"", prefill})),
               mentions("ends inside a tool call"));
  }
  CHECK_FALSE(Markup::preset("harmony").with_prefill(" to=ls<|channel|>commentary"));
  CHECK(Turn{request_for("llama3", usual_tools(), {}, {"", "{"}), R"("a": 1})"}.in_any_pieces() ==
        R"(|"a": 1}|)");
  // An engine may force a call by its prompt.
  CHECK(Turn{request_for("qwen3", usual_tools(), {}, {"<tool_call>\n"}), R"({"name": "ls"})"}
            .in_any_pieces() == "||ls{}");
}

TEST_CASE("a stop sequence may hold half a marker, or a stop may take all of it") {
  Rules rules;
  rules.stop_tokens = {{1, 7}};  // so the last token is always held
  CHECK(Turn{request_for("qwen3", usual_tools(), rules), "<think>Hm.</think>\nOk." + ls()}
            .in_any_pieces() == "Hm.|Ok.|ls{}");
  rules.stop_strings = {"</tool_call>"};
  CHECK(Turn{request_for("qwen3", usual_tools(), rules), call("ls\n") + "No."}.in_any_pieces() ==
        "||ls{}");
}

TEST_CASE("a loop's deltas give the same message, also after a callback has thrown") {
  const ChatRequest request = request_for("qwen3");
  const std::string text = "<think>Hm.</think>Ok." + ls() + call("{\"x\"}");
  BatchDecodeLoop loop([&](auto& batch) {
    for (auto& row : batch) {
      row.emit(1, text.substr(row.position() * 5, 5));
      if (row.position() * 5 + 5 >= text.size()) row.finish(Reason::Stop);
    }
  });
  std::vector<MessageReader> readers(2, MessageReader(request));
  for (int row = 0; row < 2; ++row) loop.add(request.rules);
  while (loop.unfinished() != 0) {
    try {
      loop.step([&](const auto& delta) {
        readers[delta.id].read(delta);
        if (delta.id == 0) throw std::runtime_error("the client is slow");
      });
    } catch (const std::runtime_error& error) {
      CHECK_THAT(error.what(), mentions("slow"));
    }
  }
  for (const MessageReader& reader : readers) {
    CHECK(summary(reader.message()) == "Hm.|Ok." + call("{\"x\"}") + "|ls{}");
    CHECK(reader.message().anthropic_stop_reason() == "tool_use");
  }
}

TEST_CASE("a markup alone has no calls, whatever its markers look like") {
  const Markup markup(
      "a", {{"a", Channel::Answer, {{"$_", "b"}}}, {"b", Channel::ToolCall, {{"$name", "a"}}}});
  Rules rules;
  rules.markup = markup;
  CHECK(Turn{ChatRequest<>::try_build(rules, ModelFamily(), Tools::any(), "").value(), "a$_b$namec"}
            .in_any_pieces() == "|a$_b$namec|");
}

TEST_CASE("a model with no family has only an answer, and a misused reader says so") {
  ChatRequest request = ChatRequest<>::try_build({}, ModelFamily(), {}, "").value();
  CHECK(Turn{request, ls()}.in_any_pieces() == '|' + ls() + '|');
  request.rules.raw_bytes = true;
  CHECK_THROWS_WITH(MessageReader(request), mentions("raw_bytes"));

  Stream other(request_for("harmony").rules);
  MessageReader reader(request_for("qwen3"));
  CHECK_THROWS_WITH(reader.read(other.push(1, "<|channel|>")), mentions("another markup"));
  CHECK(reader.message().reason == Reason::Error);
}

}  // namespace reader_test
