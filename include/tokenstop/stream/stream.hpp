#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../base/detail/compiler.hpp"
#include "delta.hpp"
#include "detail/pipeline.hpp"
#include "reason.hpp"
#include "rules.hpp"

namespace tokenstop {

/// One row: takes the model's tokens, and says what the client may see and when the row has ended.
///
///     Stream stream(rules);
///     while (!stream.finished()) {
///       const auto id = sample();
///       send(stream.push(id, piece_of(id)));
///     }
///
/// A copy forks the row and shares the tables. A stream that was moved from has ended as Error,
/// and stays so until it is assigned to or given new rules.
template <class Token = std::int32_t, class Payload = NoPayload>
class Stream {
  static_assert(!std::is_same_v<Token, char>, "char is for text; use std::int8_t for 8-bit ids");

 public:
  /// Throws Error if `rules.check()` finds one.
  explicit Stream(const Rules<Token>& rules) { reset(rules); }

  Stream(const Stream&) = default;
  Stream(Stream&& other) noexcept : pipeline_(std::exchange(other.pipeline_, {})) {}
  Stream& operator=(const Stream& other) {
    *this = Stream(other);
    return *this;
  }
  Stream& operator=(Stream&& other) noexcept {
    pipeline_ = std::exchange(other.pipeline_, {});
    return *this;
  }
  ~Stream() = default;

  /// Takes one token. Once the row has ended, this takes and releases nothing.
  /// The piece is copied. It must not be a view from this stream's last delta, which dies here.
  /// If memory fails, the stream is as it was. If a payload throws, it is so, or ended as Error.
  TOKENSTOP_DETAIL_INLINE Delta<Token, Payload> push(Token id, std::string_view piece = {},
                                                     Payload payload = {}) {
    pipeline_.offer(id, piece, std::move(payload));
    return pipeline_.release();
  }

  /// The two halves of `push`, for a step of several tokens: `offer` each, then `release` once.
  /// The delta's `consumed` says how many were taken before the row ended.
  void offer(Token id, std::string_view piece = {}, Payload payload = {}) {
    pipeline_.offer(id, piece, std::move(payload));
  }
  Delta<Token, Payload> release() { return pipeline_.release(); }

  /// Ends the row as Stop, ContextFull, Length, Cancelled or Error, and releases what was held.
  /// A row that has ended keeps its own reason, and a stop in what was held outranks this one.
  Delta<Token, Payload> finish(Reason reason) {
    if (!finished()) {
      detail::require_callers_reason("Stream::finish", reason);
      pipeline_.end(reason);
    }
    return release();
  }

  /// Starts a new row in the same memory.
  void reset() { pipeline_.restart(); }
  void reset(const Rules<Token>& rules) {
    if (const auto error = rules.check()) detail::raise(*error);
    pipeline_.assign(rules);
  }

  const Rules<Token>& rules() const noexcept { return pipeline_.rules(); }
  bool finished() const noexcept { return reason().has_value(); }
  std::optional<Reason> reason() const noexcept { return pipeline_.reason(); }

  /// The stop that ended the row, as in its last Delta; else empty.
  std::string_view stop_string() const noexcept { return pipeline_.stop_string(); }
  Span<const Token> stop_tokens() const noexcept { return pipeline_.stop_tokens(); }
  /// Why a finder ended the row as Error.
  std::string_view message() const noexcept { return pipeline_.message(); }

  /// Tokens taken from the model, a withheld EOS or stop included.
  std::size_t sampled() const noexcept { return pipeline_.sampled(); }
  /// Tokens released so far.
  std::size_t emitted() const noexcept { return pipeline_.emitted(); }

  /// How many more tokens the row can take: SIZE_MAX with no cap, and 0 once it has ended.
  std::size_t remaining() const noexcept {
    if (finished()) return 0;
    return rules().max_tokens ? *rules().max_tokens - sampled() : SIZE_MAX;
  }

  /// Whether the next token, or the one `ahead` after it, is past `min_tokens`.
  bool armed(std::size_t ahead = 0) const noexcept {
    return sampled() >= rules().min_tokens || ahead >= rules().min_tokens - sampled();
  }
  /// The ids that the sampler must not take there: while unarmed, EOS and one-token sequences;
  /// and under `must_answer`, EOS while the row thinks.
  Span<const Token> masked(std::size_t ahead = 0) const noexcept {
    return pipeline_.masked(armed(ahead));
  }

  /// That of the section which the row is in; Answer with no markup.
  Channel channel() const noexcept { return pipeline_.channel(); }
  /// Tokens taken on the Reasoning channel: not the opening marker, but the closing one.
  std::size_t reasoning_tokens() const noexcept { return pipeline_.reasoning_tokens(); }
  /// What is left of `max_reasoning_tokens`; SIZE_MAX with no budget. Draft no more than this.
  std::size_t reasoning_remaining() const noexcept {
    const std::optional<std::size_t> budget = rules().max_reasoning_tokens;
    if (pipeline_.is_budget_spent()) return 0;
    if (!budget) return SIZE_MAX;
    return *budget > reasoning_tokens() ? *budget - reasoning_tokens() : 0;
  }
  /// The ids that the engine must take next, in order, to close thinking that is over its budget.
  /// They outrank `masked`.
  Span<const Token> forced() const noexcept {
    const bool must_close = channel() == Channel::Reasoning && reasoning_remaining() == 0;
    return must_close && !finished() ? pipeline_.to_force() : Span<const Token>();
  }

 protected:
  // Not part of the interface. A loop calls it on an ended row, whose last delta is dead.
  void free_buffers() noexcept { pipeline_.free_buffers(); }

 private:
  detail::Pipeline<Token, Payload> pipeline_;
};

}  // namespace tokenstop
