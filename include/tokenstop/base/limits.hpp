#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tokenstop {

/// What a request may bring. The defaults are safe for a public server, and above what real clients
/// send. Each may be lowered, or raised as far as `Limits::most()`.
struct Limits {
  std::size_t max_stops = 1024;           ///< in one StopSet, duplicates included
  std::size_t max_symbols = 16384;        ///< in all the stops of one StopSet
  std::size_t max_period = 512;           ///< of a repetition, in tokens
  std::size_t max_json_bytes = 33554432;  ///< in one JSON text
  std::size_t max_json_depth = 128;       ///< of nested lists and objects
  std::size_t max_patterns = 32;          ///< regular expressions in one list
  std::size_t max_pattern_bytes = 256;    ///< in each of them

  std::size_t max_tokens_ceiling = SIZE_MAX;  ///< a cap, or the lack of one, is lowered to this
  std::size_t vocabulary_size = 0;            ///< stop ids must be below it; 0 if it is not known

  std::size_t max_tools = 1024;
  std::size_t max_choices = 128;  ///< OpenAI's `n`

  /// All that the library accepts, which also bounds an engine's own stops and files.
  static constexpr Limits most() noexcept {
    return {65536, 1048576, 4096, 67108864, 256, 32, 256, SIZE_MAX, 0, 4096, 1024};
  }
};

namespace detail {

inline Limits in_force(Limits limits) {
  for (const auto limit : {&Limits::max_stops, &Limits::max_symbols, &Limits::max_period,
                           &Limits::max_json_bytes, &Limits::max_json_depth, &Limits::max_patterns,
                           &Limits::max_pattern_bytes, &Limits::max_tools, &Limits::max_choices}) {
    limits.*limit = (std::min)(limits.*limit, Limits::most().*limit);
  }
  return limits;
}

}  // namespace detail
}  // namespace tokenstop
