#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <tokenstop/json.hpp>
#include <tokenstop/tokenstop.hpp>
#include <utility>
#include <vector>

#include "../llama/vocabulary.hpp"
#include "job.hpp"

/// One row in OpenAI's words. Outputs go in; a stream takes what they added, as a delta, after each
/// of them, and a plain response takes it all at the end, as a message.
class Choice {
 public:
  Choice(const Vocabulary& vocabulary, const ChatRequest& request, std::size_t index,
         std::string call_id_prefix)
      : vocabulary_(vocabulary),
        request_(request),
        index_(index),
        call_id_prefix_(std::move(call_id_prefix)) {}

  void add(const Output& output) {
    for (const tokenstop::Part& part : output.parts) {
      if (part.channel == tokenstop::Channel::Reasoning) append("reasoning_content", part.text);
      if (part.channel == tokenstop::Channel::Answer) append("content", part.text);
      if (part.channel == tokenstop::Channel::ToolCall) call_ += part.text;
      if (part.closed) end_call();
    }
    for (std::size_t at = 0; request_.logprobs && at < output.tokens.size(); ++at) {
      if (output.channels[at] == tokenstop::Channel::Answer)
        add_logprobs(output.tokens[at], output.payloads[at]);
    }
    if (!output.reason) return;
    end_call();
    // The library knows that there was a call, but not whether we could read it.
    finish_reason_ =
        calls_ != 0 ? output.openai_finish_reason() : openai_finish_reason(*output.reason);
  }

  bool has_news() const {
    return !message_.empty() || !logprobs_.empty() || !finish_reason_.is_null();
  }

  Json take() {
    if (!request_.stream) message_.emplace("content", calls_ != 0 ? Json() : Json(""));
    Json logprobs = {{"content", std::exchange(logprobs_, Json::array())}};
    return {{"index", index_},
            {request_.stream ? "delta" : "message", std::exchange(message_, Json::object())},
            {"logprobs", request_.logprobs ? logprobs : Json()},
            {"finish_reason", std::exchange(finish_reason_, nullptr)}};
  }

 private:
  void append(const char* key, const std::string& text) {
    if (!text.empty()) message_.emplace(key, "").first->get_ref<std::string&>() += text;
  }

  /// A call is JSON with a name and arguments, or a list of such. Any other is sent as content.
  void end_call() {
    if (call_.empty()) return;
    const std::string text = std::exchange(call_, "");
    const auto parsed = tokenstop::parse_json(text);
    Json calls = parsed ? parsed.value() : Json();
    if (!calls.is_array() || calls.empty()) calls = Json::array({calls});
    for (const Json& call : calls) {
      if (!call.contains("name") || !call["name"].is_string() || !call.contains("arguments"))
        return append("content", text);
    }
    for (const Json& call : calls) add_call(call["name"], call["arguments"]);
  }

  void add_call(const Json& name, const Json& arguments) {
    Json& call = message_["tool_calls"].emplace_back();
    if (request_.stream) call["index"] = calls_;
    call["id"] = fmt::format("{}_{}_{}", call_id_prefix_, index_, calls_++);
    call["type"] = "function";
    call["function"] = {{"name", name},
                        {"arguments", arguments.is_string() ? arguments : Json(arguments.dump())}};
  }

  void add_logprobs(llama_token id, const Logprobs& logprobs) {
    Json& entry = logprobs_.emplace_back(describe({id, logprobs.logprob}));
    entry["top_logprobs"] = Json::array();
    for (const Candidate& each : logprobs.top) entry["top_logprobs"].push_back(describe(each));
  }

  Json describe(const Candidate& token) const {
    const std::string piece = vocabulary_.piece(token.id);
    return {{"token", piece},
            {"logprob", token.logprob},
            {"bytes", std::vector<unsigned char>(piece.begin(), piece.end())}};
  }

  const Vocabulary& vocabulary_;
  const ChatRequest& request_;
  std::size_t index_;
  std::string call_id_prefix_;
  std::string call_;  // the text of a call that is still open
  std::size_t calls_ = 0;

  // What is yet to be taken.
  Json message_ = {{"role", "assistant"}};
  Json logprobs_ = Json::array();
  Json finish_reason_;
};
