#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "response.hpp"

namespace tokenstop::detail {

/// The shape of Anthropic's API, whose one message is a list of blocks.
class Blocks {
  using Json = nlohmann::json;

 public:
  explicit Blocks(const Response& response)
      : id_(response.options.id.empty() ? "msg_" + random_response_id() : response.options.id) {}

  void begin(Response& out) const {
    Json start =
        message(out, {{"stop_reason", nullptr}, {"stop_sequence", nullptr}}, prompt_usage(out));
    start["content"] = Json::array();
    event(out, "message_start", {{"message", std::move(start)}});
  }

  void open(Response& out, std::size_t /*choice*/, const Block& block) {
    Json start = describe(block, "", "");
    if (block.kind == Block::Call) start["input"] = Json::object();
    event(out, "content_block_start", {{"index", index_}, {"content_block", std::move(start)}});
    constexpr const char* deltas[] = {R"(thinking_delta","thinking":)", R"(text_delta","text":)",
                                      R"(input_json_delta","partial_json":)"};
    delta_start_ =
        "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":" +
        std::to_string(index_) + R"(,"delta":{"type":")" + deltas[block.kind];
  }

  void add(Response& out, std::size_t /*choice*/, const Block& /*block*/,
           std::string_view text) const {
    append_text(out.bytes += delta_start_, text);
    out.bytes += "}}\n\n";
  }

  void close(Response& out, std::size_t /*choice*/, const Block& block) {
    if (block.kind == Block::Reasoning) {
      event(
          out, "content_block_delta",
          {{"index", index_}, {"delta", {{"type", "signature_delta"}, {"signature", signature}}}});
    }
    event(out, "content_block_stop", {{"index", index_++}});
  }

  static void end_step(Response& /*out*/, std::size_t /*choice*/) {}
  static void pulse(Response& out, std::size_t /*choice*/) { event(out, "ping", Json::object()); }

  static void end_choice(Response& out, std::size_t /*choice*/) {
    event(out, "message_delta", {{"delta", ending(out)}, {"usage", usage(out)}});
  }

  static void end(Response& out) { event(out, "message_stop", Json::object()); }

  void write_whole(Response& out, const Tools& /*tools*/) const {
    std::string content;
    for (const Block& block : out.choices[0].blocks) {
      if (!content.empty()) content += ',';
      const std::string json = to_wire(describe(block, block.text, signature));
      content += block.kind == Block::Call ? with_member(json, "input", block.text) : json;
    }
    out.bytes +=
        with_member(to_wire(message(out, ending(out), usage(out))), "content", '[' + content + ']');
  }

  static void fail(Response& out, const ApiError& error) {
    if (out.options.stream) return event(out, "error", error.json(Api::Messages));
    out.bytes += error.body(Api::Messages);
  }

 private:
  /// Some clients drop thinking that has none. Nothing checks it.
  static constexpr std::string_view signature = "unsigned";

  /// Less a call's input.
  static Json describe(const Block& block, std::string_view text, std::string_view signed_as) {
    if (block.kind == Block::Answer) return {{"type", "text"}, {"text", text}};
    if (block.kind == Block::Reasoning)
      return {{"type", "thinking"}, {"thinking", text}, {"signature", signed_as}};
    return {{"type", "tool_use"}, {"id", block.id}, {"name", block.name}};
  }

  /// Less its content.
  Json message(const Response& out, Json json, Json counts) const {
    json.update({{"id", id_},
                 {"type", "message"},
                 {"role", "assistant"},
                 {"model", out.options.model},
                 {"usage", std::move(counts)}});
    return json;
  }

  static Json ending(const Response& out) {
    const Message& said = out.choices[0].message();
    const std::string_view reason = said.anthropic_stop_reason();
    return {{"stop_reason", reason},
            {"stop_sequence", reason == "stop_sequence" ? Json(said.stop_string) : Json()}};
  }

  /// Here the input leaves out what was cached.
  static Json prompt_usage(const Response& out) {
    return {{"input_tokens", out.usage.prompt_tokens - out.cached_tokens()},
            {"cache_read_input_tokens", out.cached_tokens()},
            {"output_tokens", 0}};
  }

  static Json usage(const Response& out) {
    Json counts = prompt_usage(out);
    counts["output_tokens"] = out.completion_tokens();
    counts["output_tokens_details"]["thinking_tokens"] = out.reasoning_tokens();
    return counts;
  }

  static void event(Response& out, const std::string& type, Json data) {
    data["type"] = type;
    out.bytes += "event: " + type + "\ndata: " + to_wire(data) + "\n\n";
  }

  std::string id_;
  std::size_t index_ = 0;  // of the open block, or the next
  std::string delta_start_;
};

}  // namespace tokenstop::detail
