#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "../../base/detail/text.hpp"

namespace tokenstop::detail {

/// Follows an answer in and out of Markdown's fences and code spans, much as CommonMark has them.
class CodeTracker {
 public:
  enum class Event : std::uint8_t {
    None,
    Closed,  ///< what was open beyond `depth()` was code
    Lapsed,  ///< what was open can no longer close, so it was none
  };

  /// One for a fence. Spans nest, since an outer one may never close.
  std::size_t depth() const { return fence_ != 0 ? 1 : spans_.size(); }

  Event step(char byte) {
    if (run_ != 0 && byte == mark_) {
      ++run_;
      return Event::None;
    }
    const Event event = run_ == 0 ? Event::None : end_run();
    const bool is_escaped = std::exchange(is_after_backslash_, byte == '\\') && depth() == 0;
    if (byte == '\n') return (std::max)(event, end_line());
    if (is_blank(byte)) return event;
    if ((byte == '`' || byte == '~') && !is_escaped) {
      mark_ = byte;
      run_ = 1;
      run_leads_ = is_line_blank_;
      run_follows_call_ = is_after_call_;
    }
    is_line_blank_ = is_after_call_ = may_close_ = false;
    return event;
  }

  /// A call or the row's end comes next.
  Event interrupt() {
    const Event event = run_ == 0 ? Event::None : end_run();
    return may_close_ ? close_fence() : event;
  }

  /// The line breaks after a call are not shown here, so what follows one counts as a line's start.
  void skip_call() {
    is_after_call_ = true;
    is_line_blank_ = is_opening_line_ = false;
  }

 private:
  static constexpr std::size_t max_spans = 8;

  Event end_run() {
    const std::size_t length = std::exchange(run_, 0);
    const bool leads = run_leads_ || run_follows_call_;
    if (fence_ != 0) {
      if (mark_ != fence_mark_ || length < fence_) return Event::None;
      may_close_ = leads;
      // Backticks on its own first line show that it was a span.
      return run_follows_call_ || (is_opening_line_ && mark_ == '`') ? close_fence() : Event::None;
    }
    const auto opener = std::find(spans_.begin(), spans_.end(), mark_ == '`' ? length : 0);
    if (opener != spans_.end()) {
      spans_.erase(opener, spans_.end());
      return Event::Closed;
    }
    if (length >= 3 && leads) {
      spans_.clear();
      fence_ = length;
      fence_mark_ = mark_;
      is_opening_line_ = true;
      return Event::Lapsed;
    }
    if (mark_ == '`' && spans_.size() < max_spans) spans_.push_back(length);
    return Event::None;
  }

  Event end_line() {
    is_opening_line_ = false;
    const bool ends_paragraph = std::exchange(is_line_blank_, true);
    if (may_close_) return close_fence();
    if (!ends_paragraph || spans_.empty()) return Event::None;
    spans_.clear();
    return Event::Lapsed;
  }

  Event close_fence() {
    fence_ = 0;
    may_close_ = false;
    return Event::Closed;
  }

  std::vector<std::size_t> spans_;  // the lengths of their openers
  std::size_t fence_ = 0;           // and of the fence's
  char fence_mark_ = 0;
  bool is_opening_line_ = false;
  bool may_close_ = false;  // this line has had only a closing fence

  std::size_t run_ = 0;  // of backticks or tildes, in which the text ends
  char mark_ = 0;
  bool run_leads_ = false;
  bool run_follows_call_ = false;

  bool is_line_blank_ = true;
  bool is_after_call_ = false;
  bool is_after_backslash_ = false;
};

}  // namespace tokenstop::detail
