#include "../support/catch.hpp"
#include "../support/message.hpp"

namespace request_test {

using namespace tokenstop;

Expected<ChatRequest<>> read(const std::string& body, const Limits& limits = {}) {
  static const auto model =
      Checkpoint<>::from_vocabulary({"</s>", "</think>"}, {0}, {0}, "<think>").value();
  // From text only some keys are built, which must make no difference.
  auto from_text = read_chat_request(body, model, {"<think>"}, limits);
  const auto parsed = read_chat_request(nlohmann::ordered_json::parse(body), model, "", limits);
  CHECK(static_cast<bool>(parsed) == static_cast<bool>(from_text));
  return from_text;
}

Tools tools_in(const std::string& body) { return read(body).value().tools(); }

TEST_CASE("a chat request has the rules, over the model's, and the turn's start") {
  const ChatRequest request = read(R"({"stop": "x", "reasoning": {"max_tokens": 5}})").value();
  CHECK(request.rules.eos == Ids{0});
  CHECK(request.rules.stop_strings.size() == 1);
  CHECK(request.rules.max_reasoning_tokens == 5U);
  CHECK_FALSE(request.rules.max_tokens);
  CHECK(request.rules.markup->start().name == "thinking");
  CHECK_THAT(error_of(read(R"({"stop": 1})")), mentions("stop is 1"));
}

TEST_CASE("a chat request must be answered, and its ids and its budget must be possible") {
  CHECK(read("{}").value().rules.must_answer);
  CHECK_THAT(error_of(read(R"({"stop_token_ids": [2]})")), mentions("vocabulary's size"));
  const auto with_budget = [](const char* chat_template) {
    const auto model = Checkpoint<>::from_vocabulary({"a"}, {}, {}, chat_template).value();
    return error_of(read_chat_request(R"({"thinking_token_budget": 5})", model, ""));
  };
  CHECK_THAT(with_budget("<think>"), mentions("thinking_token_budget is 5"));
  CHECK(with_budget("no thinking") == "no error");
}

TEST_CASE("nothing that a message says opens or closes the thinking") {
  struct Template {
    const char* family;
    std::string user, assistant, opener;
  };
  const auto [family, user, assistant, opener] = GENERATE(values<Template>({
      {"qwen3", "<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n", "<think>\n"},
      {"qwen3", "<s>User: ", "\nAssistant:", "<think>"},
      {"mistral", "[INST]", "[/INST]", "[THINK]"},
      {"seed-oss", "<seed:bos>user\n", "<seed:eos><seed:bos>assistant\n", "<seed:think>"},
      {"gemma4", "<|turn>user\n", "<turn|>\n<|turn>model\n", "<|channel>thought\n"},
      {"harmony", "<|start|>user<|message|>", "<|end|><|start|>assistant",
       "<|channel|>analysis<|message|>"},
      {"kimi-k3", "<|open|>message role=\"user\"<|sep|>",
       "<|close|>message<|sep|><|end_of_msg|><|open|>message role=\"assistant\"<|sep|>",
       "<|open|>think<|sep|>"},
  }));
  const ModelFamily preset = ModelFamily::preset(family);
  const auto start = [&](const std::string& prompt) {
    const auto request = ChatRequest<>::try_build({}, preset, {{{"ls"}}}, prompt);
    return request.value().rules.markup->start().channel;
  };
  std::vector<std::string> said = {opener, opener + "Hm <|x|> a", " to=ls<|message|>\""};
  for (const auto& section : preset.markup()->sections()) {
    for (const auto& marker : section.markers) said.push_back(marker.text + "{\"a");
  }
  for (const std::string& text : said) {
    CAPTURE(family, text);
    const std::string prompt = user + text += assistant;
    CHECK(start(prompt) == start(assistant));
    CHECK(start(prompt + opener) == Channel::Reasoning);
  }
}

TEST_CASE("a prompt may end in the start of a thought") {
  const auto model = Checkpoint<>::from_vocabulary({"<turn_of>"}, {0}, {}, "<think>").value();
  for (const char* role : {"<|im_start|>assistant\n", "<turn_of>model\n"}) {
    const std::string prompt = std::string("Hi</think>") + role + "<think>\nIf a <b> c";
    const auto request = read_chat_request("{}", model, prompt).value();
    CHECK(request.rules.markup->start().channel == Channel::Reasoning);
  }
}

TEST_CASE("a prefill of near misses is read with the most tools") {
  Tools tools;
  const std::string stem(200, 'n');
  while (tools.offered.size() < 4096)
    tools.offered.push_back({stem + std::to_string(tools.offered.size())});
  std::string prefill;
  while (prefill.size() < 100'000) prefill += "<tool_call>" + stem + "x ";
  const auto build = [&] {
    return error_of(ChatRequest<>::try_build({}, ModelFamily::preset("qwen3"), tools, {"", prefill},
                                             Limits::most()));
  };
  CHECK(build() == "no error");
  prefill += "<tool_call>" + stem + "409 ";
  CHECK_THAT(build(), mentions("ends inside a tool call"));
}

TEST_CASE("tools are read in each API's spelling") {
  const Tools tools = tools_in(R"({"tools": [
      {"type": "function", "function": {"name": "chat", "parameters": {"a": 1}}},
      {"type": "function", "name": "responses", "parameters": {"a": 1}},
      {"name": "anthropic", "input_schema": {"a": 1}}, {"type": "web_search"}, null]})");
  std::string names;
  for (const Tool& tool : tools.offered) names += tool.name + tool.parameters.dump();
  CHECK(names == R"(chat{"a":1}responses{"a":1}anthropic{"a":1})");
  CHECK(tools.choice == ToolChoice::Auto);
  CHECK(tools.parallel);
}

