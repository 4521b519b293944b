#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "batch.hpp"
#include "detail/batch/id_map.hpp"
#include "detail/batch/slot_pool.hpp"
#include "detail/support/scope_exit.hpp"
#include "detail/support/unique_function.hpp"
#include "error.hpp"
#include "row.hpp"
#include "row_delta.hpp"
#include "rules.hpp"

namespace tokenstop {

enum class Layout : std::uint8_t {
  Padded,   ///< an ended row stays in the batch, frozen, until another takes its slot
  Compact,  ///< an ended row leaves; the others keep their order
};

template <class Token = std::int32_t>
struct LoopOptions {
  Layout layout = Layout::Padded;
  std::optional<std::size_t> capacity = std::nullopt;  ///< slots; further rows wait their turn
  std::optional<Token> pad = std::nullopt;  ///< a frozen row's input; else its first EOS id, else 0
};

/// Decodes many rows with one model. Each row's result is what its Stream would give alone.
///
/// The model is any functor of `Batch<Token, Payload>&` that answers each live Row. The callback is
/// any functor of `const RowDelta<Token, Payload>&`; if it returns false, that row is cancelled.
/// Both may call `add`, `cancel` and `take`, and both may throw: no token is lost or repeated.
template <class Token = std::int32_t, class Payload = NoPayload>
class BatchDecodeLoop {
 public:
  /// The loop owns the model; pass std::ref(model) to lend it.
  template <class Model>
  explicit BatchDecodeLoop(Model model, const LoopOptions<Token>& options = {})
      : model_(std::in_place, std::move(model)), options_(options), slots_(options.capacity) {
    if (options.capacity == std::size_t{0}) {
      detail::raise(Error("BatchDecodeLoop: capacity is 0, so no row could ever run"));
    }
    if (options.layout == Layout::Padded) pad_to(options.capacity.value_or(0));
  }

  /// The row joins the batch at the next step that has a slot for it.
  /// Throws Error if `rules.check()` finds one.
  RowId add(const Rules<Token>& rules) {
    const RowPointer row(new OwnRow(next_id_, rules));
    rows_.add(next_id_, row);
    ++unfinished_;
    if (row->frozen()) enqueue(*row);
    return next_id_++;
  }

  /// Ends a row, waiting or live, as Cancelled. Returns false if it had ended already.
  bool cancel(RowId id) {
    OwnRow* const row = find("cancel", id);
    if (!row || row->frozen() || row->cancelled_) return false;
    row->cancelled_ = true;
    enqueue(*row);
    return true;
  }

  /// Delivers what is due, calls the model once if any row is live, and delivers what that gave.
  /// Returns whether any row is unfinished.
  template <class OnDelta>
  bool step(OnDelta&& on_delta) {
    if (stepping_) detail::raise(Error("BatchDecodeLoop::step: called from inside a step"));
    stepping_ = true;
    const detail::ScopeExit leave([this] { stepping_ = false; });

    admit();  // first, so that a row that ended before it began has its place in a padded batch
    deliver(on_delta);
    admit();
    if (std::exchange(reshaped_, false)) reshape();
    if (unfinished_ == 0) return false;
    advance();
    deliver(on_delta);
    return unfinished_ != 0;
  }
  bool step() {
    return step([](const auto&) {});
  }

  /// Steps until every row has ended, then takes all results not yet taken, in the order of ids.
  template <class OnDelta>
  std::vector<RowResult<Token, Payload>> run(OnDelta&& on_delta) {
    while (step(on_delta)) {
    }
    std::vector<RowResult<Token, Payload>> results;
    for (const auto& [id, row] : rows_.from(0)) {
      if (row) results.push_back(*take(id));
    }
    return results;
  }
  std::vector<RowResult<Token, Payload>> run() {
    return run([](const auto&) {});
  }

  /// A row's result, from the callback of its ending on. The loop then forgets the row; until
  /// then it keeps it, so a server takes every result, needed or not.
  std::optional<RowResult<Token, Payload>> take(RowId id) {
    OwnRow* const row = find("take", id);
    if (!row || !row->delivered_) return std::nullopt;
    RowResult<Token, Payload> result = row->result();
    rows_.erase(id);
    return result;
  }

  /// Rows whose ending is yet to be delivered, waiting ones included.
  std::size_t unfinished() const noexcept { return unfinished_; }

