#pragma once

#include <utility>

#include "../match/cursor.hpp"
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
  bool is_idle() const noexcept { return cursor_.hold() == 0 && !is_escaped_; }
  const ByteSet& watched() const noexcept { return *watched_; }

  void step(char byte) noexcept {
    if (std::exchange(is_escaped_, false)) return;
    if (quote_ && quote_->has_escapes && byte == '\\') {
      is_escaped_ = true;
      return cursor_.restart();
    }
    cursor_.step(byte);
    if (!cursor_.matched()) return;
    if (quote_) {
      *this = QuoteTracker(*section_);
      return;
    }
    quote_ = section_->quotes.data();
    while (quote_->open != cursor_.match()) ++quote_;
    cursor_ = cursor_on(quote_->close);
    watched_ = &quote_->watched;
  }

 private:
  static constexpr ByteSet no_bytes = {};

  const CompiledSection* section_ = nullptr;
  const CompiledQuote* quote_ = nullptr;
  Cursor<char> cursor_;
  const ByteSet* watched_ = &no_bytes;
  bool is_escaped_ = false;
};

}  // namespace tokenstop::detail
