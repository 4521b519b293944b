#include "../support/catch.hpp"
#include "../support/replies.hpp"

namespace reply_test {

using namespace replies;
using Ids = std::vector<std::int32_t>;

constexpr std::string_view call = R"(<tool_call>{"name": "ls", "arguments": {}}</tool_call>)";

TEST_CASE("a reply outlives its request and its model, and gives the engine's id and counts") {
  Request request = try_request(Api::Chat, "{}").value();
  request.response.id = "mine";
  Reply reply = request.reply("<|im_start|>user\n</think><|im_start|>assistant\n<think>").value();
  request = try_request(Api::Chat, R"({"stream": true})").value();
  reply.usage = {9, 4};
  CHECK(reply.masked() == Ids{eos});
  CHECK(reply.push(Ids{hi, end_think, there}).value().empty());
  const Json body = Json::parse(reply.push(Ids{eos, hi}).value());
  CHECK((reply.finished() && reply.status() == 200 && body["id"] == "mine"));
  CHECK((reply.message().reasoning == "Hi" && reply.message().answer == " there"));
  CHECK((body["usage"]["total_tokens"] == 13 &&
         body["usage"]["prompt_tokens_details"]["cached_tokens"] == 4));
  CHECK(body["choices"][0]["message"] == Json::parse(reply.message_json()));
  CHECK(reply.finish(Reason::Error).value().empty());
  CHECK_THAT(error_of(reply.push(hi)), mentions("finished"));
}

TEST_CASE("a control token that text spells is that token, however the text is cut") {
  const std::string_view text = "<think>a<|im_start|>b</think>c <|im_ d<<|im_end|>junk";
  for (std::size_t width = 1; width <= text.size(); ++width) {
    Reply reply = reply_to(Api::Chat, R"({"max_tokens": 1})");
    reply.usage.completion_tokens = 7;
    std::string body;
    for (std::size_t at = 0; !reply.finished(); at += width)
      body = reply.push(text.substr(at, width)).value();
    CHECK((reply.message().reasoning == "ab" && reply.message().answer == "c <|im_ d<"));
    CHECK((reply.message().reason == Reason::Eos &&
           Json::parse(body)["usage"]["completion_tokens"] == 7));
  }
  CHECK_THAT(respond(reply_to(Api::Chat, "{}"), {"a<|im_"}), mentions(R"("a<|im_")"));
}

TEST_CASE("a misuse is an error that changes nothing") {
  Reply reply = reply_to(Api::Chat, "{}");
  CHECK_THAT(error_of(reply.push(Ids{hi, 7})), mentions("id 7"));
  CHECK_THAT(error_of(reply.push(-1)), mentions("id -1"));
  CHECK_THAT(error_of(reply.push(hi, 1)), mentions("no choice 1"));
  CHECK_THAT(error_of(reply.finish(Reason::Eos)), mentions("reason"));
  CHECK(reply.push(hi));
  CHECK_THAT(error_of(reply.push("Hi")), mentions("no text"));
  CHECK(reply.message().answer == "Hi");
  CHECK_THAT(error_of(reply_to(Api::Chat, R"({"n": 2})").push(hi)), mentions("2 choices"));
  CHECK_THAT(error_of(reply_to(Api::Chat, R"({"logprobs": true})").push(hi)), mentions("logprobs"));
}

TEST_CASE("each byte of a text reaches the client as it was, in ASCII") {
  for (int code = 1; code < 128; ++code) {
    const std::string text = {'a', static_cast<char>(code)};
    const std::string events =
        respond(reply_to(Api::Responses, R"({"stream": true})"), {text, "\xC3\xA9"});
    std::string joined;
    for (const Json& delta : each(events, "/delta")) joined += delta.get<std::string>();
    CHECK(joined == text + "\xC3\xA9");
    CHECK(events.find_first_of("\x1B\x7F\xC3") == std::string::npos);
  }
}

TEST_CASE("a cap of nothing still gives a response") {
  Reply reply = reply_to(Api::Chat, R"({"max_tokens": 0})");
  REQUIRE(!reply.finished());
  CHECK(Json::parse(reply.push(hi).value())["choices"][0]["finish_reason"] == "length");
}

TEST_CASE("a budget's tokens are taken as ids or as their text") {
  Reply reply = reply_to(Api::Chat, R"({"thinking_token_budget": 1})", "<think>");
  CHECK(reply.push("Hm"));
  CHECK(reply.forced() == Ids{line_feed, end_think});
  CHECK(reply.push("\n"));
  CHECK(reply.forced() == Ids{end_think});
}

TEST_CASE("completions have a choice for each prompt, no family, and their own logprobs") {
  Reply reply =
      reply_to(Api::Completions, R"({"prompt": ["a", "b"], "logprobs": 1, "stop": "there"})");
  const std::vector<Candidate> top = {{hi, -1}, {there, -2}};
  CHECK(reply.remaining(1) == 16);
  for (const std::int32_t id : {think, hi}) CHECK(reply.push({id, -3}, top, 1));
  CHECK(reply.push({there, -1}, top, 0));
  CHECK((reply.finished(0) && !reply.finished()));
  const Json choice = Json::parse(reply.finish(Reason::Length).value())["choices"][1];
  CHECK(choice == R"({"index": 1, "text": "<think>Hi", "finish_reason": "length", "logprobs": {
    "tokens": ["<think>", "Hi"], "token_logprobs": [-3, -3], "text_offset": [0, 7],
    "top_logprobs": [{"<think>": -3, "Hi": -1}, {"Hi": -3}]}})"_json);
}

