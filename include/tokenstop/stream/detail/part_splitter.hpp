#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <string_view>

#include "../../base/detail/compiler.hpp"
#include "../../base/detail/emit_buffer.hpp"
#include "../delta.hpp"
#include "compiled_section.hpp"
#include "held_text.hpp"
#include "hidden_pieces.hpp"

namespace tokenstop::detail {

/// Where the parts lie in the held text, so that it can be labelled as it is released.
///
///     <think>\nplan</think>\n\nYes        one span of a section ends at its marker,
///              ^   ^           ^          and the next one's text begins after the line breaks
///          begin   end         begin
class PartSplitter {
 public:
  /// A marker that ends a span.
  struct Border {
    const CompiledMarker* marker = nullptr;
    Offset end = 0;
    bool is_hidden = false;
    std::size_t tokens = 0;  ///< it is whole in so many of the row's,
    std::size_t hidden = 0;  ///< of which so many are hidden
  };

  /// What a release takes from, and how far.
  struct Source {
    HeldText& text;
    HiddenPieces& hidden;
    Offset cut;
    std::size_t hidden_at_cut;  ///< the pieces at the cut itself that are among so many
    std::size_t tokens;         ///< released in all
  };

  void reset(const CompiledSection* start, Offset origin) noexcept {
    open_ = {start, origin};
    closed_.clear();
    clear_lists();
    index_ = 0;
    has_text_ = has_tool_call_ = false;
  }

  /// False for a row with no markup.
  bool exist() const noexcept { return open_.section != nullptr; }

  /// Makes sure that `markers` more can be found, and all be released along with `hidden` pieces,
  /// with no allocation.
  void reserve(std::size_t markers, std::size_t hidden) {
    closed_.reserve(markers);
    clear_lists();
    const std::size_t borders = closed_.size() + markers;
    entries_.reserve(borders + 1);
    markers_.reserve(borders);
    segments_.reserve(4 * (borders + 1) + 3 * hidden);
  }

  /// What the open span has before `offset` is in no part.
  void begin_text_at(Offset offset) noexcept { open_.begin = offset; }

  /// A marker that begins at `begin` ends the open span.
  void close(Offset begin, const Border& border) noexcept {
    assert(open_.begin <= begin && begin <= border.end);
    closed_.push_reserved({open_.section, open_.begin, begin, border});
    open_ = {border.marker->to, border.end};
  }

  /// A stop has cut the text. A marker that began just there still closes its span.
  void close_at(Offset cut) noexcept {
    for (SectionSpan& span : closed_.held()) {
      if (span.end == cut) span.border.tokens = 0;
    }
  }

  /// Releases the text before the cut, and lists its `entries`, `markers` and `segments`.
  TOKENSTOP_DETAIL_INLINE std::string_view release(const Source& from) noexcept {
    clear_lists();
    if (!closed_.empty() || open_.begin > from.text.begin() || !from.hidden.empty()) {
      return release_spans(Source(from));  // a copy, so that the usual path keeps it in registers
    }
    const std::string_view own = from.text.release(from.cut, false);
    add_segment(Segment::Text, own, *open_.section);
    add_entry(own, *open_.section, false);
    return own;
  }

  Span<const PartDelta> entries() const noexcept { return entries_.held(); }
  Span<const MarkerDelta> markers() const noexcept { return markers_.held(); }
  Span<const Segment> segments() const noexcept { return segments_.held(); }
  bool has_tool_call() const noexcept { return has_tool_call_; }

 private:
  struct SectionSpan {
    const CompiledSection* section = nullptr;
    Offset begin = 0;
    Offset end = ~Offset{0};
    Border border = {};
  };

  void clear_lists() noexcept {
    entries_.clear();
    markers_.clear();
    segments_.clear();
  }

