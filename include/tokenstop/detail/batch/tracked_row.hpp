#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../../row.hpp"
#include "../../row_delta.hpp"
#include "../support/attempt.hpp"
#include "transcript.hpp"

namespace tokenstop::detail {

/// A Row as its loop has it: the model's answers go in, and deltas and a result come out.
/// A failure on the way ends this row as Error, and no other.
template <class Token, class Payload>
class TrackedRow : public Row<Token, Payload> {
 public:
  TrackedRow(RowId id, Stream<Token, Payload>&& stream) noexcept
      : Row<Token, Payload>(id, std::move(stream)) {
    if (this->frozen()) record([&] { return this->stream_.release(); });
  }

  // Its place in the batch.

  bool has_slot() const noexcept { return this->slot_.has_value(); }
  void take_slot(std::size_t slot) noexcept { this->slot_ = slot; }
  void move_to(std::size_t index) noexcept { this->index_ = index; }
  void pad_with(Token id) noexcept { this->input_ = id; }

  /// Its next call, if any, is a prefill.
  void leave_slot() noexcept {
    this->slot_.reset();
    this->input_.reset();
    this->previous_index_.reset();
  }

  // After a call of the model.

  void remember_index() noexcept { this->previous_index_ = this->index_; }
  void discard_answer() noexcept { this->answer_.clear(); }

  /// Puts the model's answer through the stream.
  void apply_answer() noexcept {
    const std::size_t before = this->position();
    record([&] { return offer_answer(); });
    consumed_ = has_undelivered() || this->frozen() ? this->position() - before : 0;
  }

  void cancel() noexcept {
    if (!this->frozen()) record([&] { return this->stream_.finish(Reason::Cancelled); });
  }

  // What comes out.

  bool has_undelivered() const noexcept { return transcript_.has_undelivered(); }

  RowDelta<Token, Payload> take_undelivered() noexcept {
    RowDelta<Token, Payload> delta;
    transcript_.take_undelivered(delta);
    delta.consumed = std::exchange(consumed_, 0);
    describe(delta);
    return delta;
  }

  /// The result but for its payloads, for which it has room. If this throws, nothing is lost.
  RowResult<Token, Payload> copy_result() {
    RowDelta<Token, Payload> all;
    transcript_.view_all(all);
    describe(all);
    RowResult<Token, Payload> result;
    result.id = all.id;
    result.message = all.message;
    result.payloads.reserve(std::exchange(all.payloads, {}).size());
    result.append(std::move(all));
    return result;
  }

  void move_payloads_to(RowResult<Token, Payload>& result) {
    Delta<Token, Payload> all;
    transcript_.view_all(all);
    for (Payload& payload : all.payloads) result.payloads.push_back(std::move(payload));
  }

  /// A frozen row may stay in a padded batch for long, with only its id, position and rules.
  void free_buffers() noexcept {
    transcript_ = {};
    this->answer_ = {};
    this->stream_.pipeline_.free_buffers();
  }

 private:
  Delta<Token, Payload> offer_answer() {
    Stream<Token, Payload>& stream = this->stream_;
    Answer<Token, Payload>& answer = this->answer_;
    const char* piece = answer.pieces.held().data();
    for (auto& [id, payload, bytes] : answer.samples.held()) {
      if (stream.finished()) break;
      stream.pipeline_.offer(id, {piece, bytes}, std::move(payload));
      piece += bytes;
      this->input_ = id;
    }
    if (answer.samples.empty() && !answer.deferred && !answer.ending) {
      answer.message = "the model left row " + std::to_string(this->id()) + " unanswered";
      answer.ending = Reason::Error;
    }
    if (!answer.ending || stream.finished()) return stream.release();
    const Delta<Token, Payload> last = stream.finish(*answer.ending);
    if (stream.message().empty()) message_ = std::move(answer.message);
    return last;
  }

  template <class MakeDelta>
  void record(MakeDelta make_delta) noexcept {
    if (attempt([&] { transcript_.record(make_delta()); }, message_)) return;
    has_failed_ = true;  // whatever reason the stream has, some output may be lost
    this->stream_.finish(Reason::Error);
  }

  void describe(RowDelta<Token, Payload>& delta) const noexcept {
    const Stream<Token, Payload>& stream = this->stream_;
    delta.id = this->id();
    delta.sampled = stream.sampled();
    delta.reasoning_tokens = stream.reasoning_tokens();
    if (!stream.finished()) return;
    delta.message = message_.empty() ? stream.message() : message_;
    delta.reason = has_failed_ ? Reason::Error : stream.reason();
    if (has_failed_) return;
    delta.stop_string = stream.stop_string();
    delta.stop_tokens = stream.stop_tokens();
  }

  Transcript<Token, Payload> transcript_;
  std::size_t consumed_ = 0;
  bool has_failed_ = false;
  std::string message_;
};

}  // namespace tokenstop::detail
