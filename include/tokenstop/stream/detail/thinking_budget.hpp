#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../base/detail/utf8.hpp"
#include "../../base/span.hpp"

namespace tokenstop::detail {

/// Knows how a row's ids and text end, and so what is left to force when its budget is spent.
template <class Token>
class ThinkingBudget {
 public:
  void push(Token id, std::string_view piece, Span<const Token> closing) noexcept {
    // The ids end in the first `begun_` of `closing`, so those stand in for the ids before `id`.
    std::size_t length = (std::min)(begun_ + 1, closing.size() - 1);
    const auto ends_in_first = [&](std::size_t count) {
      const Token* const ids_end = closing.begin() + begun_;
      return closing[count - 1] == id &&
             std::equal(ids_end - (count - 1), ids_end, closing.begin());
    };
    while (length != 0 && !ends_in_first(length)) --length;
    begun_ = length;

    for (const char byte : piece) {
      std::copy(last_bytes_ + 1, last_bytes_ + kept_bytes, last_bytes_);
      last_bytes_[kept_bytes - 1] = byte;
    }
  }

  /// Spends all that is left, however many tokens that is.
  void spend() noexcept { is_spent_ = true; }
  bool is_spent() const noexcept { return is_spent_; }

  bool has_begun_closing() const noexcept { return begun_ != 0; }

  /// Empty while a character is unfinished, since closing now would break it.
  /// `thought_bytes` have come since the last marker.
  Span<const Token> to_force(Span<const Token> closing,
                             std::uint64_t thought_bytes) const noexcept {
    if (begun_ == 0 && is_in_character(thought_bytes)) return {};
    return {closing.data() + begun_, closing.size() - begun_};
  }

 private:
  static constexpr std::size_t kept_bytes = 3;  // the longest unfinished character

  bool is_in_character(std::uint64_t thought_bytes) const noexcept {
    for (std::string_view end(last_bytes_, kept_bytes); !end.empty(); end.remove_prefix(1)) {
      const auto [length, complete] = first_sequence(end);
      if (length == end.size() && length <= thought_bytes && !complete) return true;
    }
    return false;
  }

  std::size_t begun_ = 0;  // the longest proper prefix of `closing` in which the ids end
  char last_bytes_[kept_bytes] = {};
  bool is_spent_ = false;
};

}  // namespace tokenstop::detail