  /// A part is closed only once some of its marker is released: a stop sequence may drop it.
  TOKENSTOP_DETAIL_NOINLINE std::string_view release_spans(const Source& from) noexcept {
    std::string_view all = from.text.release(0, false);
    for (;; closed_.release(1)) {
      const SectionSpan& span = closed_.empty() ? open_ : closed_.held()[0];
      const auto& [marker, marker_end, is_hidden, tokens, hidden] = span.border;
      // A stop may have cut the marker off, and a prefill may have had its start.
      const Offset kept_end = (std::max)(span.end, (std::min)(marker_end, from.text.end()));
      const bool closed =
          marker && (span.end < from.cut || (kept_end == from.cut && tokens <= from.tokens));
      std::size_t before_end = marker ? hidden - (is_hidden ? 1 : 0) : from.hidden_at_cut;
      if (!closed) before_end = (std::min)(before_end, from.hidden_at_cut);

      const std::size_t skipped = release_run(from, {(std::min)(span.begin, from.cut), 0, false},
                                              Segment::Skipped, *span.section);
      const std::size_t length = release_run(
          from, {(std::min)(span.end, from.cut), before_end, closed}, Segment::Text, *span.section);
      all = {all.data(), all.size() + skipped + length};
      add_entry(all.substr(all.size() - length), *span.section, closed);
      if (!closed) return all;

      const auto kept = static_cast<std::size_t>(kept_end - span.end);
      markers_.push_reserved({marker->text, marker->to->name, all.size(), kept});
      segments_.push_reserved({Segment::Border, marker->to->index, marker->to->markup_id, {}});
      const auto own = static_cast<std::size_t>(kept == 0 ? 0 : marker_end - span.end);
      add_segment(Segment::Hidden, marker->text.substr(0, marker->text.size() - own), *marker->to);
      while (is_hidden && from.hidden.begin() < hidden) from.hidden.release();
    }
  }

  struct RunEnd {
    Offset offset;
    std::size_t hidden;
    bool is_final;
  };

  /// Releases text of one kind, with the hidden pieces in it. Returns its length.
  std::size_t release_run(const Source& from, RunEnd end, Segment::Kind kind,
                          const CompiledSection& section) noexcept {
    std::size_t length = 0;
    const auto release_to = [&](Offset cut, Segment::Kind as, bool is_final) {
      const std::string_view text = from.text.release((std::min)(cut, end.offset), is_final);
      add_segment(as, text, section);
      length += text.size();
    };
    while (from.hidden.has_before(end.offset, end.hidden)) {
      const HiddenPieces::Piece piece = from.hidden[from.hidden.begin()];
      const bool is_in_text = piece.role == HiddenPieces::Role::Punctuation;
      release_to(piece.offset, kind, false);
      if (is_in_text) release_to(piece.offset + piece.length, Segment::HiddenInText, false);
      if (is_in_text && piece.offset + piece.length > end.offset) break;
      const std::string_view bytes = from.hidden.release();
      if (!is_in_text && is_utf8(bytes)) add_segment(Segment::Hidden, bytes, section);
    }
    release_to(end.offset, kind, end.is_final);
    return length;
  }

  TOKENSTOP_DETAIL_INLINE void add_segment(Segment::Kind kind, std::string_view text,
                                           const CompiledSection& section) noexcept {
    if (!text.empty()) segments_.push_reserved({kind, section.index, section.markup_id, text});
  }

  TOKENSTOP_DETAIL_INLINE void add_entry(std::string_view text, const CompiledSection& section,
                                         bool closed) noexcept {
    if (section.channel == Channel::Hidden || (text.empty() && !(closed && has_text_))) return;
    entries_.push_reserved({section.channel, section.name, text, index_, closed});
    has_tool_call_ |= section.channel == Channel::ToolCall;
    has_text_ = !closed;
    index_ += closed ? 1 : 0;
  }

  SectionSpan open_;
  EmitBuffer<SectionSpan> closed_;   // those before it that are not yet all released
  EmitBuffer<PartDelta> entries_;    // the last delta's,
  EmitBuffer<MarkerDelta> markers_;  // its markers,
  EmitBuffer<Segment> segments_;     // and its segments
  std::size_t index_ = 0;            // of the oldest span's part,
  bool has_text_ = false;            // which exists only once it has text
  bool has_tool_call_ = false;
};

}  // namespace tokenstop::detail
