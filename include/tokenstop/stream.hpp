#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "delta.hpp"
#include "detail/stream/held_output.hpp"
#include "detail/stream/id_set.hpp"
#include "detail/stream/reasoning_gate.hpp"
#include "detail/stream/repetition_detector.hpp"
#include "detail/stream/skim.hpp"
#include "detail/support/compiler.hpp"
#include "reason.hpp"
#include "rules.hpp"

namespace tokenstop {

/// One row: takes the model's tokens, and says what the client may see and when the row has ended.
/// A copy forks the row and shares the stops' tables.
template <class Token = std::int32_t, class Payload = NoPayload>
class Stream {
  static_assert(!std::is_same_v<Token, char>, "char is for text; use std::int8_t for 8-bit ids");

 public:
  /// Throws Error if `rules.check()` finds one.
  explicit Stream(const Rules<Token>& rules) { reset(rules); }

  /// Takes one token. The piece is copied. Once the row has ended, this takes and releases nothing.
  TOKENSTOP_DETAIL_INLINE Delta<Token, Payload> push(Token id, std::string_view piece = {},
                                                     Payload payload = {}) {
    detail::Hold hold;
    if (TOKENSTOP_DETAIL_RARELY(!skim(id, piece, hold))) {
      judge(id, piece, std::move(payload));
      return release();
    }
    return delta_of(held_.add_copied_and_release(id, piece.size(), std::move(payload), hold));
  }

  /// The two halves of `push`, for a step of several tokens: `offer` each, then `release` once.
  /// The delta's `consumed` says how many were taken before the row ended.
  void offer(Token id, std::string_view piece = {}, Payload payload = {}) {
    if (detail::Hold unused; skim(id, piece, unused)) {
      held_.add_copied(id, piece.size(), std::move(payload));
    } else {
      judge(id, piece, std::move(payload));
    }
  }
  TOKENSTOP_DETAIL_INLINE Delta<Token, Payload> release() {
    const Released released = release_unheld();
    if (!reason_ || std::exchange(ending_released_, true)) return delta_of(released);
    return delta_of(released, reason_, stop_string(), stop_tokens());
  }

  /// Ends the row as Cancelled, Error or Length, and releases what was held.
  /// A row that has ended keeps its own reason.
  Delta<Token, Payload> finish(Reason reason) {
    if (!reason_) {
      detail::require_callers_reason("Stream::finish", reason);
      end(reason);
    }
    return release();
  }

  /// Starts a new row in the same memory.
  void reset() {
    held_.reset(rules_.raw_bytes);
    repetition_.reset();
    if (rules_.reasoning) gate_.reset(*rules_.reasoning);
    token_state_ = {};
    text_state_ = {};
    sampled_ = 0;
    reason_.reset();
    stop_string_ = {};
    stop_sequence_ = {};
    ending_released_ = false;
    skim_until_ = rules_.reasoning || rules_.repetition ? 0 : rules_.max_tokens.value_or(SIZE_MAX);
    if (rules_.max_tokens == std::size_t{0}) end(Reason::Length);
  }
  void reset(const Rules<Token>& rules) {
    if (const auto error = rules.check()) detail::raise(*error);
    rules_ = rules;
    eos_.assign(rules_.eos);
    reset();
  }

  const Rules<Token>& rules() const noexcept { return rules_; }
  bool finished() const noexcept { return reason_.has_value(); }
  std::optional<Reason> reason() const noexcept { return reason_; }

  /// The stop that ended the row, as in its last Delta; else empty.
  std::string_view stop_string() const noexcept { return stop_string_; }
  Span<const Token> stop_tokens() const noexcept {
    return reason_ == Reason::Eos ? Span<const Token>(&eos_id_, 1) : stop_sequence_;
  }

  /// Tokens taken from the model, a withheld EOS or stop included.
  std::size_t sampled() const noexcept { return sampled_; }
  /// Tokens released so far.
  std::size_t emitted() const noexcept { return sampled_ - held_.withheld(); }

  /// How many more tokens the row can take: SIZE_MAX with no cap, and 0 once it has ended.
  std::size_t remaining() const noexcept {
    if (reason_) return 0;
    return rules_.max_tokens ? *rules_.max_tokens - sampled_ : SIZE_MAX;
  }

  /// Whether the next token, or the one `ahead` after it, is past `min_tokens`. Mask EOS if not.
  bool armed(std::size_t ahead = 0) const noexcept {
    return sampled_ >= rules_.min_tokens || ahead >= rules_.min_tokens - sampled_;
  }

