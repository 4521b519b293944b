#pragma once

#include <utility>

#include "../../match/detail/cursor.hpp"
#include "compiled_section.hpp"

namespace tokenstop::detail {

/// Follows a section's text in and out of its quotes. It holds nothing back.
class QuoteTracker {
 public:
  QuoteTracker() = default;
  explicit QuoteTracker(const CompiledSection& section) noexcept
      : section_(&section), cursor_(cursor_on(section.quote_opens)), watched_(&section.watched) {}

  bool is_inside() const noexcept { return quote_ != nullptr; }

  /// When idle, only the `watched` bytes can begin a marker, or open or close a quote.
  bool is_idle() const noexcept {
    return cursor_.hold() == 0 && !is_escaped_ && !is_empty_ && !emptied_;
  }
  const ByteSet& watched() const noexcept { return *watched_; }

  void step(char byte) noexcept {
    const CompiledQuote* const emptied = std::exchange(emptied_, nullptr);
    const bool was_empty = std::exchange(is_empty_, false);
    if (emptied && byte == emptied->open[0]) return open(*emptied->tripled);  // Python's """
    if (std::exchange(is_escaped_, false)) return;
    if (quote_ && quote_->has_escapes && byte == '\\') {
      is_escaped_ = true;
      return cursor_.restart();
    }
    cursor_.step(byte);
    if (!cursor_.matched()) return;
    if (const CompiledQuote* const closed = quote_) {
      *this = QuoteTracker(*section_);
      if (was_empty) emptied_ = closed;
      return;
    }
    const CompiledQuote* opened = section_->quotes.data();
    while (opened->open != cursor_.match()) ++opened;
    open(*opened);
  }

 private:
  void open(const CompiledQuote& quote) noexcept {
    quote_ = &quote;
    cursor_ = cursor_on(quote.close);
    watched_ = &quote.watched;
    is_empty_ = quote.tripled != nullptr;
  }

  static constexpr ByteSet no_bytes = {};

  const CompiledSection* section_ = nullptr;
  const CompiledQuote* quote_ = nullptr;
  Cursor<char> cursor_;
  const ByteSet* watched_ = &no_bytes;
  bool is_escaped_ = false;
  bool is_empty_ = false;                   // it has only just opened, and may be tripled
  const CompiledQuote* emptied_ = nullptr;  // such a one has just closed
};

}  // namespace tokenstop::detail
