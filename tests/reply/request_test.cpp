#include "../support/catch.hpp"
#include "../support/replies.hpp"

namespace request_test {

using namespace replies;

Json messages_of(Api api, std::string_view fields) {
  return Json(try_request(api, fields).value().messages());
}

TEST_CASE("one agent's conversation is the same from every API") {
  const auto [api, body] = GENERATE(table<Api, const char*>(
      {{Api::Chat,
        R"({"tools": [{"type": "function", "function": {"name": "add", "parameters": {"b": 1, "a": 2}}}], "messages": [
        {"role": "developer", "content": "Be brief."}, {"role": "user", "content": [{"type": "text", "text": "Add 12"}, {"type": "text", "text": "34"}]},
        {"role": "system", "content": "Be kind."}, {"role": "user", "content": "Now."},
        {"role": "assistant", "content": null, "reasoning_content": "Hm.", "tool_calls": [{"id": "c", "function": {"name": "add", "arguments": "{\"a\": 1}"}}]},
        {"role": "tool", "tool_call_id": "c", "content": "46"}, {"role": "user", "content": "Thanks."}]})"},
       {Api::Messages,
        R"({"tools": [{"type": "web_search_20250305", "name": "web_search"}, {"type": "custom", "name": "add", "input_schema": {"b": 1, "a": 2}}],
        "system": [{"type": "text", "text": "Be brief."}], "messages": [{"role": "system", "content": "Be kind."},
        {"role": "user", "content": [{"type": "text", "text": "Add 12"}, {"type": "text", "text": "34"}]}, {"role": "user", "content": "Now."},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "id": "c", "name": "add", "input": {"a": 1}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "46"}, {"type": "text", "text": "Thanks."}]}]})"},
       {Api::Responses,
        R"({"tools": [{"type": "web_search"}, {"type": "function", "name": "add", "parameters": {"b": 1, "a": 2}}],
        "instructions": "Be brief.", "input": [{"role": "developer", "content": "Be kind."},
        {"role": "user", "content": [{"type": "input_text", "text": "Add 12"}, {"type": "input_text", "text": "34"}]}, {"role": "user", "content": "Now."},
        {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]},
        {"type": "function_call", "id": "fc", "call_id": "c", "name": "add", "arguments": "{\"a\": 1}"},
        {"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "46"}]}, {"role": "user", "content": "Thanks."}]})"}}));
  const Request request = try_request(api, body).value();
  CHECK(Json(request.messages()) == R"([{"role": "system", "content": "Be brief.\n\nBe kind."},
    {"role": "user", "content": "Add 12\n34\n\nNow."},
    {"role": "assistant", "content": "", "reasoning_content": "Hm.", "thinking": "Hm.",
     "tool_calls": [{"id": "c", "type": "function", "function": {"name": "add", "arguments": {"a": 1}}}]},
    {"role": "tool", "content": "46", "name": "add", "tool_call_id": "c"}, {"role": "user", "content": "Thanks."}])"_json);
  CHECK(
      request.tools().dump() ==
      R"([{"type":"function","function":{"name":"add","description":"","parameters":{"b":1,"a":2}}}])");
  CHECK(!request.prefill());
}

TEST_CASE("a cut call, a failed tool and an image reach the template") {
  const Json cut = messages_of(
      Api::Responses,
      R"({"input": [{"type": "function_call", "call_id": "c", "name": "f", "arguments": "{\"a\": "},
    {"type": "function_call_output", "call_id": "c", "output": ""}]})");
  CHECK(cut[0]["tool_calls"][0]["function"]["arguments"] == Json::object());
  CHECK(
      messages_of(
          Api::Messages,
          R"({"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "is_error": true, "content": "Gone."},
    {"type": "image", "source": {"media_type": "image/png", "data": "AA"}}, {"type": "text", "text": "See."}]}]})") ==
      R"([
    {"role": "tool", "content": "Error:\nGone.", "tool_call_id": "c"},
    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}, {"type": "text", "text": "See."}]}])"_json);
}

