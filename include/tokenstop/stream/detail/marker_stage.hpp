#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../base/detail/text.hpp"
#include "../../match/detail/cursor.hpp"
#include "compiled_section.hpp"
#include "lookahead.hpp"
#include "quote_tracker.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// Follows a row from section to section: the one reader of markers, for a prompt, a prefill and
/// the row's tokens. Bytes that may still be a marker's are undecided, and no later stage sees
/// them. With no markup, all is answer and is decided as it comes.
///
///     Say <tool_call>\n           A marker that must be followed by `{"` is a *candidate* until
///         ^          ^            the text after it tells. The stage reads no further till then.
///     decided_    position_
///
/// It is a small value, so a copy can read ahead and change nothing.
class MarkerStage {
 public:
  /// What one call decided: dropped blanks, then text, then perhaps a marker. Each may be empty.
  struct Decided {
    Offset dropped_begin;
    Run text;
    const CompiledMarker* marker;
    Offset marker_end;
    bool is_hidden;  ///< the marker is a hidden token
  };

  /// A prompt has role headers that no markup names, and messages that may leave a quote open,
  /// so in it any marker counts anywhere.
  enum class Source : std::uint8_t { Model, Prompt };

  MarkerStage() = default;
  explicit MarkerStage(const CompiledSection& start, Source source = Source::Model) noexcept
      : source_(source) {
    enter(start);
    if (channel_ != Channel::Answer) return;
    // A first answer keeps its line breaks, unless it turns out to be only the way to a marker.
    phase_ = Phase::Blanks;
    holds_blanks_ = !section_->markers.empty();
  }

  const CompiledSection* section() const noexcept { return section_; }
  Channel channel() const noexcept { return channel_; }
  /// A hidden section between two of a call's counts too.
  bool is_in_call() const noexcept { return is_in_call_; }
  /// Whether a marker waits for the text that must follow it.
  bool is_waiting() const noexcept { return static_cast<bool>(candidate_); }
  Offset position() const noexcept { return position_; }
  /// Where the span's text begins, after any blanks.
  Offset span_begin() const noexcept { return blanks_end_; }
  /// Where the row's own text begins.
  Offset origin() const noexcept { return prefill_.size(); }

  /// For the fast path: when idle, bytes that are not `watched` are plain text.
  bool is_idle() const noexcept {
    return phase_ == Phase::Body && decided_ == position_ && !candidate_ && quotes_.is_idle();
  }
  const ByteSet& watched() const noexcept { return quotes_.watched(); }
  void skip_to(Offset end) noexcept { decided_ = position_ = end; }

  /// Reads a prefill, which outlives the stage, before any other text. None of it is handed on.
  void read_prefill(std::string_view prefill) noexcept {
    assert(position_ == 0);
    prefill_ = prefill;
    skim({{}, origin()});
  }

  /// Reads on to the end of the next marker, or of the text.
  Decided read(TextView text, Sequel sequel = {}) noexcept {
    const Offset begin = decided_;
    for (;;) {
      if (candidate_) {
        const auto [match, marker] = choose(text, sequel);
        if (match == Match::Yes) return found(begin, *marker, candidate_.begin);
        if (match == Match::Maybe) break;
        candidate_ = {};
      }
      if (is_in_header() && is_no_header(text, sequel)) {
        position_ = decided_;  // to read it all again
        return found(begin, section_->otherwise, position_);
      }
      if (position_ == text.end()) break;
      const Offset at = position_++;
      step(at < origin() ? prefill_[static_cast<std::size_t>(at)] : text[at]);
    }
    const Offset text_begin = decided_;
    const bool has_ended = sequel.kind == Sequel::End || sequel.kind == Sequel::Cut;
    decided_ = has_ended ? position_ : first_undecided();
    return decided(begin, {text_begin, decided_, has_ended ? RunEnd::Row : RunEnd::Token}, nullptr);
  }

  /// Reads all of `text`, and counts its markers.
  std::size_t skim(TextView text, Sequel sequel = {}) noexcept {
    std::size_t count = 0;
    for (; const auto* const marker = read(text, sequel).marker; ++count) enter(*marker->to);
    return count;
  }

  /// The most markers that can be found if the text ends at `end`. Each takes an undecided byte or
  /// is the candidate, and may lead into a header, whose way out takes none.
  std::size_t most_markers_left(Offset end) const noexcept {
    return 2 * static_cast<std::size_t>(end - decided_ + 1) + 1;
  }

  /// The marker that a hidden token with this piece may be, once it has been read as the Sequel.
  const CompiledMarker* find_hidden(std::string_view piece) const noexcept {
    if (!section_ || quotes_.is_inside()) return nullptr;
    for (const CompiledMarker& marker : section_->markers) {
      if (marker.text == piece && marker.counts(phase_ < Phase::Leading, true)) return &marker;
    }
    return nullptr;
  }
  /// Takes that token, which has no bytes in the text, for the next `read`.
  void take_hidden(const CompiledMarker& marker) noexcept {
    assert(!candidate_);
    candidate_ = {marker.text, position_, phase_ < Phase::Leading, true};
  }

