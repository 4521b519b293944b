#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../../base/detail/attempt.hpp"
#include "../row.hpp"
#include "../row_delta.hpp"
#include "transcript.hpp"

namespace tokenstop::detail {

/// Where a row stands with its Scheduler.
///
///            admit           suspend              delivery             resume
///     Waiting ----> Running --------> Suspending ---------> Suspended -------> Waiting
///                                       |    ^
///                                resume v    | suspend
///                                      Resuming ----------> Waiting
///                                                 delivery
///
/// Suspending a row that waits takes no delivery. `cancel` makes any of these Cancelling, and the
/// delivery of its ending makes a row Retired. A row loses its slot or its held text only at
/// delivery, as until then the model or the callback may have views of it.
enum class RowState {
  Waiting,     ///< in the queue for a slot
  Running,     ///< it has a slot
  Suspending,  ///< it has yet to give up its slot
  Suspended,   ///< it has no slot, and is not in the queue
  Resuming,    ///< in the queue again, but it has yet to give up its old slot
  Cancelling,  ///< it keeps its slot, or its place in the queue, until its stream is ended
  Retired,     ///< its ending has been delivered; it may still pad a batch
};

/// All that a loop keeps of a row: the Row that the model sees, what that has released, and its
/// state. A failure between the model and the transcript ends this row as Error, and no other.
template <class Token, class Payload>
class ScheduledRow {
 public:
  // Shared, as a frozen row may outlast its result, or the reverse.
  using Pointer = std::shared_ptr<ScheduledRow>;

  ScheduledRow(RowId id, Stream<Token, Payload>&& stream) noexcept : row_(id, std::move(stream)) {
    if (frozen()) record([&] { return row_.stream_.release(); });
  }

  Row<Token, Payload>& row() noexcept { return row_; }
  RowId id() const noexcept { return row_.id(); }
  bool frozen() const noexcept { return row_.frozen(); }

  bool has_ended() const noexcept { return frozen() || state == RowState::Cancelling; }
  bool is_suspended() const noexcept {
    return state == RowState::Suspending || state == RowState::Suspended;
  }
  bool must_give_up_slot() const noexcept {
    return state == RowState::Suspending || state == RowState::Resuming;
  }

  // Only the Scheduler writes these.

  RowState state = RowState::Waiting;
  std::optional<std::size_t> cached_slot;  ///< its slot, once the model may have filled that cache
  std::optional<typename std::list<Pointer>::iterator> place_in_waiting;
  ScheduledRow* next_delivery = nullptr;

  // Its place in the batch.

  bool has_slot() const noexcept { return row_.slot_.has_value(); }
  void take_slot(std::size_t slot) noexcept { row_.slot_ = slot; }
  void move_to(std::size_t index) noexcept { row_.index_ = index; }
  void pad_with(Token id) noexcept { row_.input_ = id; }

  /// Its next call, if any, is a prefill.
  void leave_slot() noexcept {
    row_.slot_.reset();
    row_.input_.reset();
    row_.previous_index_.reset();
  }

  // Around a call of the model.

  void remember_index() noexcept { row_.previous_index_ = row_.index_; }
  void discard_step() noexcept { row_.pending_.clear(); }

  /// Puts the pending step through the stream.
  void apply_step() noexcept {
    const std::size_t before = row_.position();
    record([&] { return offer_step(); });
    consumed_ = has_undelivered() || frozen() ? row_.position() - before : 0;
  }

  void cancel() noexcept {
    if (!frozen()) record([&] { return row_.stream_.finish(Reason::Cancelled); });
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
    row_.pending_ = {};
    row_.stream_.free_buffers();
  }

 private:
  Delta<Token, Payload> offer_step() {
    Stream<Token, Payload>& stream = row_.stream_;
    PendingStep<Token, Payload>& step = row_.pending_;
    const char* piece = step.pieces.held().data();
    for (auto& [token, payload, bytes] : step.samples.held()) {
      if (stream.finished()) break;
      stream.offer(token, {piece, bytes}, std::move(payload));
      piece += bytes;
      row_.input_ = token;
    }
    if (step.samples.empty() && !step.deferred && !step.ending) {
      step.message = "the model left row " + std::to_string(id()) + " unanswered";
      step.ending = Reason::Error;
    }
    if (!step.ending || stream.finished()) return stream.release();
    const Delta<Token, Payload> last = stream.finish(*step.ending);
    if (stream.message().empty()) message_ = std::move(step.message);
    return last;
  }

  template <class MakeDelta>
  void record(MakeDelta make_delta) noexcept {
    if (attempt([&] { transcript_.record(make_delta()); }, message_)) return;
    has_failed_ = true;  // whatever reason the stream has, some output may be lost
    row_.stream_.finish(Reason::Error);
  }

  void describe(RowDelta<Token, Payload>& delta) const noexcept {
    const Stream<Token, Payload>& stream = row_.stream_;
    delta.id = id();
    delta.sampled = stream.sampled();
    delta.reasoning_tokens = stream.reasoning_tokens();
    if (!stream.finished()) return;
    delta.message = message_.empty() ? stream.message() : message_;
    delta.reason = has_failed_ ? Reason::Error : stream.reason();
    if (has_failed_) return;
    delta.stop_string = stream.stop_string();
    delta.stop_tokens = stream.stop_tokens();
  }

  Row<Token, Payload> row_;
  Transcript<Token, Payload> transcript_;
  std::size_t consumed_ = 0;
  bool has_failed_ = false;
  std::string message_;
};

}  // namespace tokenstop::detail
