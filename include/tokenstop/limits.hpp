#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tokenstop {

/// The most that the library accepts. A server may lower these; raising one has no effect.
struct Limits {
  std::size_t max_stops = 65536;          ///< in one StopSet, duplicates included
  std::size_t max_symbols = 1048576;      ///< in all the stops of one StopSet
  std::size_t max_period = 4096;          ///< of a repetition, in tokens
  std::size_t max_json_bytes = 67108864;  ///< in one JSON text
  std::size_t max_json_depth = 256;       ///< of nested lists and objects
  std::size_t max_patterns = 32;          ///< regular expressions in one list
  std::size_t max_pattern_bytes = 256;    ///< in each of them

  // For requests, and off unless a server sets them.
  std::size_t max_tokens_ceiling = SIZE_MAX;  ///< a cap, or the lack of one, is lowered to this
  std::size_t vocabulary_size = 0;            ///< stop ids must be below it; 0 if it is not known

  std::size_t max_tools = 4096;  ///< in one request
};

namespace detail {

inline Limits in_force(const Limits& asked) {
  const Limits most;
  return {(std::min)(asked.max_stops, most.max_stops),
          (std::min)(asked.max_symbols, most.max_symbols),
          (std::min)(asked.max_period, most.max_period),
          (std::min)(asked.max_json_bytes, most.max_json_bytes),
          (std::min)(asked.max_json_depth, most.max_json_depth),
          (std::min)(asked.max_patterns, most.max_patterns),
          (std::min)(asked.max_pattern_bytes, most.max_pattern_bytes),
          asked.max_tokens_ceiling,
          asked.vocabulary_size,
          (std::min)(asked.max_tools, most.max_tools)};
}

}  // namespace detail
}  // namespace tokenstop
