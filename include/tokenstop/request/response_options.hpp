#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace tokenstop {

enum class Api : std::uint8_t {
  Chat,         ///< OpenAI's /v1/chat/completions
  Messages,     ///< Anthropic's /v1/messages
  Responses,    ///< OpenAI's /v1/responses
  Completions,  ///< OpenAI's /v1/completions
};

/// What a writer is told of its response. All but `prompt_tokens` and `id` come from the body.
struct ResponseOptions {
  std::string model;  ///< the name that the response gives
  bool stream = false;
  std::size_t prompt_tokens = 0;  ///< for the usage

  std::size_t choices = 1;     ///< `n`, for each prompt: a row each
  bool include_usage = false;  ///< in a stream of chunks; any other response always has it
  bool logprobs = false;
  std::size_t top_logprobs = 0;

  std::string id = {};          ///< a random one, if this is empty
  std::string json_field = {};  ///< the field that asks for an answer in JSON, if one does
};

}  // namespace tokenstop
