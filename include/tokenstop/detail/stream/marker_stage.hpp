#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../markup.hpp"
#include "../match/cursor.hpp"
#include "compiled_section.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// Follows a row from section to section. Bytes that may still begin a marker are undecided, and
/// no later stage sees them. With no markup, all is answer and is decided as it comes.
class MarkerStage {
 public:
  /// What one call decided: dropped blanks, then text, then perhaps a marker. Each may be empty.
  struct Decided {
    Offset dropped_begin;
    Run text;
    const CompiledMarker* marker;  // it lies from `text.end` to `position()`
  };

  MarkerStage() = default;
  explicit MarkerStage(const Markup& markup) noexcept {
    enter(markup.compiled_start());
    if (channel_ != Channel::Answer) return;
    // A first answer keeps its line breaks, unless it turns out to be only the way to a marker.
    phase_ = Phase::Blanks;
    holds_blanks_ = !section_->markers.empty();
  }

  const CompiledSection* section() const noexcept { return section_; }
  Channel channel() const noexcept { return channel_; }
  Offset position() const noexcept { return position_; }

  /// For the fast path: with nothing undecided, bytes that begin no marker are plain text.
  bool is_idle() const noexcept { return phase_ == Phase::Body && decided_ == position_; }
  const bool* begins_marker() const noexcept { return begins_marker_; }
  void skip_to(Offset end) noexcept { decided_ = position_ = end; }

  /// Reads on to the end of the next marker, or of the text.
  Decided read(TextView text) noexcept {
    const Offset begin = decided_;
    Offset text_begin = begin;
    while (position_ < text.end()) {
      const char byte = text[position_++];
      if (phase_ == Phase::LineBreaks && is_line_break(byte)) {
        text_begin = blanks_end_ = position_;
      } else if (const std::string_view match = step(byte); !match.empty()) {
        return found(*section_->find(match), position_ - match.size(), begin, text_begin);
      }
    }
    const Offset candidate = phase_ == Phase::Leading ? blanks_end_ : position_ - anywhere_.hold();
    holds_blanks_ = holds_blanks_ && candidate == blanks_end_;
    if (!holds_blanks_) decided_ = candidate;
    return {begin, {text_begin, decided_, RunEnd::Token}, nullptr};
  }

  /// Reads all of `text`, and counts its markers.
  std::size_t skim(TextView text) noexcept {
    std::size_t count = 0;
    for (; const CompiledMarker* const marker = read(text).marker; ++count) enter(*marker->to);
    return count;
  }

  /// The marker that a hidden token with this piece would be, if any.
  const CompiledMarker* find(std::string_view piece) const noexcept {
    const CompiledMarker* const marker = section_ ? section_->find(piece) : nullptr;
    return marker && (!marker->leading || phase_ < Phase::Leading) ? marker : nullptr;
  }
  /// Reads that token, which has no bytes in the text.
  Decided read_hidden(const CompiledMarker& marker) noexcept {
    return found(marker, position_, decided_, decided_);
  }

  /// The row is ending, so what is undecided is text.
  Run flush() const noexcept { return {decided_, position_, RunEnd::Row}; }

  /// Begins a span of `section`, just after the marker that was read.
  void enter(const CompiledSection& section) noexcept {
    section_ = &section;
    channel_ = section.channel;
    begins_marker_ = section.begins_marker;
    anywhere_ = cursor_on(section.not_leading);
    leading_ = cursor_on(section.all);
    phase_ = Phase::LineBreaks;
    holds_blanks_ = false;
    decided_ = blanks_end_ = position_;
  }

 private:
  /// What the span has had so far.
  enum class Phase : std::uint8_t {
    LineBreaks,  // only CRs and LFs, which are dropped
    Blanks,      // only blanks
    Leading,     // blanks, then the start of a marker
    Body,        // anything else: it is too late for a leading marker
  };

  static constexpr Offset max_held_blanks = 16;
  static constexpr bool no_bytes[256] = {};

  /// Takes the byte before `position_`, and gives the marker that it completes, if any.
  std::string_view step(char byte) noexcept {
    if (phase_ < Phase::Leading && is_blank(byte)) {
      phase_ = Phase::Blanks;
      blanks_end_ = position_;
      holds_blanks_ = holds_blanks_ && blanks_end_ <= max_held_blanks;
      return {};
    }
    anywhere_.step(byte);
    if (phase_ != Phase::Body) {
      const Offset length = position_ - blanks_end_;
      leading_.step(byte);
      if (leading_.match().size() == length) return leading_.match();
      phase_ = leading_.hold() == length ? Phase::Leading : Phase::Body;
    }
    return anywhere_.match();
  }

  Decided found(const CompiledMarker& marker, Offset marker_begin, Offset begin,
                Offset text_begin) const noexcept {
    if (holds_blanks_ && marker_begin == blanks_end_) text_begin = marker_begin;
    return {begin, {text_begin, marker_begin, RunEnd::Marker}, &marker};
  }

  Offset position_ = 0;    // of the next byte to read
  Offset decided_ = 0;     // the bytes from here to `position_` are undecided
  Offset blanks_end_ = 0;  // of those with which the span begins
  Phase phase_ = Phase::Body;
  bool holds_blanks_ = false;
  Channel channel_ = Channel::Answer;
  const bool* begins_marker_ = no_bytes;
  const CompiledSection* section_ = nullptr;
  Cursor<char> anywhere_;
  Cursor<char> leading_;  // counts only while its candidate begins at `blanks_end_`
};

}  // namespace tokenstop::detail
