#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace tokenstop::detail {

/// Spells one short text in the fewest tokens, from pieces that are offered one by one.
template <class Token>
class Speller {
 public:
  explicit Speller(std::string_view text) : text_(text), starting_at_(text.size()) {}

  /// Of two tokens with one piece the later is used, since byte tokens come before those that a
  /// model is used to, and added tokens after.
  void offer(Token id, std::string_view piece) {
    if (piece.empty()) return;
    for (std::size_t at = 0; (at = text_.find(piece, at)) != std::string_view::npos; ++at) {
      starting_at_[at][piece.size()] = id;
    }
  }

  /// For the text from `begin` on; empty if the pieces cannot spell that. A tie goes to the
  /// shorter first piece, which keeps whole a marker that follows a line break.
  std::vector<Token> spell(std::size_t begin = 0) const {
    std::vector<std::optional<std::vector<Token>>> best(text_.size() + 1);  // for each suffix
    best.back().emplace();
    for (std::size_t at = text_.size(); at-- > begin;) {
      for (const auto& [length, id] : starting_at_[at]) {
        const auto& rest = best[at + length];
        if (!rest || (best[at] && best[at]->size() <= rest->size() + 1)) continue;
        best[at] = *rest;
        best[at]->insert(best[at]->begin(), id);
      }
    }
    return best[begin].value_or(std::vector<Token>());
  }

 private:
  std::string_view text_;
  std::vector<std::map<std::size_t, Token>> starting_at_;  // by length
};

}  // namespace tokenstop::detail
