#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/detail/scope_exit.hpp"
#include "../base/detail/unique_function.hpp"
#include "../base/error.hpp"
#include "../stream/rules.hpp"
#include "batch.hpp"
#include "detail/scheduler.hpp"
#include "loop_options.hpp"
#include "row.hpp"
#include "row_delta.hpp"

namespace tokenstop {

/// Decodes many rows with one model. Each row's result is what its Stream would give alone.
///
///     BatchDecodeLoop loop([&](auto& batch) {
///       for (auto& row : batch) row.emit(next_id(row), next_piece(row));
///     });
///     loop.add(rules);
///     const auto results = loop.run([&](const auto& delta) { send(delta.id, delta.text); });
///
/// The model is any functor of `Batch<Token, Payload>&` that answers each live Row. The callback is
/// any functor of `const RowDelta<Token, Payload>&`; if it returns false, that row is cancelled.
/// Both may call any member but `step` and `run`, and both may throw: no token is lost or repeated.
/// If memory fails in a step, a row ends as Error, or the step throws and can be tried again.
///
/// A loop that was moved from has no rows, and throws Error if it is given one.
template <class Token = std::int32_t, class Payload = NoPayload>
class BatchDecodeLoop {
 public:
  /// The loop owns the model; pass std::ref(model) to lend it.
  template <class Model>
  explicit BatchDecodeLoop(Model model, const LoopOptions<Token>& options = {})
      : model_(std::in_place, std::move(model)), scheduler_(options) {
    if (options.capacity == std::size_t{0}) {
      detail::raise(Error("BatchDecodeLoop: capacity is 0, so no row could ever run"));
    }
  }

  BatchDecodeLoop(BatchDecodeLoop&& other) noexcept { *this = std::move(other); }
  BatchDecodeLoop& operator=(BatchDecodeLoop&& other) noexcept {
    model_ = std::exchange(other.model_, {});
    scheduler_ = std::exchange(other.scheduler_, {});
    return *this;
  }
  ~BatchDecodeLoop() = default;

  /// The row joins the batch at the next step that has a slot for it.
  /// Throws Error if `rules.check()` finds one.
  RowId add(const Rules<Token>& rules) { return adopt(Stream<Token, Payload>(rules)); }

  /// Adds a row that is under way: a fork, or one rebuilt by pushing its tokens again. Its first
  /// call is a prefill, at its own position. Its result has only what is released from now on.
  RowId adopt(Stream<Token, Payload> stream) {
    if (!model_) detail::raise(Error("BatchDecodeLoop: it was moved from, and has no model"));
    return scheduler_.add(std::move(stream));
  }

  /// Ends a row, waiting, live or suspended, as Cancelled. Returns false if it had ended already.
  bool cancel(RowId id) {
    const Pointer row = find_unended("cancel", id);
    if (row) scheduler_.cancel(*row);
    return row != nullptr;
  }

  /// Takes a row out of the batch, with all that it holds, and frees its slot.
  /// Returns false if it had ended or was suspended already.
  bool suspend(RowId id) {
    const Pointer row = find_unended("suspend", id);
    if (!row || row->is_suspended()) return false;
    scheduler_.suspend(*row);
    return true;
  }

  /// Puts a suspended row first in line for a slot. Its next call is a prefill, at its own
  /// position. Returns false if it was not suspended.
  bool resume(RowId id) {
    const Pointer row = find_unended("resume", id);
    if (!row || !row->is_suspended()) return false;
    scheduler_.resume(row);
    return true;
  }

  /// Delivers what is due, calls the model once if any row is live, and delivers what that gave.
  /// Returns whether any row is unfinished and not suspended.
  template <class OnDelta>
  bool step(OnDelta&& on_delta) {
    if (is_stepping_) detail::raise(Error("BatchDecodeLoop::step: called from inside a step"));
    is_stepping_ = true;
    const detail::ScopeExit leave([this] { is_stepping_ = false; });

    scheduler_.admit();  // first, so that a row that ended before it began has its padded place
    deliver(on_delta);
    scheduler_.admit();
    const std::vector<Pointer>& rows = scheduler_.batch();  // even if idle: it drops ended rows
    if (!scheduler_.has_work()) return false;
    call_model(rows);
    deliver(on_delta);
    return scheduler_.has_work();
  }
  bool step() {
    return step([](const auto&) {});
  }

