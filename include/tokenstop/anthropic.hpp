#pragma once

/// The response of Anthropic's messages. Needs nlohmann/json: link tokenstop::message.

#include <nlohmann/json.hpp>

#include <cassert>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "chat_request.hpp"
#include "delta.hpp"
#include "detail/writer/wire.hpp"
#include "message_reader.hpp"
#include "row_delta.hpp"

namespace tokenstop {

/// Turns the deltas of a request's one row into the bytes of its response: server-sent events if it
/// asked for a stream, and otherwise nothing until the last delta, which gives one JSON object.
///
///     Stream stream(request.rules);
///     AnthropicWriter writer(request);
///     while (!stream.finished()) {
///       const auto id = sample(stream);
///       send(writer.write(stream.push(id, model.piece(id))));
///     }
class AnthropicWriter {
 public:
  /// Throws Error if the request has `raw_bytes`. It need not outlive the writer.
  template <class Token>
  explicit AnthropicWriter(const ChatRequest<Token>& request,
                           CallDelivery delivery = CallDelivery::Streamed)
      : options_(request.response),
        reader_(request, options_.stream ? delivery : CallDelivery::Whole) {}

  /// Give it every delta of the row. A row that ends as Cancelled or Error fails.
  template <class Token, class Payload>
  std::string write(const Delta<Token, Payload>& delta) {
    return write_delta(delta, {});
  }
  template <class Token, class Payload>
  std::string write(const RowDelta<Token, Payload>& delta) {
    return write_delta(delta, delta.message);
  }

  /// Ends the response with an error, which is a stream's last event or else the whole body.
  std::string fail(std::string_view message) {
    if (finished_) return {};
    finished_ = failed_ = true;
    return options_.stream ? event("error", error(500, message)) : error_body(500, message);
  }

  /// Once it has, `write` and `fail` give nothing.
  bool finished() const noexcept { return finished_; }
  bool failed() const noexcept { return failed_; }

  /// The body to send with an HTTP status of 400 or more.
  static std::string error_body(int status, std::string_view message) {
    return detail::to_wire(error(status, message));
  }

 private:
  using Json = nlohmann::json;
  using Kind = MessageEvent::Kind;

  template <class Token, class Payload>
  std::string write_delta(const Delta<Token, Payload>& delta, std::string_view why) {
    if (finished_) return {};
    std::string bytes;
    if (options_.stream && !std::exchange(has_begun_, true))
      bytes = event("message_start", {{"message", empty_message()}});
    for (const MessageEvent& next : reader_.read(delta)) {
      if (options_.stream) {
        bytes += stream(next);
      } else {
        gather(next);
      }
    }

    const auto reason = reader_.message().reason;
    if (const auto failure = detail::failure_of(reason, why)) return bytes + fail(*failure);
    if (!reason) return bytes;
    finished_ = true;
    const Json usage = {{"input_tokens", options_.prompt_tokens},
                        {"output_tokens", delta.sampled},
                        {"output_tokens_details", {{"thinking_tokens", delta.reasoning_tokens}}}};
    if (!options_.stream) return whole_response(usage);
    bytes += close_block();
    bytes += event("message_delta", {{"delta", ending()}, {"usage", usage}});
    return bytes + event("message_stop", Json::object());
  }

  static bool is_text(Kind kind) { return kind == Kind::Reasoning || kind == Kind::Answer; }

  /// The API cannot take a call back, so any verdict only closes its block.
  std::string stream(const MessageEvent& next) {
    if (next.kind == Kind::CallBegin) return open_block(next);
    if (next.kind == Kind::CallArguments) {
      assert(open_ == Kind::CallBegin);
      return add_to_block("input_json_delta", "partial_json", next.text);
    }
    if (!is_text(next.kind)) return close_block();
    const std::string start = open_ == next.kind ? "" : open_block(next);
    return start + (next.kind == Kind::Answer
                        ? add_to_block("text_delta", "text", next.text)
                        : add_to_block("thinking_delta", "thinking", next.text));
  }

