// tests/external/llama/writers_test.py compares the writers with the clients' own accumulators.

#include <cmath>
#include <tokenstop/anthropic.hpp>
#include <tokenstop/openai.hpp>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"
#include "../support/replies.hpp"

namespace writer_test {
namespace {

using namespace tokenstop;
using replies::each;
using Json = nlohmann::json;
using Pieces = std::vector<std::string>;

Expected<ChatRequest<>> try_request(std::string_view body) {
  static const auto model = Checkpoint<>::from_vocabulary({"", ""}, {}, {0}, "<tool_call>").value();
  Json json = Json::parse(body);
  if (!json.contains("tools")) json["tools"] = {{{"name", "f"}}};
  return read_chat_request(json.dump(), model, "");
}
ChatRequest<> request_of(std::string_view body) { return try_request(body).value(); }

template <class Writer>
std::string respond(std::string_view body, const Pieces& pieces, Reason ending = Reason::Stop,
                    CallDelivery delivery = CallDelivery::Streamed) {
  ChatRequest<> request = request_of(body);
  request.response.prompt_tokens = 7;
  Stream stream(request.rules);
  Writer writer(request, delivery);
  std::string bytes;
  for (const std::string& piece : pieces) bytes += writer.write(stream.push(1, piece));
  bytes += writer.write(stream.finish(ending));
  CHECK(writer.finished());
  CHECK(writer.failed() == (ending == Reason::Cancelled || ending == Reason::Error));
  CHECK(writer.write(stream.finish(ending)) + writer.fail("late") == "");
  return bytes;
}

constexpr std::string_view streamed = R"({"stream": true})";

Pieces agents_turn() {
  return {"<think>Hm", ".</think>", "So:", R"(<tool_call>{"name": "f", "arguments": {"n": 1.)",
          "10}}</tool_call>"};
}

TEST_CASE("a request says how it wants its response") {
  const ResponseOptions options = request_of(R"({"model": "m", "stream": true, "n": 2,
    "stream_options": {"include_usage": true}, "logprobs": true, "top_logprobs": 3})")
                                      .response;
  CHECK((options.model == "m" && options.choices == 2 && options.top_logprobs == 3));
  CHECK((options.stream && options.include_usage && options.logprobs));
  CHECK_THAT(error_of(try_request(R"({"n": 129})")), mentions("from 1 to 128"));
  CHECK_THAT(error_of(try_request(R"({"top_logprobs": 21})")), mentions("from 0 to 20"));
  CHECK_THAT(error_of(try_request(R"({"stream_options": 1})")), mentions("must be an object"));
  CHECK_THAT(error_of(try_request(Json{{"model", std::string(1025, 'm')}}.dump())),
             mentions("limit of 1024 bytes"));
}

TEST_CASE("OpenAI's response, whole and streamed") {
  const Json whole = Json::parse(respond<OpenAiWriter>("{}", agents_turn()));
  const Json& message = whole["choices"][0]["message"];
  CHECK((message["reasoning_content"] == "Hm." && message["content"] == "So:"));
  CHECK(message["tool_calls"][0]["function"]["arguments"] == R"({"n": 1.10})");
  CHECK(whole["choices"][0]["finish_reason"] == "tool_calls");
  CHECK(whole["usage"]["total_tokens"] == 12);

  const std::string chunks = respond<OpenAiWriter>(
      R"({"stream": true, "stream_options": {"include_usage": true}})", agents_turn());
  CHECK(each(chunks, "/choices/0/delta")[0] == Json{{"role", "assistant"}});
  CHECK(each(chunks, "/choices/0/delta/reasoning_content") == Json::array({"Hm", "."}));
  CHECK(each(chunks, "/choices/0/delta/tool_calls/0/index") == Json::array({0, 0, 0}));
  CHECK(each(chunks, "/usage") == Json::array({whole["usage"]}));
  CHECK(chunks.substr(chunks.rfind("data")) == "data: [DONE]\n\n");
}

TEST_CASE("Anthropic's response, whole and streamed") {
  const std::string body = respond<AnthropicWriter>("{}", agents_turn());
  CHECK_THAT(body, mentions(R"("input":{"n": 1.10})"));  // the digits are the model's
  const Json whole = Json::parse(body);
  CHECK((whole["content"][0]["thinking"] == "Hm." && whole["content"][1]["text"] == "So:"));
  CHECK((whole["stop_reason"] == "tool_use" && whole["usage"]["input_tokens"] == 7));

  const std::string events = respond<AnthropicWriter>(streamed, agents_turn());
  CHECK(each(events, "/content_block/type") == Json::array({"thinking", "text", "tool_use"}));
  CHECK(each(events, "/index") == Json::array({0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 2}));
  CHECK(each(events, "/delta/signature") == Json::array({whole["content"][0]["signature"]}));
  CHECK(each(events, "/usage") == Json::array({whole["usage"]}));
  CHECK(each(respond<AnthropicWriter>(R"({"stream": true, "stop": "b"})", {"abc"}),
             "/delta/stop_sequence") == Json::array({"b"}));
}

TEST_CASE("a cut call is no content, and no call unless it was streamed") {
  const Pieces cut = {R"(<tool_call>{"name": "f", "arguments": {"a": "b)"};
  const Json choice = Json::parse(respond<OpenAiWriter>("{}", cut, Reason::Length))["choices"][0];
  CHECK(choice["message"] == Json{{"role", "assistant"}, {"content", nullptr}});
  CHECK(choice["finish_reason"] == "length");
  CHECK(Json::parse(respond<AnthropicWriter>("{}", cut, Reason::Length))["content"].empty());
  CHECK(each(respond<AnthropicWriter>(streamed, cut, Reason::Length), "/index").size() == 3);
  CHECK(each(respond<AnthropicWriter>(streamed, cut, Reason::Length, CallDelivery::Whole), "/index")
            .empty());
  CHECK(Json::parse(respond<OpenAiWriter>("{}", {}))["choices"][0]["message"]["content"] == "");
  CHECK(each(respond<OpenAiWriter>(streamed, {}), "/choices/0/delta/content") == Json::array({""}));
}

TEST_CASE("a call is sent only once it is whole, unless the request asks for fragments") {
  const auto fragments = [](std::string_view body, CallDelivery delivery) {
    const std::string chunks = respond<OpenAiWriter>(body, agents_turn(), Reason::Stop, delivery);
    return each(chunks, "/choices/0/delta/tool_calls/0/function/arguments").back();
  };
  const auto usual = CallDelivery::Requested;
  CHECK(fragments(streamed, usual) == R"({"n": 1.10})");
  const char* const eager =
      R"({"stream": true, "tools": [{"name": "f", "eager_input_streaming": true}]})";
  CHECK(fragments(eager, usual) == "1.10}");
  CHECK(fragments(eager, CallDelivery::Whole) == R"({"n": 1.10})");
  CHECK(fragments(R"({"stream": true, "tool_stream": true})", usual) == "1.10}");
}

TEMPLATE_TEST_CASE("a stream that holds a call shows that it is alive", "", OpenAiWriter,
                   AnthropicWriter) {
  const ChatRequest request = request_of(streamed);
  Stream stream(request.rules);
  TestType writer(request);
  writer.write(stream.push(1, R"(<tool_call>{"name": "f", "arguments": {"a": ")"));
  for (int round = 0; round < 5; ++round) {
    std::string bytes;
    for (int token = 0; token < 32; ++token) bytes += writer.write(stream.push(1, "secret"));
    CHECK_THAT(bytes, mentions("data: {") && !mentions("secret"));
  }
}

TEMPLATE_TEST_CASE("a call that was begun and is none fails the response", "", OpenAiWriter,
                   AnthropicWriter) {
  const ChatRequest request = request_of(R"({"stream": true, "tool_stream": true})");
  Stream stream(request.rules);
  TestType writer(request);
  writer.write(stream.push(1, R"(<tool_call>{"name": "f", "arguments": {"a": )"));
  const std::string last = writer.write(stream.push(1, "True}}</tool_call>"));
  CHECK(writer.failed());
  CHECK(each(last, "/error/message").size() == 1);
  CHECK_THAT(last, !mentions("content_block_stop"));
}

TEST_CASE("a row that fails ends its response with an error") {
  const Reason reason = GENERATE(Reason::Cancelled, Reason::Error);
  CHECK(Json::parse(respond<OpenAiWriter>("{}", {"a"}, reason))["error"]["code"] == "server_error");
  CHECK(each(respond<OpenAiWriter>(streamed, {"a"}, reason), "/error/type") ==
        Json::array({"server_error"}));
  CHECK(each(respond<AnthropicWriter>(streamed, {"a"}, reason), "/type").back() == "error");

  RowDelta<> delta;
  delta.reason = reason;
  delta.message = "no memory\xFF";
  CHECK(Json::parse(AnthropicWriter(request_of("{}")).write(delta))["error"]["message"] ==
        "no memory\xEF\xBF\xBD");
  CHECK_THAT(OpenAiWriter(request_of("{}")).write(delta), mentions("no memory"));
  CHECK_THAT(OpenAiWriter::error_body(400, ""), mentions("invalid_request_error"));
  CHECK_THAT(AnthropicWriter::error_body(413, ""), mentions("request_too_large"));
}

TEST_CASE("an engine that has one row, or no logprobs, fails a request for more") {
  for (const auto& [body, field] :
       {std::pair{R"({"n": 2})", "n"}, {R"({"logprobs": true})", "logprobs"}}) {
    const ChatRequest request = request_of(body);
    OpenAiWriter writer(request);
    CHECK(Json::parse(writer.write(Stream(request.rules).finish(Reason::Stop)))["error"]["param"] ==
          field);
    CHECK(writer.status() == 400);
  }
}

TEST_CASE("choices begin in order, and their first chunks have no logprobs") {
  const auto request =
      request_of(R"({"stream": true, "n": 2, "logprobs": true, "top_logprobs": 1})");
  OpenAiWriter writer(request);
  Stream<std::int32_t, Logprob> stream(request.rules);
  const auto delta = stream.push(1, "\xC2\x9B", {"\xC2\x9B", -1, {{"\xC2", -INFINITY}, {"b", -2}}});
  const std::string chunks = writer.write(delta, 1);
  CHECK(each(chunks, "/choices/0/index") == Json::array({0, 1, 1}));
  CHECK(each(chunks, "/choices/0/logprobs/content/0/top_logprobs") ==
        Json::parse(R"([[{"token": "\ufffd", "bytes": [194], "logprob": -9999}]])"));
  CHECK_THAT(chunks, mentions(R"("content":"\u009b")"));
  CHECK_THROWS_WITH(writer.write(delta, 2), mentions("no choice 2"));
  writer.write(stream.finish(Reason::Stop), 1);
  CHECK(!writer.finished());
}

TEST_CASE("logprobs are those of the answer's tokens") {
  const auto request = request_of(R"({"logprobs": true})");
  OpenAiWriter writer(request);
  Stream<std::int32_t, Logprob> stream(request.rules);
  for (const char* piece : {"<think>", "Hm.", "</think>", "Hi"})
    writer.write(stream.push(1, piece, {piece, -1}));
  const Json whole = Json::parse(writer.write(stream.finish(Reason::Stop)));
  CHECK(whole["choices"][0]["logprobs"]["content"] ==
        R"([{"token": "Hi", "bytes": [72, 105], "logprob": -1, "top_logprobs": []}])"_json);
}

}  // namespace
}  // namespace writer_test
