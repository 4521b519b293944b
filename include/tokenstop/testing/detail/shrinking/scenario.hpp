#pragma once

#include "../judging/diagnosis.hpp"
#include "script_edits.hpp"
#include "shrinker.hpp"

// Shrinks a loop's failure.
namespace tokenstop::testing::detail {

inline void make_plain(Shrinker<Scenario>& shrinker, const Profile& profile) {
  shrinker.accept(with_plain_ids(shrinker.best()));
  if (auto ascii = in_ascii(shrinker.best(), profile)) shrinker.accept(std::move(*ascii));
  if (size_of(shrinker.best()).first > 32) return;
  for (Scenario& plainer : with_plainer_bytes(shrinker.best())) {
    if (shrinker.accept(std::move(plainer))) return;
  }
}

/// The last scenario for which `fails` returns true is the smallest.
inline void shrink_scenario(Scenario first, const Profile& profile, std::size_t budget,
                            Shrinker<Scenario>::Test fails) {
  Tokenizer tokenizer(profile);
  const auto fits = [&](Scenario& scenario) { return fit(scenario, profile); };
  Shrinker<Scenario> shrinker(std::move(first), budget, fits, std::move(fails));
  // Rows that share their rules must be edited alike.
  const auto edit_rows = [&](Edit edit, std::size_t begin, std::size_t end) {
    shrinker.halve([&](Scenario& scenario, Chunk chunk) {
      tokenizer.restart_from(scenario);
      bool applied = false;
      for (std::size_t row = begin; row < end; ++row) {
        Script script = scenario.rows[row];
        if (!edit(script, chunk, tokenizer)) continue;
        scenario.rows[row] = std::move(script);
        applied = true;
      }
      return applied;
    });
  };
  shrinker.repeat([&] {
    if (!profile.vocabulary) make_plain(shrinker, profile);
    shrinker.halve(
        [](Scenario& scenario, Chunk chunk) { return erase_chunk(scenario.rows, chunk); });
    const std::size_t rows = shrinker.best().rows.size();
    for (const Edit edit : edits) {
      edit_rows(edit, 0, rows);
      for (std::size_t row = 0; row < rows && rows > 1 && rows <= 8; ++row)
        edit_rows(edit, row, row + 1);
    }
  });
}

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
    shrink_scenario(example.run->scenario(), diagnoser.profile(), budget / 8,
                    [&](Scenario& then) { return fails_after(example.before->scenario(), then); });
    shrink_scenario(example.before->scenario(), diagnoser.profile(), budget / 8,
                    [&](Scenario& before) { return fails_after(before, example.run->scenario()); });
  }
  return example;
}

inline Counterexample shrink(Fault fault, Counterexample example, Diagnoser& diagnoser,
                             std::size_t budget) {
  if (fault == Fault::StateCarriedOver) return shrink_leftover(example, diagnoser, budget);
  shrink_scenario(example.run->scenario(), diagnoser.profile(), budget, [&](Scenario& scenario) {
    Counterexamples found = diagnoser.diagnose(scenario);
    if (found.count(fault) == 0 || !diagnoser.is_repeatable(found.at(fault))) return false;
    example = std::move(found.at(fault));
    return true;
  });
  return example;
}

}  // namespace tokenstop::testing::detail