TEST_CASE("the Responses API's stream and its whole body have the same items") {
  const std::string tools =
      R"("tools": [{"type": "custom", "name": "patch"}, {"type": "function", "name": "ls"},
    {"type": "namespace", "name": "mcp", "tools": [{"type": "function", "name": "ls"}]}]})";
  const std::vector<std::string> turn = {
      "<think>Hm", ".</think>So", R"(<tool_call>{"name": "mcp__ls", "arguments": {}}</tool_call>)",
      "<tool_call>patch<arg_key>input</arg_key><arg_value>a\nb</arg_value></tool_call>"};
  const std::string events =
      respond(reply_to(Api::Responses, R"({"stream": true, )" + tools), turn);
  const Json numbers = each(events, "/sequence_number");
  CHECK(numbers.back() == numbers.size() - 1);
  CHECK(each(events, "/delta") == Json::array({"Hm", ".", "So", "{}", "a\nb"}));
  CHECK(each(events, "/response/status") ==
        Json::array({"in_progress", "in_progress", "completed"}));
  for (const Json& response : {each(events, "/response").back(),
                               Json::parse(respond(reply_to(Api::Responses, '{' + tools), turn))}) {
    const Json& output = response["output"];
    REQUIRE(output.size() == 4);
    CHECK((output[0]["content"][0]["text"] == "Hm." && output[1]["content"][0]["text"] == "So"));
    CHECK((output[2]["namespace"] == "mcp" && output[2]["name"] == "ls"));
    CHECK((output[3]["type"] == "custom_tool_call" && output[3]["input"] == "a\nb"));
    CHECK(response["tools"][1].at("strict").is_null());
  }
}

TEST_CASE("a custom tool has no call with other arguments than its text") {
  const auto body =
      respond(reply_to(Api::Chat, R"({"tools": [{"type": "custom", "custom": {"name": "ls"}}]})"),
              {std::string(call)});
  CHECK(Json::parse(body)["choices"][0]["message"]["content"] == call);
}

TEST_CASE("a custom tool's call reaches a chat client as a custom one") {
  const std::string tools = R"("tools": [{"type": "custom", "custom": {"name": "run"}}]})";
  const std::string turn = R"(<tool_call>{"name": "run", "arguments": {"input": "a"}}</tool_call>)";
  const Json custom = {{"name", "run"}, {"input", "a"}};
  const Json whole = Json::parse(respond(reply_to(Api::Chat, '{' + tools), {turn}));
  CHECK(whole["choices"][0]["message"]["tool_calls"][0]["custom"] == custom);
  CHECK(each(respond(reply_to(Api::Chat, R"({"stream": true, )" + tools), {turn}),
             "/choices/0/delta/tool_calls/0/custom") == Json::array({custom}));
}

TEST_CASE("a stream has each token's logprob once") {
  const auto [api, fields, pointer] = GENERATE(table<Api, const char*, const char*>(
      {{Api::Completions, R"({"stream": true, "logprobs": 0})", "/choices/0/logprobs/tokens/0"},
       {Api::Responses, R"({"stream": true, "include": ["message.output_text.logprobs"]})",
        "/item/content/0/logprobs/0/token"}}));
  Reply reply = reply_to(api, fields);
  std::string events(reply.push({hi, -1}, {}).value());
  events += reply.push({eos, -1}, {}).value();
  CHECK(each(events, pointer) == Json::array({"Hi"}));
}