TEST_CASE("a history is fitted to a template that would raise an error on it") {
  const auto messages = [](const char* chat_template) {
    return Json(
        try_request(
            Api::Chat,
            R"({"messages": [{"role": "assistant", "content": "So.", "reasoning_content": "Hm.",
      "tool_calls": [{"function": {"name": "f"}}]}, {"role": "tool"}, {"role": "user"}]})",
            model(chat_template).with_family(ModelFamily::preset("plain")))
            ->messages());
  };
  CHECK((messages("").size() == 3 && messages("")[0]["content"] == "So."));
  CHECK(messages("roles must alternate")[2]["role"] == "assistant");
  CHECK(messages("message.content and message.thinking")[0]["thinking"] == "Hm.\n\nSo.");
}

TEST_CASE("a prefill continues the answer, and the prompt must end in it") {
  const Request request =
      try_request(
          Api::Messages,
          R"({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Well, "}]})")
          .value();
  CHECK(request.prefill() == "Well, ");
  for (const char* prompt : {"<think></think>Well, ", "<think></think>Well,"}) {
    CHECK_THAT(respond(request.reply(prompt).value(), {"yes"}),
               mentions(R"({"text":"yes","type":"text"})"));
  }
  CHECK_THAT(error_of(request.reply("<think>")), mentions("must end in it"));
}

TEST_CASE("each API's switch for thinking reaches the template") {
  const auto options = [](Api api, const char* fields) {
    return Json(try_request(api, fields).value().template_options());
  };
  CHECK(options(Api::Messages, R"({"thinking": {"type": "disabled"}})") ==
        R"({"enable_thinking": false, "thinking": false})"_json);
  CHECK(options(Api::Responses, R"({"reasoning": {"effort": "low"}})")["reasoning_effort"] ==
        "low");
  CHECK(
      options(
          Api::Chat,
          R"({"reasoning_effort": "none", "chat_template_kwargs": {"thinking": 1}})")["thinking"] ==
      1);
  CHECK(options(Api::Chat, "{}").empty());
}

TEST_CASE("a field that is not obeyed is refused by name") {
  const auto [api, fields, name] = GENERATE(table<Api, const char*, const char*>(
      {{Api::Chat, R"({"functions": [{"name": "f"}]})", "functions"},
       {Api::Chat, R"({"messages": []})", "messages"},
       {Api::Chat, R"({"messages": [{"role": "function"}]})", "messages[0].role"},
       {Api::Chat, R"({"messages": [{"role": "user", "content": 1}]})", "messages[0].content"},
       {Api::Chat, R"({"modalities": ["text", "audio"]})", "modalities[1]"},
       {Api::Chat, R"({"top_logprobs": 2})", "top_logprobs"},
       {Api::Chat, R"({"chat_template_kwargs": {"tools": []}})", "chat_template_kwargs.tools"},
       {Api::Chat, R"({"response_format": {"type": "regex"}})", "response_format.type"},
       {Api::Chat, R"({"response_format": {"type": "json_object"}, "min_tokens": 5})",
        "response_format"},
       {Api::Chat, R"({"messages": [{"role": "assistant", "function_call": {"name": "f"}}]})",
        "messages[0].function_call"},
       {Api::Chat, R"({"response_format": {"type": "json_schema", "json_schema": {}}})",
        "response_format.json_schema.schema"},
       {Api::Chat, R"({"tools": [{"name": "f"}], "tool_choice": "required", "ignore_eos": true})",
        "tool_choice"},
       {Api::Chat,
        R"({"messages": [{"role": "assistant", "tool_calls": [{"function": {"name": "f"}}]}]})",
        "messages"},
       {Api::Responses, R"({"input": [{"type": "web_search_call"}]})", "input[0].type"},
       {Api::Responses,
        R"({"tools": [{"type": "namespace", "name": "a", "tools": [{"type": "namespace", "name": "b"}]}]})",
        "tools[0].tools[0]"},
       {Api::Completions, R"({"prompt": []})", "prompt"},
       {Api::Completions, R"({"prompt": ["a", 1]})", "prompt[1]"},
       {Api::Completions, R"({"prompt": [[1], []]})", "prompt[1]"},
       {Api::Messages, R"({"n": 2})", "n"},
       {Api::Messages, R"({"thread": {"type": "create"}})", "thread"},
       {Api::Responses, R"({"previous_response_id": "r"})", "previous_response_id"},
       {Api::Responses, R"({"background": true})", "background"},
       {Api::Responses, R"({"input": [{"id": "msg_1"}]})", "input[0]"},
       {Api::Responses, R"({"tool_choice": {"type": "web_search"}})", "tool_choice"},
       {Api::Completions, R"({"echo": true})", "echo"},
       {Api::Completions, R"({"best_of": 3})", "best_of"},
       {Api::Completions, R"({"prompt": [1, 99]})", "prompt[1]"},
       {Api::Completions, R"({"prompt": ["a", "b"], "n": 128})", "prompt"}}));
  CHECK(ApiError::bad_request(try_request(api, fields).error()).param == name);
}

