#pragma once

#include <string>
#include <vector>

namespace tokenstop {

/// The payload that a writer sends as a token's logprobs.
struct Logprob {
  std::string piece;  ///< the token's bytes, which may be part of a character
  float logprob = 0;
  std::vector<Logprob> top = {};  ///< the likeliest tokens in its place, best first
};

}  // namespace tokenstop
