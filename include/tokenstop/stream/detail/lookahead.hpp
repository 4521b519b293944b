#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../../base/detail/text.hpp"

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

/// The text after a marker. It may lie in the prefill, in the row's text and in a hidden token.
class Lookahead {
 public:
  Lookahead(std::string_view prefill, std::string_view text, Sequel sequel) noexcept
      : pieces_{prefill, text, sequel.piece},
        may_grow_(sequel.kind == Sequel::Unknown || sequel.kind == Sequel::Cut) {}

  std::optional<char> peek() const noexcept {
    std::size_t at = taken_;
    for (const std::string_view piece : pieces_) {
      if (taken_ < max_lookahead_bytes && at < piece.size()) return piece[at];
      at -= (std::min)(at, piece.size());
    }
    return std::nullopt;
  }

  /// The next byte that is no blank.
  std::optional<char> take() noexcept {
    for (; const auto byte = peek(); ++taken_) {
      if (!is_blank(*byte)) return ++taken_, byte;
    }
    return std::nullopt;
  }

  /// For a text that has matched as far as this goes.
  Match ran_out() const noexcept {
    return may_grow_ && taken_ < max_lookahead_bytes ? Match::Maybe : Match::No;
  }

  /// For a text that has matched whole, and ends in `last`: it must not end within a word.
  Match ends_word(char last) const noexcept {
    if (!is_word_byte(last)) return Match::Yes;
    if (const auto next = peek()) return is_word_byte(*next) ? Match::No : Match::Yes;
    return may_grow_ || taken_ == max_lookahead_bytes ? ran_out() : Match::Yes;
  }

 private:
  std::array<std::string_view, 3> pieces_;
  std::size_t taken_ = 0;
  bool may_grow_;
};

/// The texts of a marker's `followed_by`, less their blanks. A request has one for each of its
/// tools, so they are sorted, and each byte of a lookahead bisects them.
class Followers {
 public:
  Followers() = default;
  explicit Followers(const std::vector<std::string>& texts) {
    for (std::string text : texts) {
      text.erase(std::remove_if(text.begin(), text.end(), is_blank), text.end());
      auto& list = text.find(any_word) == std::string::npos ? sorted_ : with_word_;
      list.push_back(std::move(text));
    }
    std::sort(sorted_.begin(), sorted_.end());
  }

  bool empty() const noexcept { return sorted_.empty() && with_word_.empty(); }

  /// Whether `ahead` begins with one of them.
  Match begin(const Lookahead& ahead) const noexcept {
    Match best = match_sorted(ahead);
    for (const std::string& text : with_word_) best = (std::max)(best, match_words(text, ahead));
    return best;
  }

 private:
  static constexpr std::string_view any_word = "$name";

  Match match_sorted(Lookahead ahead) const noexcept {
    auto first = sorted_.begin();
    auto last = sorted_.end();
    for (std::size_t depth = 0; first != last; ++depth) {
      const std::optional<char> byte = ahead.take();
      if (!byte) return ahead.ran_out();
      const auto order = [&](const std::string& text) { return text.compare(depth, 1, &*byte, 1); };
      first = std::partition_point(first, last, [&](const auto& text) { return order(text) < 0; });
      last = std::partition_point(first, last, [&](const auto& text) { return order(text) == 0; });
      if (first == last || first->size() != depth + 1) continue;
      if (const Match match = ahead.ends_word(*byte); match != Match::No) return match;
    }
    return Match::No;
  }

  static Match match_words(std::string_view text, Lookahead ahead) noexcept {
    std::optional<char> byte;
    while (!text.empty()) {
      const bool is_word = begins_with(text, any_word);
      byte = ahead.take();
      if (!byte) return ahead.ran_out();
      if (is_word ? !is_word_byte(*byte) : *byte != text[0]) return Match::No;
      while (is_word && is_word_byte(ahead.peek().value_or(' '))) ahead.take();
      text.remove_prefix(is_word ? any_word.size() : 1);
    }
    return ahead.ends_word(byte.value_or(' '));
  }

  std::vector<std::string> sorted_;
  std::vector<std::string> with_word_;  // those in which $name stands for any word
};

}  // namespace tokenstop::detail