  /// Begins a span of `section`, just after the marker that was read.
  void enter(const CompiledSection& section) noexcept {
    section_ = &section;
    channel_ = section.channel;
    is_in_call_ = channel_ == Channel::ToolCall ||
                  (is_in_call_ && channel_ == Channel::Hidden && !section.is_header());
    anywhere_ = cursor_on(source_ == Source::Prompt ? section.spelled : section.anywhere);
    leading_ = cursor_on(section.spelled);
    quotes_ = QuoteTracker(section);
    candidate_ = {};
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

  /// A marker's text that ends at `position_`. Several markers may share it.
  struct Candidate {
    explicit operator bool() const noexcept { return !text.empty(); }

    std::string_view text;
    Offset begin;
    bool is_first;
    bool is_hidden;
  };

  struct Choice {
    Match match;
    const CompiledMarker* marker;
  };

  static constexpr Offset max_held_blanks = 16;

  /// Takes the byte before `position_`.
  void step(char byte) noexcept {
    if (phase_ == Phase::LineBreaks && is_line_break(byte)) {
      decided_ = blanks_end_ = position_;
    } else if (phase_ < Phase::Leading && is_blank(byte)) {
      phase_ = Phase::Blanks;
      blanks_end_ = position_;
      holds_blanks_ = holds_blanks_ && blanks_end_ <= max_held_blanks;
    } else {
      if (!quotes_.is_inside()) look_for_marker(byte);
      if (source_ == Source::Model) quotes_.step(byte);
      if (!quotes_.is_inside()) return;
      anywhere_.restart();
      phase_ = Phase::Body;
    }
  }

  void look_for_marker(char byte) noexcept {
    anywhere_.step(byte);
    const std::string_view match = anywhere_.match();
    candidate_ = {match, position_ - match.size(), source_ == Source::Prompt, false};
    if (phase_ == Phase::Body) return;
    const Offset length = position_ - blanks_end_;
    leading_.step(byte);
    if (leading_.match().size() == length)
      candidate_ = {leading_.match(), blanks_end_, true, false};
    phase_ = leading_.hold() == length ? Phase::Leading : Phase::Body;
  }

  /// The first of the candidate's markers that counts. In a row that was cut, one that might have.
  Choice choose(TextView text, Sequel sequel) const noexcept {
    Choice doubtful{Match::No, nullptr};
    for (const CompiledMarker& marker : section_->markers) {
      if (marker.text != candidate_.text) continue;
      if (!marker.counts(candidate_.is_first, candidate_.is_hidden)) continue;
      if (marker.followed_by.empty()) return {Match::Yes, &marker};
      const Lookahead ahead(TextView{prefill_}.from(position_), text.from(position_), sequel);
      const Match match = marker.followed_by.begin(ahead);
      if (match == Match::No) continue;
      if (match == Match::Yes || sequel.kind != Sequel::Cut) return {match, &marker};
      if (!doubtful.marker) doubtful = {Match::Yes, &marker};
    }
    return doubtful;
  }

  bool is_in_header() const noexcept {
    return section_ && section_->is_header() && source_ == Source::Model;
  }

  bool is_no_header(TextView text, Sequel sequel) const noexcept {
    if (phase_ == Phase::Body && section_->anywhere.empty()) return true;
    if (position_ - decided_ == max_header_bytes) return true;
    if (position_ != text.end()) return false;
    if (sequel.kind == Sequel::Hidden) return !find_hidden(sequel.piece);
    return sequel.kind == Sequel::End && decided_ != position_;
  }

  Offset first_undecided() noexcept {
    if (is_in_header()) return decided_;
    Offset first = phase_ == Phase::Leading ? blanks_end_ : position_ - anywhere_.hold();
    if (candidate_) first = (std::min)(first, candidate_.begin);
    holds_blanks_ = holds_blanks_ && first == blanks_end_;
    return holds_blanks_ ? decided_ : first;
  }

  Decided found(Offset begin, const CompiledMarker& marker, Offset marker_begin) const noexcept {
    const bool drops_blanks = holds_blanks_ && marker_begin == blanks_end_;
    return decided(begin, {drops_blanks ? marker_begin : decided_, marker_begin, RunEnd::Marker},
                   &marker);
  }

  /// Leaves out what lies in the prefill.
  Decided decided(Offset begin, Run run, const CompiledMarker* marker) const noexcept {
    assert(begin <= run.begin && run.begin <= run.end && run.end <= position_);
    const auto own = [this](Offset offset) { return (std::max)(offset, origin()); };
    return {own(begin),
            {own(run.begin), own(run.end), run.ends_at},
            marker,
            own(position_),
            candidate_ && candidate_.is_hidden};
  }

  Offset position_ = 0;    // of the next byte to read
  Offset decided_ = 0;     // the bytes from here on are undecided
  Offset blanks_end_ = 0;  // of those with which the span begins
  Phase phase_ = Phase::Body;
  bool holds_blanks_ = false;
  bool is_in_call_ = false;
  Channel channel_ = Channel::Answer;
  Source source_ = Source::Model;
  const CompiledSection* section_ = nullptr;
  QuoteTracker quotes_;
  Cursor<char> anywhere_;
  Cursor<char> leading_;  // counts only while what it holds begins at `blanks_end_`
  Candidate candidate_ = {};
  std::string_view prefill_;
};

}  // namespace tokenstop::detail
