#pragma once

#include <cstdint>
#include <optional>

#include "../../reason.hpp"

namespace tokenstop::detail {

/// A place in a row's text: how many bytes come before it, released ones included.
using Offset = std::uint64_t;

/// What comes after a Run.
enum class Border : std::uint8_t {
  None,    ///< more of the same text, in later tokens
  Marker,  ///< a marker: the next text is matched afresh
  End,     ///< nothing: the row ends
};

/// The text that one stage hands to the next: what it has newly let through.
struct Run {
  Offset begin = 0;
  Offset end = 0;
  Border border = Border::None;
  std::optional<Reason> reason = {};  ///< a stage has ended the row, and `end` is the cut
};

/// What the stop strings and the finders need to know of the rules.
struct MatchPolicy {
  Offset armed_from = 0;  ///< a match whose last byte comes before this is passed over
  bool include_stop = false;

  bool is_armed(Offset match_end) const noexcept { return match_end > armed_from; }
  Offset cut(Offset match_begin, Offset match_end) const noexcept {
    return include_stop ? match_end : match_begin;
  }
};

}  // namespace tokenstop::detail
