#pragma once

#include <functional>

#include "../judging/size.hpp"
#include "../lists.hpp"

namespace tokenstop::testing::detail {

/// Which items of a list an edit is to take out.
struct Chunk {
  std::size_t first, count;
};

/// Returns false if the chunk lies past the list.
template <class List>
bool erase_chunk(List& list, Chunk chunk) {
  if (chunk.first >= list.size() || chunk.count > list.size()) return false;
  erase_at(list, chunk.first, chunk.count);
  return true;
}

/// Makes an example smaller for as long as it fails, and the budget lasts. An Example has a
/// `size_of`, which is a pair, and a `work_of`, which is what a run of it costs.
template <class Example>
class Shrinker {
 public:
  /// `fit` mends what an edit has left, and says whether that is fair. `fails` runs it.
  using Test = std::function<bool(Example&)>;

  Shrinker(Example example, std::size_t budget, Test fit, Test fails)
      : best_(std::move(example)), left_(budget), fit_(std::move(fit)), fails_(std::move(fails)) {}

  const Example& best() const { return best_; }

  /// Makes the edits of `round` again and again, until none helps.
  template <class Round>
  void repeat(Round round) {
    for (bool improved = true; improved && left_ != 0;) {
      const auto before = size_of(best_);
      round();
      improved = size_of(best_) < before;
    }
  }

  bool accept(Example candidate) {
    if (left_ == 0) return false;
    const std::size_t work = work_of(candidate);
    spend(1 + work / 4);
    if (size_of(candidate) == size_of(best_) || !fit_(candidate) ||
        size_of(candidate) >= size_of(best_))
      return false;
    const bool fails = fails_(candidate);
    spend(fails ? 3 * work : work);  // a failure is run again, to be sure of it
    if (fails) best_ = std::move(candidate);
    return fails;
  }

  /// Takes out halves, then quarters, and so on down to single items. `edit(example, chunk)`
  /// returns false if the chunk lies past all that it can take out.
  template <class Edit>
  void halve(Edit edit) {
    std::size_t count = 1;
    while (4 * count < (std::max)(size_of(best_).first, size_of(best_).second)) count *= 2;
    for (; count > 0; count /= 2) {
      // Where the size itself is the cause, no chunk can go, and other edits need their turn.
      std::size_t tries = count > 1 ? 4 : size_of(best_).first > 32 ? 8 : 64;
      for (std::size_t first = 0; tries > 0 && left_ != 0;) {
        Example candidate = best_;
        spend(work_of(candidate) / 64);
        if (!edit(candidate, Chunk{first, count})) break;
        if (accept(std::move(candidate))) continue;
        first += count;
        --tries;
      }
    }
  }

 private:
  void spend(std::size_t work) { left_ -= (std::min)(left_, work); }

  Example best_;
  std::size_t left_;
  Test fit_;
  Test fails_;
};

}  // namespace tokenstop::testing::detail
