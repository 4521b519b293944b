#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "../../span.hpp"
#include "../support/text.hpp"

namespace tokenstop::detail {

inline constexpr std::size_t max_lookahead_bytes = 512;

/// What comes after the text that the marker stage is given.
struct Sequel {
  enum Kind : std::uint8_t {
    Unknown,  ///< more may come
    Hidden,   ///< a hidden token. It ends any wait, since it may have no bytes to read later
    End,      ///< the model has finished
    Cut,      ///< the row was ended before the model had finished
  };

  Kind kind = Unknown;
  std::string_view piece = {};  ///< the hidden token's
};

enum class Match : std::uint8_t { No, Maybe, Yes };

/// The text after a marker. It may lie in the prefill, in the row's text and in a hidden token.
class Lookahead {
 public:
  Lookahead(std::string_view prefill, std::string_view text, Sequel sequel) noexcept
      : pieces_{prefill, text, sequel.piece},
        size_(prefill.size() + text.size() + sequel.piece.size()),
        may_grow_(sequel.kind == Sequel::Unknown || sequel.kind == Sequel::Cut) {}

  /// Whether it begins with one of `texts`, blanks aside, and not in the middle of a word.
  Match begins_with_any(Span<const std::string> texts) const noexcept {
    Match best = texts.empty() ? Match::Yes : Match::No;
    for (const std::string& text : texts) best = (std::max)(best, begins_with(trim(text)));
    return best;
  }

 private:
  Match begins_with(std::string_view text) const noexcept {
    const bool ends_in_word = is_word_byte(text.back());
    for (std::size_t at = 0; at < max_lookahead_bytes; ++at) {
      if (at == size_ && may_grow_) return Match::Maybe;
      if (text.empty()) return at == size_ || !is_word_byte(byte(at)) ? Match::Yes : Match::No;
      if (at == size_) return Match::No;
      if (is_blank(byte(at))) continue;
      if (byte(at) != text[0]) return Match::No;
      text = skip_blanks(text.substr(1));
      if (text.empty() && !ends_in_word) return Match::Yes;
    }
    return Match::No;
  }

  char byte(std::size_t at) const noexcept {
    const std::string_view* piece = pieces_;
    for (; at >= piece->size(); ++piece) at -= piece->size();
    return (*piece)[at];
  }

  std::string_view pieces_[3];
  std::size_t size_;
  bool may_grow_;
};

}  // namespace tokenstop::detail
