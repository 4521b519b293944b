#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "../reason.hpp"

namespace tokenstop::detail {

/// A place in a row's text: how many bytes come before it, released ones and a prefill included.
using Offset = std::uint64_t;

/// Some of a row's text, and where it lies.
struct TextView {
  std::string_view bytes;
  Offset begin = 0;

  Offset end() const noexcept { return begin + bytes.size(); }
  char operator[](Offset offset) const noexcept {
    assert(begin <= offset && offset < end());
    return bytes[static_cast<std::size_t>(offset - begin)];
  }
  /// What of it lies at or after `offset`.
  std::string_view from(Offset offset) const noexcept {
    return bytes.substr(static_cast<std::size_t>(std::clamp(offset, begin, end()) - begin));
  }
};

/// What a Run ends at.
enum class RunEnd : std::uint8_t {
  Token,   ///< later tokens may have more of the same text
  Marker,  ///< the next text is matched afresh
  Row,     ///< nothing follows
};

/// The text that one stage hands to the next: what it has newly let through.
struct Run {
  Offset begin = 0;
  Offset end = 0;
  RunEnd ends_at = RunEnd::Token;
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