 private:
  using Released = typename detail::HeldOutput<Token, Payload>::Released;

  TOKENSTOP_DETAIL_INLINE Delta<Token, Payload> delta_of(
      const Released& released, std::optional<Reason> reason = {}, std::string_view string = {},
      Span<const Token> sequence = {}) const noexcept {
    return {released.text, released.tokens, released.payloads, released.consumed, sampled_,
            reason,        string,          sequence};
  }

  TOKENSTOP_DETAIL_NOINLINE Released release_unheld() {
    if (rules_.include_stop) return held_.release({});
    return held_.release({rules_.stop_strings.hold_length(text_state_),
                          rules_.stop_tokens.hold_length(token_state_)});
  }

  /// Counts and copies a token that no rule has anything to say about. Else it changes nothing.
  TOKENSTOP_DETAIL_INLINE bool skim(Token id, std::string_view piece, detail::Hold& hold) {
    if (TOKENSTOP_DETAIL_RARELY(sampled_ + 1 >= skim_until_ || eos_.contains(id))) return false;
    auto token_state = token_state_;
    unsigned bits = 0;
    if (!detail::Skim::id(rules_.stop_tokens, token_state, id, hold.tokens)) return false;
    char* const out = piece.empty() ? nullptr : held_.room(piece.size() + detail::word_size);
    if (!detail::Skim::piece(rules_.stop_strings, text_state_, piece, out, bits, hold))
      return false;
    token_state_ = token_state;
    if (TOKENSTOP_DETAIL_RARELY(rules_.include_stop)) hold = {};
    held_.saw(bits);
    ++sampled_;
    return true;
  }

  /// Takes any token, and applies the rules in their order.
  TOKENSTOP_DETAIL_NOINLINE void judge(Token id, std::string_view piece, Payload&& payload) {
    if (reason_) return;
    const bool is_armed = armed();
    const bool is_eos = eos_.contains(id);
    if (is_eos && !rules_.include_eos) piece = {};
    held_.add(id, piece, std::move(payload));
    ++sampled_;
    token_state_ = rules_.stop_tokens.step(token_state_, id);

    if (is_armed && is_eos) {
      eos_id_ = id;
      if (!rules_.include_eos) held_.drop_tokens(1);
      end(Reason::Eos);
    } else if (is_armed && rules_.stop_tokens.match_length(token_state_) != 0) {
      stop_sequence_ = rules_.stop_tokens.match(token_state_);
      if (!rules_.include_stop) held_.drop_tokens(stop_sequence_.size());
      end(Reason::StopTokens);
    } else if (find_stop_string(piece, is_armed)) {
      stop_string_ = rules_.stop_strings.match(text_state_);
      held_.drop_bytes(piece.size() + (rules_.include_stop ? 0 : stop_string_.size()));
      end(Reason::StopString);
    } else if (rules_.repetition && repetition_.push(id, *rules_.repetition) && is_armed) {
      end(Reason::Repetition);
    } else if (rules_.max_tokens == sampled_) {
      end(Reason::Length);
    }
  }

  /// On a match, leaves in `piece` what follows it.
  bool find_stop_string(std::string_view& piece, bool is_armed) noexcept {
    const StopSet<char>& stops = rules_.stop_strings;
    while (!piece.empty()) {
      std::size_t visible = rules_.reasoning ? gate_.admit(piece) : piece.size();
      while (visible != 0) {
        const std::size_t taken = stops.step_until_match(text_state_, {piece.data(), visible});
        piece.remove_prefix(taken);
        visible -= taken;
        if (is_armed && stops.match_length(text_state_) != 0) return true;
      }
      if (rules_.reasoning && gate_.in_block()) text_state_ = {};
    }
    return false;
  }

  void end(Reason reason) noexcept {
    reason_ = reason;
    skim_until_ = 0;
    token_state_ = {};  // so that nothing is held
    text_state_ = {};
  }

  std::size_t sampled_ = 0;
  std::size_t skim_until_ = 0;  // this token and all after it are judged
  typename StopSet<Token>::State token_state_{};
  StopSet<char>::State text_state_{};
  std::optional<Reason> reason_;
  bool ending_released_ = false;
  Token eos_id_{};
  detail::IdSet<Token> eos_;
  Rules<Token> rules_;
  detail::HeldOutput<Token, Payload> held_;
  std::string_view stop_string_;     // these two point into the shared tables,
  Span<const Token> stop_sequence_;  // so they stay good in a copy
  detail::ReasoningGate<> gate_;
  detail::RepetitionDetector<Token> repetition_;
};

}  // namespace tokenstop