  /// Steps until every row has ended or is suspended, then takes all results not yet taken, in the
  /// order of ids.
  template <class OnDelta>
  std::vector<RowResult<Token, Payload>> run(OnDelta&& on_delta) {
    while (step(on_delta)) {
    }
    // All is copied before any is forgotten, so that a failed allocation loses no result.
    std::vector<RowResult<Token, Payload>> results;
    for (const auto& [id, row] : scheduler_.rows()) {
      if (row->state == State::Retired) results.push_back(row->copy_result());
    }
    for (RowResult<Token, Payload>& result : results) hand_over(find("run", result.id), result);
    return results;
  }
  std::vector<RowResult<Token, Payload>> run() {
    return run([](const auto&) {});
  }

  /// A row's result, from the callback of its ending on. The loop then forgets the row; until
  /// then it keeps it, so a server takes every result, needed or not.
  std::optional<RowResult<Token, Payload>> take(RowId id) {
    const Pointer row = find("take", id);
    if (!row || row->state != State::Retired) return std::nullopt;
    RowResult<Token, Payload> result = row->copy_result();
    hand_over(row, result);
    return result;
  }

  /// Rows whose ending is yet to be delivered, waiting and suspended ones included.
  std::size_t unfinished() const noexcept { return scheduler_.unfinished(); }

 private:
  using Entry = typename detail::Scheduler<Token, Payload>::Entry;
  using Pointer = typename Entry::Pointer;
  using State = detail::RowState;

  /// Null for a row whose result was taken.
  Pointer find(const char* operation, RowId id) const {
    if (id >= scheduler_.next_id()) {
      detail::raise(Error("BatchDecodeLoop::" + std::string(operation) +
                          ": no row was given the id " + std::to_string(id)));
    }
    const auto found = scheduler_.rows().find(id);
    return found != scheduler_.rows().end() ? found->second : nullptr;
  }

  Pointer find_unended(const char* operation, RowId id) const {
    const Pointer row = find(operation, id);
    return row && !row->has_ended() ? row : nullptr;
  }

  void hand_over(const Pointer& row, RowResult<Token, Payload>& result) {
    row->move_payloads_to(result);
    scheduler_.forget(result.id);
    if (row != ending_) row->free_buffers();
  }

  void call_model(const std::vector<Pointer>& rows) {
    for (const Pointer& row : rows) row->discard_step();  // the last call's, taken or not
    Batch<Token, Payload> batch(rows);
    model_(batch);
    for (const Pointer& row : rows) {
      row->remember_index();
      if (row->frozen() || row->state != State::Running) continue;
      row->apply_step();
      if (row->frozen() || row->has_undelivered()) scheduler_.enqueue_delivery(*row);
    }
  }

  template <class OnDelta>
  void deliver(OnDelta& on_delta) {
    while (Entry* const row = scheduler_.dequeue_delivery()) {
      if (row->state == State::Cancelling) row->cancel();
      if (row->frozen()) {
        deliver_ending(on_delta, *row);
      } else if (row->has_undelivered()) {
        if (row->must_give_up_slot()) scheduler_.enqueue_delivery(*row);  // for a delta of its own
        call_back(on_delta, *row, std::nullopt);
      } else if (const std::optional<std::size_t> freed_slot = scheduler_.evict(*row)) {
        call_back(on_delta, *row, freed_slot);
      }
    }
  }

  /// The callback may take the result, and its delta's views must outlive that.
  template <class OnDelta>
  void deliver_ending(OnDelta& on_delta, Entry& row) {
    ending_ = find("step", row.id());
    const detail::ScopeExit free_if_taken([&] {
      if (scheduler_.rows().count(row.id()) == 0) row.free_buffers();
      ending_ = nullptr;
    });
    call_back(on_delta, row, scheduler_.retire(row));
  }

  template <class OnDelta>
  void call_back(OnDelta& on_delta, Entry& row, std::optional<std::size_t> freed_slot) {
    RowDelta<Token, Payload> delta = row.take_undelivered();
    delta.freed_slot = freed_slot;
    using Returned = std::decay_t<decltype(on_delta(delta))>;
    static_assert(std::is_void_v<Returned> || std::is_same_v<Returned, bool>,
                  "the callback returns void or bool: a count that came to 0 would cancel its row");
    if constexpr (std::is_void_v<Returned>) {
      on_delta(delta);
    } else if (!on_delta(delta)) {
      cancel(row.id());
    }
  }

  detail::UniqueFunction<Batch<Token, Payload>&> model_;
  detail::Scheduler<Token, Payload> scheduler_;
  Pointer ending_;  // the row whose last delta the callback has now
  bool is_stepping_ = false;
};

}  // namespace tokenstop
