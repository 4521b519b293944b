#pragma once

#include "../../scenario.hpp"
#include "marked_text.hpp"
#include "utf8.hpp"

namespace tokenstop::testing::detail {

/// Turns a row's bytes into the text and the part entries of its steps.
class TextOutput {
 public:
  TextOutput(const MarkedText& text, const PlainRules& rules)
      : text_(text), rules_(rules), released_(text.origin()) {}

  /// Adds to `step` what is new before `byte`, now that the first `closed_spans` are closed.
  void release(std::size_t byte, std::size_t closed_spans, Step& step) {
    for (;; ++span_) {
      const Range range = text_.text_of(span_);
      const bool closed = span_ < closed_spans;
      step.text += text_before((std::min)(range.start, byte), false);  // a marker, dropped blanks
      const std::string gained = text_before((std::min)(range.end, byte), closed);
      step.text += gained;

      const PlainMarkup::Section& section = *text_.spans()[span_].section;
      if (rules_.markup && section.channel != Channel::Hidden) {
        if (!gained.empty() && !index_) index_ = parts_++;
        if (index_ && (closed || !gained.empty())) {
          step.parts.push_back({section.channel, section.name, gained, *index_, closed});
        }
      }
      if (!closed) return;
      index_.reset();
    }
  }

 private:
  /// An unfinished character waits, unless a marker follows.
  std::string text_before(std::size_t end, bool marker_follows) {
    if (end <= released_) return {};
    const auto bytes = std::string_view(text_.bytes()).substr(released_, end - released_);
    released_ = end;
    if (rules_.raw_bytes) return std::string(bytes);
    Decoded decoded = decode(bytes);
    if (!marker_follows) {
      released_ -= decoded.unfinished;
    } else if (decoded.unfinished != 0) {
      decoded.text += replacement_character;
    }
    return std::move(decoded.text);
  }

  const MarkedText& text_;
  const PlainRules& rules_;
  std::size_t released_;
  std::size_t span_ = 0;
  std::size_t parts_ = 0;
  std::optional<std::size_t> index_;  // of the current span's part, once it has text
};

}  // namespace tokenstop::testing::detail