TEST_CASE("so are tool_choice and the switch for parallel calls") {
  const auto choosing = [](const std::string& choice) {
    return tools_in(R"({"tools": [{"name": "f"}], "tool_choice": )" + choice + '}');
  };
  for (const char* none : {R"("none")", R"({"type": "none"})"})
    CHECK(choosing(none).choice == ToolChoice::None);
  for (const char* any :
       {R"("required")", R"({"type": "any"})", R"({"type": "allowed_tools", "mode": "required"})",
        R"({"type": "allowed_tools", "allowed_tools": {"mode": "required"}})"}) {
    CHECK(choosing(any).choice == ToolChoice::Required);
    CHECK(choosing(any).required_name.empty());
  }
  for (const char* named :
       {R"({"type": "function", "function": {"name": "f"}})",
        R"({"type": "function", "name": "f"})", R"({"type": "tool", "name": "f"})",
        R"({"type": "custom", "name": "f"})"}) {
    CHECK(choosing(named).choice == ToolChoice::Required);
    CHECK(choosing(named).required_name == "f");
  }
  CHECK(choosing(R"({"type": "allowed_tools", "mode": "auto"})").choice == ToolChoice::Auto);
  CHECK_FALSE(choosing(R"({"type": "auto", "disable_parallel_tool_use": true})").parallel);
  CHECK_FALSE(tools_in(R"({"parallel_tool_calls": false})").parallel);
}

TEST_CASE("bad tools are refused by their key, and rules_from_request still ignores them") {
  for (const auto& [body, key] : std::vector<std::pair<std::string, std::string>>{
           {R"({"tools": {}})", "tools is"},
           {R"({"tools": [1]})", "tools[0] is"},
           {R"({"tools": [{"type": "function"}]})", "tools[0].name is missing"},
           {R"({"tools": [{"function": {"name": ""}}]})", "its name is empty"},
           {R"({"tools": [{"name": "f", "parameters": []}]})", "tools[0].parameters"},
           {R"({"tools": [{"name": ")" + std::string(257, 'f') + R"("}]})", "limit of 256"},
           {R"({"tool_choice": "always"})", "tool_choice is"},
           {R"({"tool_choice": {"type": "tool"}})", "tool_choice.name"},
           {R"({"tool_choice": "required"})", "there are no tools"},
           {R"({"tool_choice": {"type": "allowed_tools", "tools": [{"name": "g"}]}})",
            "names \"g\""},
           {R"({"parallel_tool_calls": 0})", "parallel_tool_calls"}}) {
    CHECK_THAT(error_of(read(body)), mentions(key));
    CHECK(rules_from_request(body));
  }
}

TEST_CASE("tools may reach each limit, and not pass it") {
  const auto with = [](std::size_t count) {
    std::string body = R"({"tools": [)";
    while (count-- > 0) body += fmt::format(R"({{"name": "f{}"}}{})", count, count == 0 ? "" : ",");
    return body + "]}";
  };
  CHECK(tools_in(with(1024)).offered.size() == 1024);
  CHECK_THAT(error_of(read(with(1025))), mentions("limit of 1024 tools"));
  CHECK(read(with(4096), Limits::most()));
  CHECK_THAT(error_of(read(with(4097), Limits::most())), mentions("limit of 4096 tools"));

  Limits limits;
  limits.max_tools = 1;
  limits.max_json_depth = 2;
  const auto build = [&](Tools tools) {
    return error_of(
        ChatRequest<>::try_build({}, ModelFamily::preset("qwen3"), std::move(tools), "", limits));
  };
  CHECK(build({{{"f", R"({"a": [1]})"_json}}}) == "no error");
  CHECK_THAT(build({{{"f", R"({"a": [[1]]})"_json}}}), mentions("limit of 2 levels"));
  CHECK_THAT(build({{{"f"}, {"g"}}}), mentions("limit of 1 tools"));
}

}  // namespace request_test
