#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "../stream/stream.hpp"
#include "detail/pending_step.hpp"
#include "row_delta.hpp"

namespace tokenstop {
namespace detail {
template <class Token, class Payload>
class ScheduledRow;
}

/// One row as the model sees it, for the length of one call. What it reads stays as it was when
/// the call began; what it answers takes effect when the call returns. Threads may answer
/// different rows. It cannot be copied, since a copy would take the answer with it.
template <class Token = std::int32_t, class Payload = NoPayload>
class Row {
 public:
  Row(const Row&) = delete;
  Row& operator=(const Row&) = delete;

  /// `no_row` in a padded slot that was never used: test `frozen` before indexing by it.
  RowId id() const noexcept { return id_; }
  /// The engine's cache id: below the capacity, and the same until the row ends or is suspended.
  std::size_t slot() const noexcept { return slot_.value_or(0); }
  /// The row's place in this batch, and in that of the last call that returned, if it was there.
  std::size_t index() const noexcept { return index_; }
  std::optional<std::size_t> previous_index() const noexcept { return previous_index_; }

  /// The last token taken; nothing in its first call in a slot (prefill); padding if frozen.
  std::optional<Token> input() const noexcept { return input_; }
  /// The row has ended, and any answer to it is ignored.
  bool frozen() const noexcept { return stream_.finished(); }

  /// How many tokens the row has taken. The prompt is not counted.
  std::size_t position() const noexcept { return stream_.sampled(); }

  /// These are the Stream's.
  std::size_t remaining() const noexcept { return stream_.remaining(); }
  bool armed(std::size_t ahead = 0) const noexcept { return stream_.armed(ahead); }
  Span<const Token> masked(std::size_t ahead = 0) const noexcept { return stream_.masked(ahead); }
  Span<const Token> forced() const noexcept { return stream_.forced(); }
  Channel channel() const noexcept { return stream_.channel(); }
  std::size_t reasoning_tokens() const noexcept { return stream_.reasoning_tokens(); }
  std::size_t reasoning_remaining() const noexcept { return stream_.reasoning_remaining(); }
  const Rules<Token>& rules() const noexcept { return stream_.rules(); }

  /// Give a copy to `adopt` to fork the row.
  const Stream<Token, Payload>& stream() const noexcept { return stream_; }

  /// Answers with a token; call it again for a speculative step. The piece is copied.
  void emit(Token id, std::string_view piece = {}, Payload payload = {}) {
    if (!frozen() && !pending_.ending) pending_.add(id, piece, std::move(payload));
  }

  /// Answers "not yet", as in a chunked prefill.
  void defer() noexcept { pending_.deferred = true; }

  /// Ends the row as Stop, ContextFull, Length, Error or Cancelled, after the tokens already
  /// emitted. A stop in what was held outranks the reason, and the message is kept even so.
  void finish(Reason reason, std::string_view message = {}) {
    detail::require_callers_reason("Row::finish", reason);
    if (frozen() || pending_.ending) return;
    pending_.message = message;
    pending_.ending = reason;
  }

 private:
  friend class detail::ScheduledRow<Token, Payload>;

  /// An ended row may pad a batch for long, so its stream can also give up its buffers.
  struct OwnStream : Stream<Token, Payload> {
    explicit OwnStream(Stream<Token, Payload>&& stream) noexcept
        : Stream<Token, Payload>(std::move(stream)) {}
    using Stream<Token, Payload>::free_buffers;
  };

  Row(RowId id, Stream<Token, Payload>&& stream) noexcept : id_(id), stream_(std::move(stream)) {}

  RowId id_;
  std::optional<Token> input_;
  std::size_t index_ = 0;
  std::optional<std::size_t> previous_index_;
  std::optional<std::size_t> slot_;
  detail::PendingStep<Token, Payload> pending_;
  OwnStream stream_;
};

}  // namespace tokenstop
