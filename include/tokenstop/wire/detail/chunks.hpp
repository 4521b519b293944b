#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "response.hpp"

namespace tokenstop::detail {

inline nlohmann::json describe_call(std::string_view id, std::string_view name,
                                    std::string_view arguments, bool is_custom) {
  if (is_custom)
    return {{"id", id},
            {"type", "custom"},
            {"custom", {{"name", name}, {"input", custom_input(arguments)}}}};
  return {
      {"id", id}, {"type", "function"}, {"function", {{"name", name}, {"arguments", arguments}}}};
}

/// As an assistant's message in the chat API, where a call with no words has null for its content.
inline nlohmann::json describe(const Message& said, const Tools& tools, bool has_cut_call = false) {
  nlohmann::json message = {{"role", "assistant"}, {"content", nullptr}};
  if (!said.answer.empty() || (said.calls.empty() && !has_cut_call))
    message["content"] = said.answer;
  if (!said.reasoning.empty()) message["reasoning_content"] = said.reasoning;
  for (const ToolCall& call : said.calls) {
    const Tool* const tool = find_tool(tools, call.name);
    message["tool_calls"].push_back(
        describe_call(call.id, call.name, call.arguments, tool && tool->is_custom));
  }
  return message;
}

/// The shape of OpenAI's chat and completions APIs, which have choices, and stream them in chunks.
class Chunks {
  using Json = nlohmann::json;

 public:
  Chunks(Api api, const Response& response)
      : is_chat_(api == Api::Chat), offsets_(response.options.choices) {
    const ResponseOptions& options = response.options;
    const char* const object = !is_chat_        ? "text_completion"
                               : options.stream ? "chat.completion.chunk"
                                                : "chat.completion";
    head_ = to_wire(
        {{"id", options.id.empty() ? (is_chat_ ? "chatcmpl-" : "cmpl-") + random_response_id()
                                   : options.id},
         {"object", object},
         {"created", response.created},
         {"model", options.model}});
    chunk_start_ = "data: " + head_.substr(0, head_.size() - 1) + R"(,"choices":[{"index":)";
  }

  /// OpenAI's client needs the choices to begin in order, and counts twice any logprob that is in
  /// a choice's first chunk.
  void begin(Response& out) {
    for (std::size_t index = 0; is_chat_ && index < out.choices.size(); ++index)
      chunk(out, index, R"({"role":"assistant"})");
  }

  void open(Response& out, std::size_t index, const Block& block) {
    if (block.kind == Block::Call && !block.is_custom())
      add_call(out, index, block, describe_call(block.id, block.name, "", false));
  }

  void add(Response& out, std::size_t index, const Block& block, std::string_view text) {
    if (block.kind == Block::Call) {
      if (!block.is_custom()) add_call(out, index, block, {{"function", {{"arguments", text}}}});
      return;
    }
    const bool is_answer = block.kind == Block::Answer;
    start_chunk(out, index);
    if (is_chat_) out.bytes += is_answer ? R"({"content":)" : R"({"reasoning_content":)";
    append_text(out.bytes, text);
    if (is_chat_) out.bytes += '}';
    end_chunk(out, is_answer ? take_logprobs(out, index) : "null");
  }

  void close(Response& out, std::size_t index, const Block& block) {
    if (block.is_custom())
      add_call(out, index, block, describe_call(block.id, block.name, block.text, true));
  }

  /// A token can leave after its text, or have none.
  void end_step(Response& out, std::size_t index) {
    if (!out.choices[index].logprobs.empty())
      chunk(out, index, nothing(), take_logprobs(out, index));
  }

  void pulse(Response& out, std::size_t index) { chunk(out, index, nothing()); }

  void end_choice(Response& out, std::size_t index) {
    const Choice& choice = out.choices[index];
    const bool is_empty = is_chat_ && choice.message().answer.empty() && !choice.has_call;
    chunk(out, index, is_empty ? R"({"content":""})" : nothing(), take_logprobs(out, index),
          to_wire(choice.message().openai_finish_reason()));
  }

