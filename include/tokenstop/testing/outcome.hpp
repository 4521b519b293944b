#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "../channel.hpp"
#include "../delta.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {

/// What one step releases, and where it leaves the row.
struct Step {
  std::string text;
  std::vector<Token> tokens;
  std::size_t consumed = 0;
  std::vector<Part> parts = {};        ///< with a markup: what each part gained
  std::vector<Channel> channels = {};  ///< with a markup: one per token
  std::size_t reasoning_tokens = 0;    ///< so far
  std::vector<Token> forced = {};      ///< the ids that the engine must take next
};

struct Outcome : Result<Token> {
  /// One per step taken, and one more, which consumed nothing, if no step ended the row.
  std::vector<Step> steps;

  std::size_t steps_taken() const { return steps.size() - (steps.back().consumed == 0 ? 1 : 0); }
};

}  // namespace tokenstop::testing
