#pragma once

/// The response of OpenAI's chat completions. Needs nlohmann/json: link tokenstop::message.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <ctime>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "chat_request.hpp"
#include "delta.hpp"
#include "detail/writer/wire.hpp"
#include "logprob.hpp"
#include "message_reader.hpp"
#include "row_delta.hpp"

namespace tokenstop {

/// Turns the deltas of a request's rows into the bytes of its response: server-sent events if it
/// asked for a stream, and otherwise nothing until the last delta, which gives one JSON object.
///
///     Stream stream(request.rules);
///     OpenAiWriter writer(request);
///     while (!stream.finished()) {
///       const auto id = sample(stream);
///       send(writer.write(stream.push(id, model.piece(id))));
///     }
class OpenAiWriter {
 public:
  /// Throws Error if the request has `raw_bytes`, or no choices. It need not outlive the writer.
  template <class Token>
  explicit OpenAiWriter(const ChatRequest<Token>& request,
                        CallDelivery delivery = CallDelivery::Streamed)
      : options_(request.response),
        choices_(options_.choices, Choice(MessageReader(request, delivery))),
        unfinished_(options_.choices) {
    if (choices_.empty()) detail::raise(Error("OpenAiWriter: the response has no choices"));
  }

  /// Give it every delta of each choice's row. A payload that converts to a Logprob is sent, if the
  /// request asks and the token is the answer's. A row that ends as Cancelled or Error fails.
  template <class Token, class Payload>
  std::string write(const Delta<Token, Payload>& delta, std::size_t choice = 0) {
    return write_delta(delta, choice, {});
  }
  template <class Token, class Payload>
  std::string write(const RowDelta<Token, Payload>& delta, std::size_t choice = 0) {
    return write_delta(delta, choice, delta.message);
  }

  /// Ends the response with an error, which is a stream's last event or else the whole body.
  std::string fail(std::string_view message) {
    if (finished()) return {};
    failed_ = true;
    return frame(error_body(500, message));
  }

  /// Once it has, `write` and `fail` give nothing.
  bool finished() const noexcept { return failed_ || unfinished_ == 0; }
  bool failed() const noexcept { return failed_; }

  /// The body to send with an HTTP status of 400 or more.
  static std::string error_body(int status, std::string_view message) {
    const char* const type = status < 500 ? "invalid_request_error" : "server_error";
    return detail::to_wire({{"error", {{"message", message}, {"type", type}, {"code", status}}}});
  }

 private:
  using Json = nlohmann::json;
  using Kind = MessageEvent::Kind;

  struct Choice {
    explicit Choice(MessageReader given) : reader(std::move(given)) {}

    /// As in OpenAI's own responses, a call with no words has null, and no words at all have "".
    bool has_content() const { return !has_call || !reader.message().answer.empty(); }

    MessageReader reader;
    Json logprobs;          // those yet to be sent; null if there are to be none
    bool has_call = false;  // a whole one, or one that was cut
    bool has_ended = false;
  };

  template <class Token, class Payload>
  std::string write_delta(const Delta<Token, Payload>& delta, std::size_t index,
                          std::string_view why) {
    if (index >= choices_.size())
      detail::raise(Error("OpenAiWriter::write: there is no choice " + std::to_string(index)));
    Choice& choice = choices_[index];
    if (failed_ || choice.has_ended) return {};

    const std::vector<MessageEvent>& events = choice.reader.read(delta);
    choice.has_call |= std::any_of(events.begin(), events.end(), [](const MessageEvent& event) {
      return event.kind == Kind::CallWhole || event.kind == Kind::CallCut;
    });
    if constexpr (std::is_convertible_v<const Payload&, Logprob>) {
      if (options_.logprobs) add_logprobs(delta.payloads, delta.channels, choice.logprobs);
    }
    std::string bytes = options_.stream ? roles() : "";
    if (options_.stream) bytes += chunks(index, events);

    const auto reason = choice.reader.message().reason;
    if (const auto failure = detail::failure_of(reason, why)) return bytes + fail(*failure);
    if (!reason) return bytes;
    choice.has_ended = true;
    completion_tokens_ += delta.sampled;
    reasoning_tokens_ += delta.reasoning_tokens;
    if (options_.stream) bytes += last_chunk(index);
    if (--unfinished_ == 0) bytes += options_.stream ? end_of_stream() : whole_response();
    return bytes;
  }

  template <class Payload>
  void add_logprobs(Span<Payload> payloads, Span<const Channel> channels, Json& list) const {
    assert(channels.empty() || channels.size() == payloads.size());
    if (list.is_null()) list = Json::array();
    for (std::size_t at = 0; at < payloads.size(); ++at) {
      if (!channels.empty() && channels[at] != Channel::Answer) continue;
      const Logprob& token = std::as_const(payloads[at]);
      Json& top = list.emplace_back(describe(token))["top_logprobs"] = Json::array();
      for (const Logprob& other : token.top) {
        if (top.size() < options_.top_logprobs) top.push_back(describe(other));
      }
    }
  }

