#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "../../loop_options.hpp"
#include "../../row_delta.hpp"
#include "slot_pool.hpp"
#include "tracked_row.hpp"

namespace tokenstop::detail {

/// A row, and where it stands with its Scheduler.
template <class Token, class Payload>
struct ScheduledRow : TrackedRow<Token, Payload> {
  using TrackedRow<Token, Payload>::TrackedRow;
  // Shared, as a frozen row may outlast its result, or the reverse.
  using Pointer = std::shared_ptr<ScheduledRow>;

  /// Cancelling and suspending take effect at delivery, when no view of the row is out.
  bool is_leaving() const noexcept { return is_cancelled || must_give_up_slot; }

  bool is_cancelled = false;
  bool is_suspended = false;
  bool must_give_up_slot = false;
  bool was_seen_live = false;  // by the model, which may have filled the slot's cache
  bool is_retired = false;     // its ending has been delivered
  bool is_in_outbox = false;
  ScheduledRow* next_in_outbox = nullptr;
  std::optional<typename std::list<Pointer>::iterator> place_in_line;
};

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
    row.place_in_line = added.begin();
    waiting_.splice(waiting_.end(), added);
    ++unfinished_;
    if (row.frozen()) post(row);
    return next_id_++;
  }

  void cancel(Entry& row) noexcept {
    row.is_cancelled = true;
    post(row);
  }

  void suspend(Entry& row) noexcept {
    row.is_suspended = true;
    ++suspended_;
    leave_line(row);
    row.must_give_up_slot = row.has_slot();
    if (row.has_slot()) post(row);
  }

  void resume(const Pointer& row) {
    row->place_in_line = waiting_.insert(waiting_.begin(), row);
    row->is_suspended = false;
    --suspended_;
  }

  /// Gives free slots to the rows that wait, in order.
  void admit() {
    const bool admits_ended = options_.capacity || has_few_ended();
    for (auto next = waiting_.begin(); next != waiting_.end() && !slots_.full();) {
      const Pointer row = *next++;
      if (!row->has_slot() && (admits_ended || !has_ended(row))) seat(row);
    }
  }

  /// The rows for the next call of the model.
  const std::vector<Pointer>& batch() {
    if (is_reshaped_) reshape();
    return batch_;
  }

  /// Puts a row in the outbox, if it is not there.
  void post(Entry& row) noexcept {
    if (std::exchange(row.is_in_outbox, true)) return;
    (outbox_first_ ? outbox_last_->next_in_outbox : outbox_first_) = &row;
    outbox_last_ = &row;
  }

  /// Takes the first row from the outbox; null if there is none.
  Entry* take_posted() noexcept {
    Entry* const row = outbox_first_;
    if (!row) return nullptr;
    outbox_first_ = std::exchange(row->next_in_outbox, nullptr);
    row->is_in_outbox = false;
    return row;
  }

  /// Carries out a suspension. Returns the slot, if the engine may have a cache for it.
  std::optional<std::size_t> evict(Entry& row) noexcept {
    const std::optional<std::size_t> freed = free_slot(row);
    batch_[row.index()] = nullptr;
    row.leave_slot();
    row.must_give_up_slot = false;
    return freed;
  }

  /// Carries out an ending. Returns the slot, if the engine may have a cache for it.
  std::optional<std::size_t> retire(Entry& row) noexcept {
    const std::vector<Token>& eos = row.rules().eos;
    row.pad_with(options_.pad.value_or(eos.empty() ? Token{} : eos.front()));
    row.is_retired = true;
    leave_line(row);
    --unfinished_;
    if (std::exchange(row.is_suspended, false)) --suspended_;
    return row.has_slot() ? free_slot(row) : std::nullopt;
  }

 private:
  static bool has_ended(const Pointer& row) noexcept { return row->frozen() || row->is_cancelled; }

  /// A row that ended before it began keeps its place, so that row i of a fixed batch is in slot i.
  /// But with no capacity to bound them, a crowd of such rows would widen the batch for good.
  bool has_few_ended() const noexcept {
    const auto ended = std::count_if(waiting_.begin(), waiting_.end(), has_ended);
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
    leave_line(*row);
    is_reshaped_ = true;
  }

  void leave_line(Entry& row) noexcept {
    if (const auto place = std::exchange(row.place_in_line, std::nullopt)) waiting_.erase(*place);
  }

  std::optional<std::size_t> free_slot(Entry& row) noexcept {
    slots_.give_back(row.slot());
    is_reshaped_ = true;
    if (std::exchange(row.was_seen_live, false)) return row.slot();
    return std::nullopt;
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
      batch_[index]->move_to(index);
      batch_[index]->was_seen_live |= !batch_[index]->frozen();
    }
    is_reshaped_ = false;
  }

  Pointer make_filler(std::size_t slot) const {
    Pointer filler = std::make_shared<Entry>(no_row, Stream<Token, Payload>(Rules<Token>()));
    filler->cancel();
    filler->take_slot(slot);
    filler->pad_with(options_.pad.value_or(Token{}));
    return filler;
  }

  LoopOptions<Token> options_;
  SlotPool slots_;
  std::map<RowId, Pointer> rows_;  // from `add` to `forget`
  std::list<Pointer> waiting_;
  std::vector<Pointer> batch_;     // null where a row was suspended, until it is reshaped
  bool is_reshaped_ = false;       // a row has come or gone since the last call of the model
  Entry* outbox_first_ = nullptr;  // linked through the rows, so that posting cannot fail
  Entry* outbox_last_ = nullptr;
  RowId next_id_ = 0;
  std::size_t unfinished_ = 0;
  std::size_t suspended_ = 0;
};

}  // namespace tokenstop::detail
