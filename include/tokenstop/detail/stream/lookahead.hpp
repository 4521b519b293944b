#pragma once

#include <algorithm>
#include <cassert>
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

/// The text after a marker, less its blanks. It is read once, however many texts it is asked about.
class Lookahead {
 public:
  /// It may lie in the prefill, in the row's text and in a hidden token.
  Lookahead(std::string_view prefill, std::string_view text, Sequel sequel) noexcept {
    std::size_t left = max_lookahead_bytes;
    for (const std::string_view piece : {prefill, text, sequel.piece}) {
      for (const char byte : piece.substr(0, left)) {
        if (size_ != 0 && ends_word_[size_ - 1] == Match::Maybe) {
          ends_word_[size_ - 1] = is_word_byte(byte) ? Match::No : Match::Yes;
        }
        --left;
        if (is_blank(byte)) continue;
        ends_word_[size_] = is_word_byte(byte) ? Match::Maybe : Match::Yes;
        bytes_[size_++] = byte;
      }
    }
    const bool may_grow = sequel.kind == Sequel::Unknown || sequel.kind == Sequel::Cut;
    past_end_ = left != 0 && may_grow ? Match::Maybe : Match::No;
    if (size_ != 0 && ends_word_[size_ - 1] == Match::Maybe && past_end_ == Match::No) {
      ends_word_[size_ - 1] = left != 0 ? Match::Yes : Match::No;
    }
  }

  /// Whether it begins with one of `texts`, blanks aside, and not in the middle of a word.
  Match begins_with_any(Span<const std::string> texts) const noexcept {
    Match best = Match::No;
    for (const std::string& text : texts) best = (std::max)(best, begins_with(text));
    return best;
  }

 private:
  Match begins_with(std::string_view text) const noexcept {
    std::size_t at = 0;
    for (const char byte : text) {
      if (is_blank(byte)) continue;
      if (at == size_) return past_end_;
      if (bytes_[at++] != byte) return Match::No;
    }
    assert(at != 0);  // no text begins with a blank
    return ends_word_[at - 1];
  }

  char bytes_[max_lookahead_bytes] = {};
  Match ends_word_[max_lookahead_bytes] = {};  // whether a text may end at that byte
  std::size_t size_ = 0;
  Match past_end_;
};

}  // namespace tokenstop::detail
