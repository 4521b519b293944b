#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "examiner.hpp"
#include "fit.hpp"
#include "speller.hpp"

namespace tokenstop::testing::detail {

/// Tokens first, then all else that a reader has to take in.
inline std::pair<std::size_t, std::size_t> size_of(const Scenario& scenario) {
  std::size_t tokens = 0;
  std::size_t rest = 0;
  for (const Script& script : scenario.rows) {
    tokens += script.samples.size();
    rest += json_row(script, false).size() + script.max_tokens.value_or(0) + script.min_tokens;
    rest += script.hang_up_at.value_or(0);
    for (const std::size_t width : script.steps) rest += width;
  }
  return {tokens, rest};
}

template <class List>
bool erase_at(List& list, std::size_t index) {
  if (index >= list.size()) return false;
  list.erase(list.begin() + static_cast<std::ptrdiff_t>(index));
  return true;
}

/// Removes the `index`-th symbol of all the stops, counted end to end, unless it is its stop's
/// last.
template <class Stop>
bool shorten_a_stop(std::vector<Stop>& stops, std::size_t index) {
  for (Stop& stop : stops) {
    if (index >= stop.size()) {
      index -= stop.size();
      continue;
    }
    Stop shorter = stop;
    if constexpr (std::is_same_v<Stop, std::string>) {
      shorter.erase(index, announced_length(stop[index]));
    } else {
      erase_at(shorter, index);
    }
    if (!shorter.empty()) stop = shorter;
    return true;
  }
  return false;
}

/// Makes a failing scenario smaller, for as long as it breaks the same rule.
class Shrinker {
 public:
  explicit Shrinker(Examiner& examiner)
      : examiner_(examiner), speller_(examiner.profile().vocabulary) {}

  Finding shrink(Fault fault, Finding smallest) {
    const auto improves = [&](Scenario candidate) {
      if (!settle(candidate, examiner_.profile()) ||
          size_of(candidate) >= size_of(smallest.scenario))
        return false;
      Findings findings = examiner_.examine(candidate);
      if (findings.count(fault) == 0) return false;
      smallest = std::move(findings.at(fault));
      return true;
    };
    // A stop and the tokens that spell it often shrink only together. Pairs of edits are many,
    // and a run of a real engine is slow, so they are kept for scenarios that are still long.
    const auto pair_improves = [&](const Scenario& edited) { return any_edit(edited, improves); };
    while (any_edit(smallest.scenario, improves) ||
           (size_of(smallest.scenario).first > 4 && any_edit(smallest.scenario, pair_improves))) {
    }
    return smallest;
  }

 private:
  /// Applies its `index`-th variant, or returns false if it has no more.
  using Edit = std::function<bool(Script&, std::size_t index)>;

  using Accept = std::function<bool(const Scenario&)>;

  /// `accept` may replace `scenario` only as it returns true.
  bool any_edit(const Scenario& scenario, const Accept& accept) {
    const std::size_t rows = scenario.rows.size();
    for (std::size_t row = 0; row < rows && rows > 1; ++row) {
      Scenario candidate = scenario;
      erase_at(candidate.rows, row);
      if (accept(candidate)) return true;
    }
    for (const Edit& edit : edits_) {
      for (std::size_t row = 0; row < rows; ++row) {
        if (any_variant(scenario, edit, row, row + 1, accept)) return true;
      }
      // Rows that must share their rules can only be edited together.
      if (rows > 1 && any_variant(scenario, edit, 0, rows, accept)) return true;
    }
    return false;
  }

  bool any_variant(const Scenario& scenario, const Edit& edit, std::size_t first_row,
                   std::size_t last_row, const Accept& accept) {
    for (std::size_t index = 0;; ++index) {
      Scenario candidate = scenario;
      speller_.restart(scenario);
      bool applied = false;
      for (auto row = first_row; row < last_row; ++row) applied |= edit(candidate.rows[row], index);
      if (!applied) return false;
      if (accept(candidate)) return true;
    }
  }

  /// Removes a token, and moves up all that counted it.
  static bool close_up(Script& script, std::size_t index) {
    if (script.max_tokens > index) --*script.max_tokens;
    if (script.min_tokens > index) --script.min_tokens;
    if (script.hang_up_at > index + 1) --*script.hang_up_at;
    return erase_at(script.samples, index);
  }

  bool join_pieces(Script& script, std::size_t index) {
    if (index + 1 >= script.samples.size()) return false;
    if (respell(script, index, script.samples[index].piece + script.samples[index + 1].piece)) {
      close_up(script, index + 1);
    }
    return true;
  }

  bool trim_piece(Script& script, std::size_t index) {
    if (index / 2 >= script.samples.size()) return false;
    const std::string piece = script.samples[index / 2].piece;
    if (piece.size() > 1) respell(script, index / 2, piece.substr(index % 2, piece.size() - 1));
    return true;
  }

  bool respell(Script& script, std::size_t index, const std::string& piece) {
    if (contains(script.eos, script.samples[index].id)) return false;
    const std::optional<Sample> token = speller_.token(piece);
    if (token) script.samples[index] = *token;
    return token.has_value();
  }

  static bool drop_option(Script& script, std::size_t index) {
    switch (index) {
      case 0: script.steps.clear(); break;
      case 1: script.hang_up_at.reset(); break;
      case 2: script.reasoning.reset(); break;
      case 3: script.repetition.reset(); break;
      case 4: script.min_tokens = 0; break;
      case 5: script.max_tokens.reset(); break;
      case 6: script.include_eos = false; break;
      case 7: script.include_stop = false; break;
      default: return false;
    }
    return true;
  }

  /// Ends the row sooner, by the cap or by an EOS.
  bool end_sooner(Script& script, std::size_t index) const {
    const std::size_t position = index / 2;
    if (position >= script.samples.size()) return false;
    if (index % 2 == 0) {
      script.max_tokens = position + 1;
    } else if (!script.eos.empty() && script.eos[0] == speller_.eos()[0].id) {
      script.samples[position] = speller_.eos()[0];
    }
    return true;
  }

  Examiner& examiner_;
  Speller speller_;
  const std::vector<Edit> edits_ = {
      drop_option,
      [](Script& script, std::size_t index) { return erase_at(script.stop_strings, index); },
      [](Script& script, std::size_t index) { return erase_at(script.stop_tokens, index); },
      [](Script& script, std::size_t index) { return erase_at(script.samples, index); },
      close_up,
      [this](Script& script, std::size_t index) { return end_sooner(script, index); },
      [this](Script& script, std::size_t index) { return join_pieces(script, index); },
      [this](Script& script, std::size_t index) { return trim_piece(script, index); },
      [](Script& script, std::size_t index) { return shorten_a_stop(script.stop_strings, index); },
      [](Script& script, std::size_t index) { return shorten_a_stop(script.stop_tokens, index); },
      [](Script& script, std::size_t index) { return erase_at(script.eos, index); },
      [](Script& script, std::size_t index) { return erase_at(script.steps, index); },
      [](Script& script, std::size_t index) {
        if (index < script.steps.size() && script.steps[index] > 1) --script.steps[index];
        return index < script.steps.size();
      },
  };
};

}  // namespace tokenstop::testing::detail
