#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include "../generating/fit.hpp"
#include "../judging/diagnosis.hpp"
#include "../judging/size.hpp"
#include "edits.hpp"

namespace tokenstop::testing::detail {

/// Makes a scenario smaller for as long as it fails, and its budget lasts. Each edit takes out
/// halves, then quarters, and so on down to single items.
class Shrinker {
 public:
  /// The last scenario for which it returns true is the smallest.
  using Fails = std::function<bool(const Scenario&)>;

  Shrinker(Diagnoser& diagnoser, std::size_t budget, Fails fails)
      : diagnoser_(diagnoser),
        tokenizer_(diagnoser.profile()),
        fails_(std::move(fails)),
        budget_(budget),
        work_at_start_(diagnoser.work()) {}

  void shrink(Scenario scenario) {
    best_ = std::move(scenario);
    for (bool improved = true; improved && has_budget();) {
      const auto before = size_of(best_);
      make_plain();
      drop_rows();
      for (const Edit edit : edits) apply_to_each_row(edit);
      improved = size_of(best_) < before;
    }
  }

 private:
  /// Rows from `first` to `end` are edited alike, as they must be if they share their rules.
  struct Rows {
    std::size_t first, end;
  };

  bool has_budget() const { return diagnoser_.work() - work_at_start_ + own_work_ < budget_; }

  bool accept(Scenario candidate) {
    if (!has_budget()) return false;
    own_work_ += work_of(candidate) / 4;
    if (size_of(candidate) == size_of(best_) || !fit(candidate, diagnoser_.profile()) ||
        size_of(candidate) >= size_of(best_) || !fails_(candidate)) {
      return false;
    }
    best_ = std::move(candidate);
    return true;
  }

  /// `edited` gives the candidate for a chunk, or nothing past the last.
  template <class Edited>
  void halve(Edited edited) {
    std::size_t count = 1;
    while (4 * count < size_of(best_).second) count *= 2;
    for (; count > 0; count /= 2) {
      // Where the size itself is the cause, no chunk can go, and other edits need their turn.
      std::size_t tries = count > 1 ? 4 : size_of(best_).first > 32 ? 8 : 64;
      for (std::size_t first = 0; tries > 0 && has_budget();) {
        std::optional<Scenario> candidate = edited(Chunk{first, count});
        if (!candidate) break;
        if (accept(std::move(*candidate))) continue;
        first += count;
        --tries;
      }
    }
  }

  std::optional<Scenario> edited(const Scenario& scenario, Edit edit, Rows rows, Chunk chunk) {
    own_work_ += 1 + work_of(scenario) / 16;
    Scenario candidate = scenario;
    tokenizer_.restart_from(scenario);
    bool applied = false;
    for (std::size_t row = rows.first; row < rows.end; ++row) {
      Script script = scenario.rows[row];
      if (!edit(script, chunk, tokenizer_)) continue;
      candidate.rows[row] = std::move(script);
      applied = true;
    }
    return applied ? std::optional(std::move(candidate)) : std::nullopt;
  }

  void drop_rows() {
    halve([&](Chunk chunk) {
      Scenario candidate = best_;
      return erase_chunk(candidate.rows, chunk) ? std::optional(candidate) : std::nullopt;
    });
  }

  void apply_to_each_row(Edit edit) {
    const std::size_t rows = best_.rows.size();
    halve([&](Chunk chunk) { return edited(best_, edit, {0, rows}, chunk); });
    for (std::size_t row = 0; row < rows && rows > 1 && rows <= 8; ++row) {
      halve([&](Chunk chunk) { return edited(best_, edit, {row, row + 1}, chunk); });
    }
  }

  void make_plain() {
    if (diagnoser_.profile().vocabulary) return;
    accept(with_plain_ids(best_));
    if (auto ascii = in_ascii(best_, diagnoser_.profile())) accept(std::move(*ascii));
    if (size_of(best_).first > 32) return;
    for (Scenario& plainer : with_plainer_bytes(best_)) {
      if (accept(std::move(plainer))) return;
    }
  }

  Diagnoser& diagnoser_;
  Tokenizer tokenizer_;
  Fails fails_;
  std::size_t budget_;
  std::size_t work_at_start_;
  std::size_t own_work_ = 0;
  Scenario best_;
};

/// Shrinks a scenario after which the loop fails, and the one on which it then does.
inline Counterexample shrink_leftover(Counterexample example, Diagnoser& diagnoser,
                                      std::size_t budget) {
  const auto fails_after = [&](const Scenario& before, const Scenario& scenario) {
    diagnoser.run_harmless();
    diagnoser.run(before);
    const std::optional<Counterexample> found = diagnoser.try_to_break(scenario);
    if (!found || diagnoser.is_repeatable(*found)) return false;
    example = *found;
    return true;
  };
  for (int round = 0; round < 2 && example.before; ++round) {
    Shrinker(diagnoser, budget / 4, [&](const Scenario& scenario) {
      return fails_after(example.before->scenario(), scenario);
    }).shrink(example.run->scenario());
    Shrinker(diagnoser, budget / 4, [&](const Scenario& before) {
      return fails_after(before, example.run->scenario());
    }).shrink(example.before->scenario());
  }
  return example;
}

inline Counterexample shrink(Fault fault, Counterexample example, Diagnoser& diagnoser,
                             std::size_t budget) {
  if (fault == Fault::StateCarriedOver) return shrink_leftover(example, diagnoser, budget);
  const auto fails = [&](const Scenario& scenario) {
    Counterexamples found = diagnoser.diagnose(scenario);
    if (found.count(fault) == 0 || !diagnoser.is_repeatable(found.at(fault))) return false;
    example = std::move(found.at(fault));
    return true;
  };
  Shrinker(diagnoser, budget, fails).shrink(example.run->scenario());
  return example;
}

}  // namespace tokenstop::testing::detail