  std::string open_block(const MessageEvent& first) {
    const std::string stop = close_block();
    open_ = first.kind;
    Json block = describe(first, "");
    if (first.kind == Kind::CallBegin) block["input"] = Json::object();
    return stop + event("content_block_start", {{"index", index_}, {"content_block", block}});
  }

  std::string add_to_block(const char* type, const char* key, const std::string& text) const {
    return event("content_block_delta",
                 {{"index", index_}, {"delta", {{"type", type}, {key, text}}}});
  }

  std::string close_block() {
    if (!std::exchange(open_, std::nullopt)) return {};
    return event("content_block_stop", {{"index", index_++}});
  }

  void gather(const MessageEvent& next) {
    if (is_text(next.kind) && !blocks_.empty() && blocks_.back().kind == next.kind) {
      blocks_.back().text += next.text;
    } else if (is_text(next.kind) || next.kind == Kind::CallBegin) {
      blocks_.push_back(next);
    }
  }

  std::string whole_response(const Json& usage) const {
    const std::vector<ToolCall>& calls = reader_.message().calls;
    std::string content;
    for (const MessageEvent& block : blocks_) {
      if (!content.empty()) content += ',';
      const Json json = describe(block, block.text);
      assert(is_text(block.kind) || block.index < calls.size());
      content += is_text(block.kind) ? detail::to_wire(json)
                                     : with_member(json, "input", calls[block.index].arguments);
    }
    Json message = empty_message();
    message.erase("content");
    message.update(ending());
    message["usage"] = usage;
    return with_member(message, "content", '[' + content + ']');
  }

  /// The value goes in as it is, since parsing a call's arguments would round their numbers.
  static std::string with_member(const Json& object, const std::string& key,
                                 const std::string& value) {
    assert(object.is_object() && !object.empty());
    std::string text = detail::to_wire(object);
    text.pop_back();
    return text + ",\"" + key + "\":" + value + '}';
  }

  /// The block that an event begins, less a call's input.
  static Json describe(const MessageEvent& first, std::string_view text) {
    if (first.kind == Kind::Answer) return {{"type", "text"}, {"text", text}};
    if (first.kind == Kind::Reasoning)
      return {{"type", "thinking"}, {"thinking", text}, {"signature", ""}};
    return {{"type", "tool_use"}, {"id", first.id}, {"name", first.text}};
  }

  Json empty_message() const {
    return {{"id", "msg_" + detail::random_response_id()},
            {"type", "message"},
            {"role", "assistant"},
            {"model", options_.model},
            {"content", Json::array()},
            {"stop_reason", nullptr},
            {"stop_sequence", nullptr},
            {"usage", {{"input_tokens", options_.prompt_tokens}, {"output_tokens", 0}}}};
  }

  Json ending() const {
    const Message& message = reader_.message();
    const std::string_view reason = message.anthropic_stop_reason();
    return {{"stop_reason", reason},
            {"stop_sequence", reason == "stop_sequence" ? Json(message.stop_string) : Json()}};
  }

  static Json error(int status, std::string_view message) {
    const char* type = status < 500 ? "invalid_request_error" : "api_error";
    for (const auto& [code, own] : {std::pair<int, const char*>(401, "authentication_error"),
                                    {403, "permission_error"},
                                    {404, "not_found_error"},
                                    {413, "request_too_large"},
                                    {429, "rate_limit_error"},
                                    {503, "overloaded_error"},
                                    {529, "overloaded_error"}}) {
      if (status == code) type = own;
    }
    return {{"type", "error"}, {"error", {{"type", type}, {"message", message}}}};
  }

  static std::string event(const std::string& type, Json data) {
    data["type"] = type;
    return "event: " + type + "\ndata: " + detail::to_wire(data) + "\n\n";
  }

  ResponseOptions options_;
  MessageReader reader_;
  std::vector<MessageEvent> blocks_;  // of a whole response: each one's events, joined
  std::optional<Kind> open_;          // of a stream: the event that began the open block,
  std::size_t index_ = 0;             // and that block's index, or the next one's
  bool has_begun_ = false;
  bool finished_ = false;
  bool failed_ = false;
};

}  // namespace tokenstop
