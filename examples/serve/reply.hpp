#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <ctime>
#include <random>
#include <string>
#include <vector>

#include "choice.hpp"

/// A logprob's `token` may be part of a character, which its `bytes` give exactly.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline Json error_body(int status, const std::string& message) {
  const char* const type = status < 500 ? "invalid_request_error" : "server_error";
  return {{"error", {{"message", message}, {"type", type}, {"code", status}}}};
}

/// The body of a response: server-sent events as outputs come, or one object after the last.
class Reply {
 public:
  Reply(const Vocabulary& vocabulary, const ChatRequest& request, const std::string& model)
      : request_(request), unfinished_(request.choices.size()) {
    std::random_device random;
    const std::string id = fmt::format("{:08x}{:08x}", random(), random());
    head_ = {{"id", "chatcmpl-" + id},
             {"object", request.stream ? "chat.completion.chunk" : "chat.completion"},
             {"created", std::time(nullptr)},
             {"model", model}};
    for (std::size_t index = 0; index < request.choices.size(); ++index)
      choices_.emplace_back(vocabulary, request, index, "call_" + id);
  }

  /// Takes one output for each choice, and returns the bytes to send now, if any.
  std::string add(const std::vector<Output>& outputs) {
    std::string bytes;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const Output& output = outputs[index];
      if (output.reason == tokenstop::Reason::Error) {
        unfinished_ = 0;
        return bytes + frame(error_body(500, output.message));
      }
      Choice& choice = choices_[index];
      choice.add(output);
      if (request_.stream && choice.has_news()) bytes += frame(body(Json::array({choice.take()})));
      if (!output.reason) continue;
      --unfinished_;
      completion_tokens_ += output.sampled;
      reasoning_tokens_ += output.reasoning_tokens;
    }
    return finished() ? bytes + ending() : bytes;
  }

  bool finished() const { return unfinished_ == 0; }

 private:
  std::string ending() {
    Json last = body(Json::array());
    last["usage"] = {{"prompt_tokens", request_.prompt.size()},
                     {"completion_tokens", completion_tokens_},
                     {"total_tokens", request_.prompt.size() + completion_tokens_},
                     {"completion_tokens_details", {{"reasoning_tokens", reasoning_tokens_}}}};
    if (request_.stream) return (request_.include_usage ? frame(last) : "") + "data: [DONE]\n\n";
    for (Choice& choice : choices_) last["choices"].push_back(choice.take());
    return frame(last);
  }

  Json body(const Json& choices) const {
    Json json = head_;
    json["choices"] = choices;
    return json;
  }

  std::string frame(const Json& json) const {
    return request_.stream ? "data: " + to_text(json) + "\n\n" : to_text(json);
  }

  const ChatRequest& request_;
  Json head_;
  std::vector<Choice> choices_;
  std::size_t unfinished_;
  std::size_t completion_tokens_ = 0;
  std::size_t reasoning_tokens_ = 0;
};
