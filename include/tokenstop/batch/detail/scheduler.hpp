#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "../loop_options.hpp"
#include "../row_delta.hpp"
#include "scheduled_row.hpp"
#include "slot_pool.hpp"

namespace tokenstop::detail {

/// Which rows wait, which have slots, and which have something for the callback.
/// Each operation that can fail does so before it changes anything.
template <class Token, class Payload>
class Scheduler {
 public:
  using Entry = ScheduledRow<Token, Payload>;
  using Pointer = typename Entry::Pointer;

  Scheduler() = default;
  explicit Scheduler(const LoopOptions<Token>& options)
      : options_(options), slots_(options.capacity) {
    if (options.layout == Layout::Padded) batch_.resize(options.capacity.value_or(0));
    reshape();
  }

  RowId next_id() const noexcept { return next_id_; }
  std::size_t unfinished() const noexcept { return unfinished_; }
  bool has_work() const noexcept { return unfinished_ != suspended_; }
  const std::map<RowId, Pointer>& rows() const noexcept { return rows_; }
  void forget(RowId id) noexcept { rows_.erase(id); }

  RowId add(Stream<Token, Payload>&& stream) {
    std::list<Pointer> added{std::make_shared<Entry>(next_id_, std::move(stream))};
    Entry& row = *rows_.emplace_hint(rows_.end(), next_id_, added.front())->second;
    row.place_in_waiting = added.begin();
    waiting_.splice(waiting_.end(), added);
    ++unfinished_;
    if (row.frozen()) enqueue_delivery(row);
    return next_id_++;
  }

  void cancel(Entry& row) noexcept {
    if (row.is_suspended()) --suspended_;
    row.state = RowState::Cancelling;
    enqueue_delivery(row);
  }

  void suspend(Entry& row) noexcept {
    assert(!row.has_ended() && !row.is_suspended());
    row.state = row.has_slot() ? RowState::Suspending : RowState::Suspended;
    ++suspended_;
    stop_waiting(row);
    if (row.has_slot()) enqueue_delivery(row);
  }

  void resume(const Pointer& row) {
    assert(row->is_suspended());
    row->place_in_waiting = waiting_.insert(waiting_.begin(), row);
    row->state = row->has_slot() ? RowState::Resuming : RowState::Waiting;
    --suspended_;
  }

  /// Gives free slots to the rows that wait, in order.
  void admit() {
    const bool admits_ended = options_.capacity || has_few_ended();
    for (auto next = waiting_.begin(); next != waiting_.end() && !slots_.full();) {
      const Pointer row = *next++;
      if (!row->has_slot() && (admits_ended || !row->has_ended())) seat(row);
    }
  }

  /// The rows for the next call of the model.
  const std::vector<Pointer>& batch() {
    if (is_reshaped_) reshape();
    return batch_;
  }

  /// Puts a row at the back of the queue for the callback, unless it is in that queue.
  void enqueue_delivery(Entry& row) noexcept {
    if (row.next_delivery || &row == last_delivery_) return;
    (last_delivery_ ? last_delivery_->next_delivery : first_delivery_) = &row;
    last_delivery_ = &row;
  }

  /// Takes the row at its front; null if there is none.
  Entry* dequeue_delivery() noexcept {
    Entry* const row = first_delivery_;
    if (!row) return nullptr;
    first_delivery_ = std::exchange(row->next_delivery, nullptr);
    if (!first_delivery_) last_delivery_ = nullptr;
    return row;
  }

  /// Carries out a suspension. Returns the slot, if the engine may have a cache for it.
  std::optional<std::size_t> evict(Entry& row) noexcept {
    assert(row.must_give_up_slot());
    const std::optional<std::size_t> freed = free_slot(row);
    batch_[row.row().index()] = nullptr;
    row.leave_slot();
    row.state = row.is_suspended() ? RowState::Suspended : RowState::Waiting;
    return freed;
  }

  /// Carries out an ending. Returns the slot, if the engine may have a cache for it.
  std::optional<std::size_t> retire(Entry& row) noexcept {
    assert(row.frozen() && !row.is_suspended());
    const std::vector<Token>& eos = row.row().rules().eos;
    row.pad_with(options_.pad.value_or(eos.empty() ? Token{} : eos.front()));
    row.state = RowState::Retired;
    stop_waiting(row);
    --unfinished_;
    return row.has_slot() ? free_slot(row) : std::nullopt;
  }

 private:
  /// A row that ended before it began keeps its place, so that row i of a fixed batch is in slot i.
  /// But with no capacity to bound them, a crowd of such rows would widen the batch for good.
  bool has_few_ended() const noexcept {
    const auto ended = std::count_if(waiting_.begin(), waiting_.end(),
                                     [](const Pointer& row) { return row->has_ended(); });
    return static_cast<std::size_t>(ended) <= (std::max<std::size_t>)(64, waiting_.size() / 2);
  }

  void seat(const Pointer& row) {
    if (batch_.size() == batch_.capacity()) batch_.reserve(2 * batch_.size() + 1);
    const std::size_t slot = slots_.take();
    const std::size_t index = options_.layout == Layout::Padded ? slot : batch_.size();
    if (index == batch_.size()) batch_.emplace_back();
    batch_[index] = row;
    row->take_slot(slot);
    row->move_to(index);
    if (row->state == RowState::Waiting) row->state = RowState::Running;
    stop_waiting(*row);
    is_reshaped_ = true;
  }

  void stop_waiting(Entry& row) noexcept {
    if (const auto place = std::exchange(row.place_in_waiting, std::nullopt))
      waiting_.erase(*place);
  }

  std::optional<std::size_t> free_slot(Entry& row) noexcept {
    slots_.give_back(row.row().slot());
    is_reshaped_ = true;
    return std::exchange(row.cached_slot, std::nullopt);
  }

  /// Closes up a compact batch, and fills the gaps in a padded one.
  void reshape() {
    if (options_.layout == Layout::Compact) {
      const auto is_gone = [](const Pointer& row) { return !row || row->frozen(); };
      batch_.erase(std::remove_if(batch_.begin(), batch_.end(), is_gone), batch_.end());
    }
    for (std::size_t index = 0; index < batch_.size(); ++index) {
      if (!batch_[index]) batch_[index] = make_filler(index);
    }
    for (std::size_t index = 0; index < batch_.size(); ++index) {
      Entry& row = *batch_[index];
      row.move_to(index);
      if (!row.frozen()) row.cached_slot = row.row().slot();
    }
    is_reshaped_ = false;
  }

  Pointer make_filler(std::size_t slot) const {
    Pointer filler = std::make_shared<Entry>(no_row, Stream<Token, Payload>(Rules<Token>()));
    filler->cancel();
    filler->state = RowState::Retired;
    filler->take_slot(slot);
    filler->pad_with(options_.pad.value_or(Token{}));
    return filler;
  }

  LoopOptions<Token> options_;
  SlotPool slots_;
  std::map<RowId, Pointer> rows_;  // from `add` to `forget`
  std::list<Pointer> waiting_;
  std::vector<Pointer> batch_;       // null where a row was suspended, until it is reshaped
  bool is_reshaped_ = false;         // a row has come or gone since the last call of the model
  Entry* first_delivery_ = nullptr;  // linked through the rows, so that enqueuing cannot fail
  Entry* last_delivery_ = nullptr;
  RowId next_id_ = 0;
  std::size_t unfinished_ = 0;
  std::size_t suspended_ = 0;
};

}  // namespace tokenstop::detail