TEST_CASE("a field that asks for nothing is not refused") {
  CHECK(try_request(Api::Chat, R"({"functions": [], "function_call": "", "echo": false})"));
  CHECK(try_request(Api::Messages, R"({"n": 1, "best_of": 1})"));
  CHECK(try_request(Api::Completions, R"({"n": 2, "best_of": 2, "logprobs": false})"));
}

TEST_CASE("a custom tool, and its call in the history, are a function's with one input") {
  const auto [api, body] = GENERATE(table<Api, const char*>(
      {{Api::Chat,
        R"({"tools": [{"type": "custom", "custom": {"name": "run", "format": {"type": "grammar", "grammar": {"definition": "start: A"}}}}],
        "tool_choice": {"type": "custom", "custom": {"name": "run"}}, "messages": [
        {"role": "assistant", "content": [{"type": "refusal", "refusal": "So."}], "tool_calls": [{"id": "c", "custom": {"name": "run", "input": "a"}}]},
        {"role": "tool", "tool_call_id": "c", "content": "Ok."}]})"},
       {Api::Responses,
        R"({"tools": [{"type": "custom", "name": "run", "format": {"type": "grammar", "definition": "start: A"}}], "input": [
        {"type": "reasoning", "summary": []}, {"id": "m", "role": "assistant", "content": [{"type": "output_text", "text": "So."}]},
        {"type": "custom_tool_call", "call_id": "c", "name": "run", "input": "a"},
        {"type": "custom_tool_call_output", "call_id": "c", "output": "Ok."}]})"}}));
  const Request request = try_request(api, body).value();
  CHECK(Json(request.messages()) == R"([{"role": "assistant", "content": "So.",
     "tool_calls": [{"id": "c", "type": "function", "function": {"name": "run", "arguments": {"input": "a"}}}]},
    {"role": "tool", "content": "Ok.", "name": "run", "tool_call_id": "c"}])"_json);
  CHECK_THAT(request.tools()[0]["function"]["parameters"]["properties"]["input"].dump(),
             mentions("start: A"));
}

TEST_CASE("two namespaces' tools of one name are told apart in the choice and the history") {
  const Request request = try_request(Api::Responses, R"({"tools": [
    {"type": "namespace", "name": "a", "tools": [{"type": "function", "name": "ls"}]},
    {"type": "namespace", "name": "b", "tools": [{"type": "function", "name": "ls"}]}],
    "tool_choice": {"type": "function", "namespace": "b", "name": "ls"}, "input": [
    {"type": "function_call", "call_id": "c", "namespace": "a", "name": "ls", "arguments": "[]"},
    {"type": "function_call_output", "call_id": "c", "output": ""}]})")
                              .value();
  CHECK(request.messages()[0]["tool_calls"][0]["function"].dump() ==
        R"({"name":"a__ls","arguments":{}})");
  CHECK_THAT(request.reply("").value().constraint().value(),
             mentions("b__ls") && !mentions("a__ls"));
}

TEST_CASE("a model that would be served wrongly is refused before its template runs") {
  const Checkpoint<> unknown = model("{{ message.tool_calls }}");
  CHECK_THAT(error_of(try_request(Api::Chat, R"({"tools": [{"name": "f"}]})", unknown)),
             mentions("family"));
  CHECK(try_request(Api::Chat, "{}", unknown));
}

TEST_CASE("an object keeps its order and its last value, however many keys it has") {
  std::string body = R"({"prompt": "x", "z": {"b": {"c": 1}, "a": {"c": 2}, "b": 3)";
  for (int key = 0; key < 100000; ++key) body += ", \"" + std::to_string(key) + "\": 0";
  const Request request = Request::read(model(), body + "}}", Api::Completions).value();
  CHECK(request.body()["z"].size() == 100002);
  CHECK(request.body()["z"].dump().substr(0, 25) == R"({"b":3,"a":{"c":2},"0":0,)");
}

}  // namespace request_test