 private:
  using OwnRow = Row<Token, Payload>;
  // Shared, as a frozen row may outlast its result, or the reverse.
  using RowPointer = std::shared_ptr<OwnRow>;

  OwnRow* find(const char* operation, RowId id) const {
    if (id >= next_id_) {
      detail::raise(Error("BatchDecodeLoop::" + std::string(operation) +
                          ": no row was given the id " + std::to_string(id)));
    }
    return rows_.find(id).get();
  }

  void pad_to(std::size_t width) {
    batch_.reserve(width);
    while (batch_.size() < width) {
      const RowPointer filler(new OwnRow(no_row, {}));
      filler->end(Reason::Cancelled, {});
      filler->slot_ = batch_.size();
      filler->input_ = options_.pad.value_or(Token{});
      batch_.push_back(filler);
    }
  }

  /// Ids are in order of arrival, so the rows that wait are those from `first_waiting_` on.
  void admit() {
    if (first_waiting_ == next_id_ || slots_.full()) return;
    for (const auto& [id, row] : rows_.from(first_waiting_)) {
      if (slots_.full()) return;
      first_waiting_ = id + 1;
      if (!row || row->delivered_) continue;
      const std::size_t slot = *(row->slot_ = slots_.take());
      if (options_.layout == Layout::Padded && slot < batch_.size()) {
        batch_[slot] = row;
      } else {
        batch_.push_back(row);
      }
      reshaped_ = true;
    }
  }

  void reshape() {
    if (options_.layout == Layout::Compact) {
      const auto ended = [](const RowPointer& row) { return row->frozen(); };
      batch_.erase(std::remove_if(batch_.begin(), batch_.end(), ended), batch_.end());
    }
    for (std::size_t index = 0; index < batch_.size(); ++index) {
      batch_[index]->index_ = index;
      batch_[index]->seen_live_ |= !batch_[index]->frozen();
    }
  }

  void advance() {
    bool answers_taken = false;
    const detail::ScopeExit discard_answers([&] {
      if (answers_taken) return;
      for (const RowPointer& row : batch_) row->answer_.clear();
    });
    Batch<Token, Payload> batch(batch_);
    model_(batch);
    for (OwnRow& row : batch) {
      row.previous_index_ = row.index_;
      if (!row.frozen() && !row.cancelled_ && row.take_answer()) enqueue(row);
    }
    answers_taken = true;
  }

  void enqueue(OwnRow& row) {
    if (!std::exchange(row.queued_, true)) outbox_.push(&row);
  }

  template <class OnDelta>
  void deliver(OnDelta& on_delta) {
    while (!outbox_.empty()) {
      OwnRow& row = *outbox_.release(1)[0];
      row.queued_ = false;
      if (row.cancelled_) row.end(Reason::Cancelled, {});
      // The callback may take the result, and its delta's views must outlive that.
      const RowPointer ended = row.frozen() ? retire(row) : nullptr;
      RowDelta<Token, Payload> delta = row.news();
      using Reply = std::decay_t<decltype(on_delta(delta))>;
      static_assert(
          std::is_void_v<Reply> || std::is_same_v<Reply, bool>,
          "the callback returns void or bool: a count that came to 0 would cancel its row");
      if constexpr (std::is_void_v<Reply>) {
        on_delta(delta);
      } else if (!on_delta(delta)) {
        cancel(row.id_);
      }
    }
  }

  RowPointer retire(OwnRow& row) {
    if (row.slot_) slots_.give_back(*row.slot_);
    const std::vector<Token>& eos = row.rules().eos;
    row.input_ = options_.pad.value_or(eos.empty() ? Token{} : eos.front());
    row.delivered_ = true;
    reshaped_ = true;
    --unfinished_;
    return rows_.find(row.id_);
  }

  detail::UniqueFunction<Batch<Token, Payload>&> model_;
  LoopOptions<Token> options_;
  detail::SlotPool slots_;
  detail::IdMap<RowPointer> rows_;  // from `add` to `take`
  std::vector<RowPointer> batch_;
  detail::EmitBuffer<OwnRow*> outbox_;  // rows with something to tell the callback
  RowId next_id_ = 0;
  RowId first_waiting_ = 0;
  std::size_t unfinished_ = 0;
  bool reshaped_ = false;  // a row has joined or ended since the model was last called
  bool stepping_ = false;
};

}  // namespace tokenstop
