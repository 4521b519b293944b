#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../match/detail/cursor.hpp"
#include "../../match/stop_set.hpp"
#include "held_text.hpp"
#include "hidden_pieces.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// Looks for the stop strings, and lets through the text that can be no part of one.
///
/// A hidden token has no bytes in the text, so a stop may span it. A stop may also *spell* it, as
/// `<|im_start|>user` does: from each such token on, a second cursor reads the pieces too, for as
/// long as what it holds has all of the last one.
class StopStage {
 public:
  StopStage() = default;
  /// It reads the hidden tokens from number `first_hidden` on.
  StopStage(const StopSet<char>& stops, std::size_t first_hidden) noexcept
      : cursor_(cursor_on(stops)), next_hidden_(first_hidden) {}

  Run read(const HeldText& text, const HiddenPieces& hidden, Run run, MatchPolicy policy) noexcept {
    const Offset begin = run.begin - hold(policy);
    // Where the last `length` bytes that the second cursor read begin, if they end at `end`.
    const auto spelled_begin = [&](Offset end, Offset length) {
      for (auto number = next_hidden_; number-- > (std::max)(first_spelled_, hidden.begin());) {
        const HiddenPieces::Piece& piece = hidden[number];
        if (piece.role != HiddenPieces::Role::Empty) continue;
        if (length <= end - piece.offset) break;
        length -= (std::min)(length, end - piece.offset + piece.length);
        end = piece.offset;
      }
      return (std::max)(begin, end - (std::min)(end, length));
    };

    for (Offset at = run.begin;;) {
      const bool has_hidden = next_hidden_ < hidden.end();
      const Offset end = has_hidden ? (std::max)(hidden[next_hidden_].offset, at) : at;
      bool is_armed = false;
      if (has_hidden && end == at) {
        is_armed = read_hidden(hidden);
      } else if (at < run.end) {
        at += read_text(text.view(at, has_hidden ? (std::min)(end, run.end) : run.end));
        is_armed = policy.is_armed(at);
        if (is_armed && cursor_.matched() && cursor_.match().size() >= spelled_match().size()) {
          match_ = cursor_.match();
          return {begin, policy.cut(at - match_.size(), at), RunEnd::Row, Reason::StopString};
        }
      } else {
        break;
      }
      match_ = spelled_match();
      if (is_armed && !match_.empty()) {
        const Offset cut = policy.cut(spelled_begin(at, match_.size()), at);
        return {begin, cut, RunEnd::Row, Reason::StopString};
      }
      if (spelled_.hold() < since_hidden_) since_hidden_ = 0;
    }
    if (run.ends_at != RunEnd::Token) {
      cursor_.restart();
      since_hidden_ = 0;
    }
    spelled_hold_ = is_spelling() ? run.end - spelled_begin(run.end, spelled_.hold()) : 0;
    return {begin, run.end - hold(policy), run.ends_at};
  }

  /// How many of the newest bytes it has not let through. A stop that is kept need not be held.
  Offset hold(MatchPolicy policy) const noexcept {
    return policy.include_stop ? 0 : (std::max<Offset>)(cursor_.hold(), spelled_hold_);
  }

  /// Whether the text so far ends in the start of a stop that has a hidden token in it.
  bool is_spelling() const noexcept { return since_hidden_ != 0; }

  /// The stop, once `read` has ended the row.
  std::string_view match() const noexcept { return match_; }

  /// For the fast path.
  Cursor<char> cursor() const noexcept { return cursor_; }
  void skip_to(std::uint32_t node) noexcept { cursor_.move_to(node); }

 private:
  /// Returns how many bytes it took, which is at least one, and none past a match.
  std::size_t read_text(std::string_view text) noexcept {
    if (!is_spelling()) return cursor_.step_until_match(text);
    cursor_.step(text[0]);
    spelled_.step(text[0]);
    ++since_hidden_;
    return 1;
  }

  /// Returns whether a match may end in it.
  bool read_hidden(const HiddenPieces& hidden) noexcept {
    const std::size_t number = next_hidden_++;
    const HiddenPieces::Piece& piece = hidden[number];
    if (piece.role != HiddenPieces::Role::Empty) return false;
    if (!is_spelling()) {
      spelled_ = cursor_;
      first_spelled_ = number;
    }
    for (const char byte : hidden.bytes(number)) spelled_.step(byte);
    since_hidden_ = piece.length;
    return piece.is_armed;
  }

  std::string_view spelled_match() const noexcept {
    const bool has_token = is_spelling() && spelled_.match().size() >= since_hidden_;
    return has_token ? spelled_.match() : std::string_view();
  }

  Cursor<char> cursor_;
  std::string_view match_;

  Cursor<char> spelled_;
  std::size_t since_hidden_ = 0;  // its bytes from the last piece's first on; 0 if it is not in use
  Offset spelled_hold_ = 0;
  std::size_t first_spelled_ = 0;
  std::size_t next_hidden_ = 0;
};

}  // namespace tokenstop::detail