  static Json describe(const Logprob& token) {
    constexpr float least = -9999;  // OpenAI's word for "never"; JSON has no infinity or NaN
    return {{"token", token.piece},
            {"logprob", token.logprob > least ? (std::min)(token.logprob, 0.0F) : least},
            {"bytes", std::vector<unsigned char>(token.piece.begin(), token.piece.end())}};
  }

  static Json take_logprobs(Choice& choice) {
    if (choice.logprobs.is_null()) return nullptr;
    return {{"content", std::exchange(choice.logprobs, Json::array())}, {"refusal", nullptr}};
  }

  static Json describe_call(std::string_view id, std::string_view name, std::string_view json) {
    return {{"id", id}, {"type", "function"}, {"function", {{"name", name}, {"arguments", json}}}};
  }

  /// OpenAI's client needs the choices to begin in order, and counts twice any logprob that is in
  /// a choice's first chunk.
  std::string roles() {
    std::string bytes;
    for (; begun_ < choices_.size(); ++begun_) bytes += chunk(begun_, {{"role", "assistant"}});
    return bytes;
  }

  /// The API cannot take a call back, so its verdict is not sent.
  static Json delta_of(const MessageEvent& event) {
    if (event.kind == Kind::Reasoning) return {{"reasoning_content", event.text}};
    if (event.kind == Kind::Answer) return {{"content", event.text}};
    Json call;
    if (event.kind == Kind::CallBegin) call = describe_call(event.id, event.text, "");
    if (event.kind == Kind::CallArguments) call["function"]["arguments"] = event.text;
    if (call.is_null()) return nullptr;
    call["index"] = event.index;
    return {{"tool_calls", Json::array({call})}};
  }

  std::string chunks(std::size_t index, const std::vector<MessageEvent>& events) {
    Choice& choice = choices_[index];
    std::string bytes;
    for (const MessageEvent& event : events) {
      const Json delta = delta_of(event);
      if (delta.is_null()) continue;
      bytes += chunk(index, delta, event.kind == Kind::Answer ? take_logprobs(choice) : Json());
    }
    // A token can leave after its text, or have none.
    if (!choice.logprobs.empty()) bytes += chunk(index, Json::object(), take_logprobs(choice));
    return bytes;
  }

  std::string last_chunk(std::size_t index) {
    Choice& choice = choices_[index];
    const Message& message = choice.reader.message();
    Json delta = Json::object();
    if (message.answer.empty() && choice.has_content()) delta["content"] = "";
    return chunk(index, delta, take_logprobs(choice), message.openai_finish_reason());
  }

  std::string chunk(std::size_t index, const Json& delta, const Json& logprobs = {},
                    const Json& finish_reason = {}) const {
    const Json choice = {{"index", index},
                         {"delta", delta},
                         {"logprobs", logprobs},
                         {"finish_reason", finish_reason}};
    return frame(body(Json::array({choice}), false));
  }

  std::string end_of_stream() const {
    return (options_.include_usage ? frame(body(Json::array(), true)) : "") + frame("[DONE]");
  }

  std::string whole_response() {
    Json choices = Json::array();
    for (Choice& choice : choices_) {
      const Message& said = choice.reader.message();
      Json message = {{"role", "assistant"}, {"content", nullptr}};
      if (choice.has_content()) message["content"] = said.answer;
      if (!said.reasoning.empty()) message["reasoning_content"] = said.reasoning;
      for (const ToolCall& call : said.calls)
        message["tool_calls"].push_back(describe_call(call.id, call.name, call.arguments));
      choices.push_back({{"index", choices.size()},
                         {"message", std::move(message)},
                         {"logprobs", take_logprobs(choice)},
                         {"finish_reason", said.openai_finish_reason()}});
    }
    return body(std::move(choices), true);
  }

  std::string body(Json choices, bool has_usage) const {
    Json json = {{"id", id_},
                 {"object", options_.stream ? "chat.completion.chunk" : "chat.completion"},
                 {"created", created_},
                 {"model", options_.model},
                 {"choices", std::move(choices)}};
    if (has_usage) {
      json["usage"] = {{"prompt_tokens", options_.prompt_tokens},
                       {"completion_tokens", completion_tokens_},
                       {"total_tokens", options_.prompt_tokens + completion_tokens_},
                       {"completion_tokens_details", {{"reasoning_tokens", reasoning_tokens_}}}};
    }
    return detail::to_wire(json);
  }

  std::string frame(const std::string& data) const {
    return options_.stream ? "data: " + data + "\n\n" : data;
  }

  ResponseOptions options_;
  std::string id_ = "chatcmpl-" + detail::random_response_id();
  std::time_t created_ = std::time(nullptr);
  std::vector<Choice> choices_;
  std::size_t begun_ = 0;
  std::size_t unfinished_;
  std::size_t completion_tokens_ = 0;
  std::size_t reasoning_tokens_ = 0;
  bool failed_ = false;
};

}  // namespace tokenstop
