#pragma once

#include <cstddef>
#include <optional>

namespace tokenstop {

/// The counts that a response gives.
struct Usage {
  std::size_t prompt_tokens = 0;
  std::size_t cached_tokens = 0;  ///< those of the prompt that were not computed again

  // Unless the engine gives these, they are counted. A push of text counts as one token.
  std::optional<std::size_t> completion_tokens = {};
  std::optional<std::size_t> reasoning_tokens = {};
};

}  // namespace tokenstop