TEST_CASE("each choice ends by itself") {
  Reply reply = reply_to(Api::Chat, R"({"n": 2})");
  CHECK_THAT(error_of(reply.finish(Reason::Stop, 2)), mentions("no choice 2"));
  CHECK_THROWS_AS(reply.message(), Error);
  CHECK(reply.push("a", 0));
  CHECK_THAT(error_of(reply.push(hi, 0)), mentions("no ids"));
  CHECK(reply.finish(Reason::Stop, 0).value().empty());
  const Json choices = Json::parse(reply.finish(Reason::Length, 1).value())["choices"];
  CHECK((choices[0]["finish_reason"] == "stop" && choices[1]["finish_reason"] == "length"));
}

TEST_CASE("a cut response is incomplete, and a cut call is never done") {
  const char* const eager = R"({"stream": true, "tool_stream": true, "tools": [{"name": "ls"}]})";
  const std::string events =
      respond(reply_to(Api::Responses, eager), {R"(<tool_call>{"name": "ls", "arguments": {})"},
              Reason::Length);
  CHECK(each(events, "/item/status") == Json::array({"in_progress"}));
  CHECK(each(events, "/response").back()["output"].empty());
  const Json cut = Json::parse(respond(reply_to(Api::Responses, "{}"), {"a"}, Reason::Length));
  CHECK((cut["incomplete_details"]["reason"] == "max_output_tokens" &&
         cut["output"][0]["status"] == "incomplete"));
  CHECK(each(respond(reply_to(Api::Responses, eager), {}, Reason::ContextFull),
             "/response/error/code") == Json::array({"context_length_exceeded"}));
}

TEST_CASE("a turn that ignores its constraint fails, and names the field") {
  const auto error = [](Api api, std::string_view fields, const std::string& text,
                        Reason ending = Reason::Stop) {
    return Json::parse(respond(reply_to(api, fields), {text}, ending))
        .value("error", Json())
        .dump();
  };
  const char* const required = R"({"tools": [{"name": "ls"}], "tool_choice": "required"})";
  CHECK_THAT(error(Api::Chat, required, "No."), mentions(R"("param":"tool_choice")"));
  CHECK(error(Api::Chat, required, std::string(call)) == "null");
  CHECK(error(Api::Chat, required, "No", Reason::Length) == "null");
  const char* const object = R"({"text": {"format": {"type": "json_object"}}})";
  for (const char* text : {"No.", "{} x", "{\"a\": \"\n\"}", ""})
    CHECK_THAT(error(Api::Responses, object, text), mentions("text.format"));
  CHECK(error(Api::Responses, object, "<think>a</think> {\"a\": 1e999}") == "null");
  CHECK_THAT(error(Api::Messages,
                   R"({"output_config": {"format": {"type": "json_schema", "schema": {}}}})", "x"),
             mentions("output_config.format"));
}

TEST_CASE("errors are those that clients know") {
  const ApiError bad =
      ApiError::bad_request(try_request(Api::Chat, R"({"max_tokens": "x"})").error());
  CHECK(bad.json(Api::Chat)["error"]["param"] == "max_tokens");
  CHECK(bad.json(Api::Chat)["error"]["code"].is_string());
  CHECK(ApiError::context_full(9, 8).json(Api::Responses)["error"]["code"] ==
        "context_length_exceeded");
  CHECK_THAT(ApiError::context_full(9, 8).body(Api::Messages),
             mentions("prompt is too long: 9 tokens > 8"));
  Reply reply = reply_to(Api::Messages, "{}");
  CHECK_THAT(std::string(reply.fail({529, "busy"})), mentions("overloaded_error"));
  CHECK((reply.finished() && reply.status() == 529));
}

TEST_CASE("a whole turn is parsed from text or ids") {
  const Tools tools = {{{"ls"}}};
  CHECK(parse(model(), std::string(call) + "<|im_end|>junk", "", tools).value().calls.size() == 1);
  CHECK(parse(model(), call, "").value().answer == call);
  CHECK(parse(model(), Ids{hi, end_think, there}, "<think>").value().reasoning == "Hi");
  CHECK_THAT(error_of(parse(model(), Ids{99}, "")), mentions("id 99"));
}

}  // namespace reply_test
