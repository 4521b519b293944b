#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "../../delta.hpp"
#include "../support/emit_buffer.hpp"
#include "compiled_section.hpp"
#include "held_text.hpp"

namespace tokenstop::detail {

/// Where the parts lie in the held text, so that it can be labelled as it is released.
///
///     <think>\nplan</think>\n\nYes        one stay in a section ends at its marker,
///              ^   ^           ^          and the next one's text begins after the line breaks
///          begin   end         begin
class PartBorders {
 public:
  void reset(const CompiledSection* start) noexcept {
    open_ = {start};
    closed_.clear();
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
  }

  /// What the open stay has before `offset` is in no part.
  void begin_text_at(Offset offset) noexcept { open_.begin = offset; }

  /// A marker in [begin, end) ends the open stay. It is whole in the row's first `tokens` tokens.
  void close(Offset begin, Offset end, std::size_t tokens, const CompiledSection* next) noexcept {
    closed_.push_reserved({open_.section, open_.begin, begin, tokens});
    open_ = {next, end};
  }

  /// Releases the text before `cut`, and fills in the delta's text and parts. `tokens` have been
  /// released in all. A part is closed only once its marker is, as a stop sequence may drop that.
  template <class Delta>
  void release(HeldText& text, Offset cut, std::size_t tokens, Delta& delta) noexcept {
    entries_.clear();
    delta.text = text.release(0, false);
    for (;;) {
      const Stay& stay = closed_.empty() ? open_ : closed_.held()[0];
      const bool closed = !closed_.empty() && (stay.end < cut || stay.tokens <= tokens);
      const std::string_view markers = text.release((std::min)(stay.begin, cut), false);
      const std::string_view own = text.release((std::min)(stay.end, cut), closed);
      delta.text = {delta.text.data(), delta.text.size() + markers.size() + own.size()};
      add_entry(*stay.section, own, closed);
      if (!closed) break;
      closed_.release(1);
    }
    delta.parts = entries_.held();
    delta.has_tool_call = has_tool_call_;
  }

 private:
  struct Stay {
    const CompiledSection* section = nullptr;
    Offset begin = 0;
    Offset end = ~Offset{0};
    std::size_t tokens = 0;
  };

  void add_entry(const CompiledSection& section, std::string_view text, bool closed) noexcept {
    if (section.channel == Channel::Hidden) return;
    if (text.empty() && !(closed && has_text_)) return;
    entries_.push_reserved({section.channel, section.name, text, index_, closed});
    has_tool_call_ |= section.channel == Channel::ToolCall;
    has_text_ = !closed;
    index_ += closed ? 1 : 0;
  }

  Stay open_;
  EmitBuffer<Stay> closed_;        // those before it that are not yet all released
  EmitBuffer<PartDelta> entries_;  // the last delta's
  std::size_t index_ = 0;          // of the oldest stay's part,
  bool has_text_ = false;          // which exists only once it has text
  bool has_tool_call_ = false;
};

}  // namespace tokenstop::detail