  void end(Response& out) const {
    if (out.options.include_usage) out.bytes += "data: " + body(out, "[]") + "\n\n";
    out.bytes += "data: [DONE]\n\n";
  }

  void write_whole(Response& out, const Tools& tools) {
    std::string choices;
    for (std::size_t index = 0; index < out.choices.size(); ++index) {
      const Message& said = out.choices[index].message();
      Json choice = {{"index", index}, {"finish_reason", said.openai_finish_reason()}};
      choice[is_chat_ ? "message" : "text"] =
          is_chat_ ? describe(said, tools, out.choices[index].has_call) : Json(said.answer);
      choices += (index == 0 ? "" : ",") +
                 with_member(to_wire(choice), "logprobs", take_logprobs(out, index));
    }
    out.bytes += body(out, '[' + choices + ']');
  }

  static void fail(Response& out, const ApiError& error) {
    out.bytes +=
        out.options.stream ? "data: " + error.body(Api::Chat) + "\n\n" : error.body(Api::Chat);
  }

 private:
  const char* nothing() const { return is_chat_ ? "{}" : R"("")"; }

  void start_chunk(Response& out, std::size_t index) const {
    out.bytes.append(chunk_start_)
        .append(std::to_string(index))
        .append(is_chat_ ? R"(,"delta":)" : R"(,"text":)");
  }

  static void end_chunk(Response& out, std::string_view logprobs,
                        std::string_view reason = "null") {
    out.bytes.append(R"(,"logprobs":)")
        .append(logprobs)
        .append(R"(,"finish_reason":)")
        .append(reason)
        .append("}]}\n\n");
  }

  void chunk(Response& out, std::size_t index, std::string_view delta,
             std::string_view logprobs = "null", std::string_view reason = "null") const {
    start_chunk(out, index);
    out.bytes += delta;
    end_chunk(out, logprobs, reason);
  }

  void add_call(Response& out, std::size_t index, const Block& block, Json call) const {
    call["index"] = block.index;
    chunk(out, index, R"({"tool_calls":[)" + to_wire(call) + "]}");
  }

  std::string take_logprobs(Response& out, std::size_t index) {
    if (!out.options.logprobs) return "null";
    const std::vector<Logprob> tokens = std::exchange(out.choices[index].logprobs, {});
    return to_wire(is_chat_ ? Json{{"content", describe(tokens)}, {"refusal", nullptr}}
                            : in_lists(tokens, offsets_[index]));
  }

  /// `offset` counts the characters of the choice's text.
  static Json in_lists(const std::vector<Logprob>& tokens, std::size_t& offset) {
    Json lists;
    for (const char* key : {"tokens", "token_logprobs", "top_logprobs", "text_offset"})
      lists[key] = Json::array();
    for (const Logprob& token : tokens) {
      lists["tokens"].push_back(token.piece);
      lists["token_logprobs"].push_back(finite(token.logprob));
      lists["text_offset"].push_back(offset);
      Json& top = lists["top_logprobs"].emplace_back(Json::object());
      top[token.piece] = finite(token.logprob);
      for (const Logprob& other : token.top) top.emplace(other.piece, finite(other.logprob));
      for (const char byte : token.piece)
        offset += (static_cast<unsigned char>(byte) & 0xC0U) == 0x80 ? 0 : 1;
    }
    return lists;
  }

  std::string body(const Response& out, std::string_view choices) const {
    const Json usage = {
        {"prompt_tokens", out.usage.prompt_tokens},
        {"completion_tokens", out.completion_tokens()},
        {"total_tokens", out.total_tokens()},
        {"prompt_tokens_details", {{"cached_tokens", out.cached_tokens()}}},
        {"completion_tokens_details", {{"reasoning_tokens", out.reasoning_tokens()}}}};
    return with_member(with_member(head_, "choices", choices), "usage", to_wire(usage));
  }

  bool is_chat_;
  std::vector<std::size_t> offsets_;
  std::string head_;  // the members that every chunk has
  std::string chunk_start_;
};

}  // namespace tokenstop::detail
