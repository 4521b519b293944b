#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../../match/stop_set.hpp"
#include "../channel.hpp"
#include "lookahead.hpp"

// A Markup as rows read it. The views and pointers are into that Markup.
namespace tokenstop::detail {

inline constexpr std::size_t max_header_bytes = 40;

/// By byte, whether the marker stage must see it.
using ByteSet = std::array<bool, 256>;

struct CompiledSection;

struct CompiledMarker {
  /// Whether its place lets it count. `is_first`: only blanks precede it in its section.
  bool counts(bool is_first, bool is_hidden) const noexcept {
    return (is_first || !leading) && (is_hidden || !hidden_only);
  }

  std::string_view text;
  const CompiledSection* to = nullptr;
  bool leading = false;
  bool hidden_only = false;
  Followers followed_by = {};
};

struct CompiledQuote {
  std::string_view open;
  StopSet<char> close;
  bool has_escapes = false;
  ByteSet watched = {};
  const CompiledQuote* tripled = nullptr;  // the quote that it opens if it is empty and comes again
};

struct CompiledSection {
  bool is_header() const noexcept { return otherwise.to != nullptr; }

  std::string_view name;
  std::uint16_t index = 0;
  std::uint32_t markup_id = 0;  // tells one markup from another
  Channel channel = Channel::Answer;
  std::vector<CompiledMarker> markers;
  StopSet<char> spelled;   // the markers that text can spell,
  StopSet<char> anywhere;  // and those of them that need not lead
  std::vector<CompiledQuote> quotes;
  StopSet<char> quote_opens;
  CompiledMarker otherwise;  // a header's way out, which has no text
  ByteSet watched = {};
};

}  // namespace tokenstop::detail
