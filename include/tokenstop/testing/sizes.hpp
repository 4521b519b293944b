#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace tokenstop::testing {

/// How large scenarios are. A profile bounds these, and a report says which were reached.
struct Sizes {
  std::optional<std::size_t> stop_length;    ///< bytes of a string, or tokens of a sequence
  std::optional<std::size_t> stops;          ///< of one kind, in one script
  std::optional<std::size_t> piece_length;   ///< in bytes, EOS aside
  std::optional<std::size_t> tokens;         ///< that a row takes, or that its cap allows
  std::optional<std::size_t> prompt_tokens;  ///< in one script
  std::optional<std::size_t> rows;
  std::optional<std::size_t> step_width;  ///< tokens that one step offers
  std::optional<std::size_t> period;      ///< of a repetition, in tokens
  std::optional<std::size_t> eos_ids;     ///< in one script
  std::optional<std::size_t> id;          ///< the largest
};

struct SizeField {
  std::string_view name;
  std::optional<std::size_t> Sizes::*member;
};

inline constexpr std::array<SizeField, 10> size_fields = {{
    {"stop_length", &Sizes::stop_length},
    {"stops", &Sizes::stops},
    {"piece_length", &Sizes::piece_length},
    {"tokens", &Sizes::tokens},
    {"prompt_tokens", &Sizes::prompt_tokens},
    {"rows", &Sizes::rows},
    {"step_width", &Sizes::step_width},
    {"period", &Sizes::period},
    {"eos_ids", &Sizes::eos_ids},
    {"id", &Sizes::id},
}};

}  // namespace tokenstop::testing
