#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <string_view>

#include "../../delta.hpp"
#include "../support/compiler.hpp"
#include "../support/emit_buffer.hpp"
#include "compiled_section.hpp"
#include "held_text.hpp"

namespace tokenstop::detail {

/// Where the parts lie in the held text, so that it can be labelled as it is released.
///
///     <think>\nplan</think>\n\nYes        one span of a section ends at its marker,
///              ^   ^           ^          and the next one's text begins after the line breaks
///          begin   end         begin
class PartSplitter {
 public:
  void reset(const CompiledSection* start, Offset origin) noexcept {
    open_ = {start, origin};
    closed_.clear();
    entries_.clear();
    markers_.clear();
    index_ = 0;
    has_text_ = has_tool_call_ = false;
  }

  /// False for a row with no markup.
  bool exist() const noexcept { return open_.section != nullptr; }

  /// Makes sure that `markers` more can be found, and all be released, with no allocation.
  void reserve(std::size_t markers) {
    closed_.reserve(markers);
    entries_.clear();
    entries_.reserve(closed_.size() + markers + 1);
    markers_.clear();
    markers_.reserve(closed_.size() + markers);
  }

  /// What the open span has before `offset` is in no part.
  void begin_text_at(Offset offset) noexcept { open_.begin = offset; }

  /// A marker in [begin, end) ends the open span. It is whole in the row's first `tokens` tokens.
  void close(Offset begin, Offset end, std::size_t tokens, const CompiledMarker& marker) noexcept {
    assert(open_.begin <= begin && begin <= end);
    closed_.push_reserved({open_.section, open_.begin, begin, &marker, end, tokens});
    open_ = {marker.to, end};
  }

  /// Releases the text before `cut`, and lists its `entries`. `tokens` have been released in all.
  TOKENSTOP_DETAIL_INLINE std::string_view release(HeldText& text, Offset cut,
                                                   std::size_t tokens) noexcept {
    entries_.clear();
    markers_.clear();
    const bool holds_a_marker = !closed_.empty() || open_.begin > text.begin();
    return holds_a_marker ? release_spans(text, cut, tokens)
                          : release_part(text, cut, *open_.section, false);
  }

  Span<const PartDelta> entries() const noexcept { return entries_.held(); }
  Span<const MarkerDelta> markers() const noexcept { return markers_.held(); }
  bool has_tool_call() const noexcept { return has_tool_call_; }

 private:
  struct SectionSpan {
    const CompiledSection* section = nullptr;
    Offset begin = 0;
    Offset end = ~Offset{0};
    const CompiledMarker* marker = nullptr;
    Offset marker_end = 0;
    std::size_t tokens = 0;
  };

  /// A part is closed only once some of its marker is released: a stop sequence may drop it.
  TOKENSTOP_DETAIL_NOINLINE std::string_view release_spans(HeldText& text, Offset cut,
                                                           std::size_t tokens) noexcept {
    std::string_view all = text.release(0, false);
    for (;; closed_.release(1)) {
      const SectionSpan& span = closed_.empty() ? open_ : closed_.held()[0];
      const bool closed = !closed_.empty() && (span.end < cut || span.tokens <= tokens);
      const auto markers = text.release((std::min)(span.begin, cut), false);
      const auto own = release_part(text, (std::min)(span.end, cut), *span.section, closed);
      all = {all.data(), all.size() + markers.size() + own.size()};
      if (!closed) return all;
      // A stop may have cut the marker off.
      const Offset kept_end = (std::max)(span.end, (std::min)(span.marker_end, text.end()));
      markers_.push_reserved({span.marker->text, span.marker->to->name, all.size(),
                              static_cast<std::size_t>(kept_end - span.end)});
    }
  }

  TOKENSTOP_DETAIL_INLINE std::string_view release_part(HeldText& text, Offset cut,
                                                        const CompiledSection& section,
                                                        bool closed) noexcept {
    const std::string_view own = text.release(cut, closed);
    if (section.channel == Channel::Hidden || (own.empty() && !(closed && has_text_))) return own;
    entries_.push_reserved({section.channel, section.name, own, index_, closed});
    has_tool_call_ |= section.channel == Channel::ToolCall;
    has_text_ = !closed;
    index_ += closed ? 1 : 0;
    return own;
  }

  SectionSpan open_;
  EmitBuffer<SectionSpan> closed_;   // those before it that are not yet all released
  EmitBuffer<PartDelta> entries_;    // the last delta's,
  EmitBuffer<MarkerDelta> markers_;  // and its markers
  std::size_t index_ = 0;            // of the oldest span's part,
  bool has_text_ = false;            // which exists only once it has text
  bool has_tool_call_ = false;
};

}  // namespace tokenstop::detail
