#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "detail/batch/answer.hpp"
#include "detail/batch/transcript.hpp"
#include "detail/support/compiler.hpp"
#include "row_delta.hpp"
#include "stream.hpp"

namespace tokenstop {

template <class Token, class Payload>
class BatchDecodeLoop;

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
  /// The engine's cache id: the same for all of the row's life, and below the capacity.
  std::size_t slot() const noexcept { return slot_.value_or(0); }
  /// The row's place in this batch, and in that of the last call that returned, if it was there.
  std::size_t index() const noexcept { return index_; }
  std::optional<std::size_t> previous_index() const noexcept { return previous_index_; }

  /// The last token taken; nothing before the first (prefill); padding if the row is frozen.
  std::optional<Token> input() const noexcept { return input_; }
  /// The row has ended, and any answer to it is ignored.
  bool frozen() const noexcept { return stream_.finished(); }

  /// How many tokens the row has taken. The prompt is not counted.
  std::size_t position() const noexcept { return stream_.sampled(); }
  std::size_t remaining() const noexcept { return stream_.remaining(); }
  bool armed(std::size_t ahead = 0) const noexcept { return stream_.armed(ahead); }
  const Rules<Token>& rules() const noexcept { return stream_.rules(); }

  /// Answers with a token; call it again for a speculative step. The piece is copied.
  void emit(Token id, std::string_view piece = {}, Payload payload = {}) {
    if (!frozen() && !answer_.ending) answer_.add(id, piece, std::move(payload));
  }

  /// Answers "not yet", as in a chunked prefill.
  void defer() noexcept { answer_.deferred = true; }

  /// Ends the row as Length, Error or Cancelled, after the tokens already emitted.
  void finish(Reason reason, std::string_view message = {}) {
    detail::require_callers_reason("Row::finish", reason);
    if (frozen() || answer_.ending) return;
    answer_.ending = reason;
    answer_.message = message;
  }

 private:
  friend class BatchDecodeLoop<Token, Payload>;

  Row(RowId id, const Rules<Token>& rules) : id_(id), stream_(rules) {}

  /// Puts the model's answer through the stream. Returns whether the callback has anything to hear.
  TOKENSTOP_DETAIL_INLINE bool take_answer() {
    const std::size_t before = stream_.sampled();
    const char* piece = answer_.pieces.held().data();
    for (auto& sample : answer_.samples.held()) {
      transcript_.record(stream_.push(sample.id, {piece, sample.bytes}, std::move(sample.payload)));
      piece += sample.bytes;
      input_ = sample.id;
      if (stream_.finished()) break;
    }

    if (answer_.ending) {
      end(*answer_.ending, std::move(answer_.message));
    } else if (answer_.samples.empty() && !answer_.deferred) {
      end(Reason::Error, "the model left row " + std::to_string(id_) + " unanswered");
    }
    answer_.clear();
    const bool has_news = stream_.finished() || transcript_.has_news();
    consumed_ = has_news ? stream_.sampled() - before : 0;
    return has_news;
  }

  TOKENSTOP_DETAIL_NOINLINE void end(Reason reason, std::string message) {
    if (stream_.finished()) return;
    transcript_.record(stream_.finish(reason));
    message_ = std::move(message);
  }

  TOKENSTOP_DETAIL_INLINE RowDelta<Token, Payload> news() noexcept {
    RowDelta<Token, Payload> delta;
    transcript_.tell_news(delta);
    delta.consumed = std::exchange(consumed_, 0);
    describe(delta);
    return delta;
  }

  RowResult<Token, Payload> result() {
    RowDelta<Token, Payload> all;
    transcript_.tell_all(all);
    describe(all);
    RowResult<Token, Payload> result;
    result.append(std::move(all));
    result.id = id_;
    result.message = message_;
    return result;
  }

  TOKENSTOP_DETAIL_INLINE void describe(RowDelta<Token, Payload>& delta) const noexcept {
    delta.id = id_;
    delta.sampled = stream_.sampled();
    if (!stream_.finished()) return;
    delta.reason = stream_.reason();
    delta.stop_string = stream_.stop_string();
    delta.stop_tokens = stream_.stop_tokens();
    delta.message = message_;
    if (seen_live_) delta.freed_slot = slot_;
  }

  RowId id_;
  std::optional<Token> input_;
  bool queued_ = false;     // it is in the loop's outbox
  bool cancelled_ = false;  // acted on at delivery, when no view of the transcript is out
  bool seen_live_ = false;  // by the model, which may have filled the slot's cache
  bool delivered_ = false;  // its ending has reached the callback
  std::size_t consumed_ = 0;
  std::size_t index_ = 0;
  std::optional<std::size_t> previous_index_;
  std::optional<std::size_t> slot_;
  detail::Answer<Token, Payload> answer_;
  detail::Transcript<Token, Payload> transcript_;
  Stream<Token, Payload> stream_;
  std::string message_;
};

}  // namespace tokenstop
