#pragma once

// What the writer's core keeps, and each API's shape turns into bytes.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../message/message_reader.hpp"
#include "../api_error.hpp"
#include "../logprob.hpp"
#include "../usage.hpp"

namespace tokenstop::detail {

inline std::string random_response_id() { return random_call_id() + random_call_id(); }

/// A run of reasoning, a run of the answer, or a call.
struct Block {
  enum Kind { Reasoning, Answer, Call };

  Kind kind;
  std::string text = {};  ///< a call's arguments
  bool is_cut = false;

  // A call's.
  std::size_t index = 0;
  std::string id = {};
  std::string name = {};
  const Tool* tool = nullptr;  ///< null if it is not offered

  bool is_custom() const { return tool && tool->is_custom; }
};

/// The free text that a call gives to a custom tool.
inline std::string custom_input(std::string_view arguments) {
  const auto json = nlohmann::json::parse(arguments, nullptr, false);
  const nlohmann::json* const input = member(json, "input");
  return !input ? "" : input->is_string() ? input->get<std::string>() : input->dump();
}

struct Choice {
  explicit Choice(MessageReader given) : reader(std::move(given)) {}

  const Message& message() const { return reader.message(); }

  MessageReader reader;
  std::vector<Block> blocks;
  bool is_open = false;           ///< the last block is
  std::vector<Logprob> logprobs;  ///< those yet to be sent
  bool has_call = false;          ///< a whole one, or one that was cut
  bool has_ended = false;
};

struct Response {
  std::size_t completion_tokens() const { return usage.completion_tokens.value_or(sampled); }
  std::size_t reasoning_tokens() const {
    return usage.reasoning_tokens.value_or(sampled_in_reasoning);
  }
  std::size_t cached_tokens() const { return (std::min)(usage.cached_tokens, usage.prompt_tokens); }
  std::size_t total_tokens() const { return usage.prompt_tokens + completion_tokens(); }

  ResponseOptions options;
  Usage usage = {};
  std::time_t created = std::time(nullptr);
  std::vector<Choice> choices = {};
  std::size_t sampled = 0;
  std::size_t sampled_in_reasoning = 0;
  std::string bytes = {};  ///< those to send next
};

/// As a JSON string. Most tokens need no escape, and dumping one takes longer than reading it.
inline void append_text(std::string& bytes, std::string_view text) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
  };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    ((bytes += '"') += text) += '"';
  } else {
    bytes += to_wire(text);
  }
}

/// The value goes in as it is, since parsing a call's arguments would round their numbers.
inline std::string with_member(std::string object, std::string_view key, std::string_view value) {
  assert(object.size() > 2 && object.back() == '}');
  object.pop_back();
  return object.append(",\"").append(key).append("\":").append(value) += '}';
}

/// JSON has no infinity or NaN, and -9999 is OpenAI's word for "never".
inline float finite(float logprob) {
  return logprob > -9999.0F ? (std::min)(logprob, 0.0F) : -9999.0F;
}

/// As the chat and Responses APIs list them.
inline nlohmann::json describe(const std::vector<Logprob>& tokens, bool has_top = true) {
  auto list = nlohmann::json::array();
  for (const Logprob& token : tokens) {
    list.push_back({{"token", token.piece},
                    {"logprob", finite(token.logprob)},
                    {"bytes", std::vector<unsigned char>(token.piece.begin(), token.piece.end())}});
    if (has_top) list.back()["top_logprobs"] = describe(token.top, false);
  }
  return list;
}

}  // namespace tokenstop::detail
