#pragma once

#include <cstddef>
#include <string>

namespace tokenstop {

/// What a writer is told of its response. All but `prompt_tokens` come from the request's body.
struct ResponseOptions {
  std::string model;  ///< the name that the response gives
  bool stream = false;
  std::size_t prompt_tokens = 0;  ///< for the usage

  // OpenAI's alone.
  std::size_t choices = 1;     ///< `n`: a row each
  bool include_usage = false;  ///< in a stream; a whole response always has it
  bool logprobs = false;
  std::size_t top_logprobs = 0;
};

}  // namespace tokenstop
