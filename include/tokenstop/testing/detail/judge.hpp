#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "row_judge.hpp"
#include "run.hpp"
#include "verdict.hpp"

namespace tokenstop::testing::detail {

inline std::size_t expected_calls(const Run& run) {
  std::size_t calls = 0;
  for (const Run::Row& row : run.rows) calls = (std::max)(calls, row.expected.steps_taken());
  return calls;
}

/// What a call should be fed. A live row's first input is the loop's own affair, and is left empty.
inline std::vector<Feed> expected_feeds(const Run& run, std::size_t call, const Profile& profile) {
  std::vector<Feed> feeds;
  for (std::size_t index = 0; index < run.rows.size(); ++index) {
    const Run::Row& row = run.rows[index];
    if (call < row.expected.steps_taken()) {
      std::size_t taken = 0;
      for (std::size_t step = 0; step < call; ++step) taken += row.expected.steps[step].consumed;
      feeds.push_back({index});
      if (taken != 0) feeds.back().input = row.script.samples[taken - 1].id;
    } else if (profile.layout == Layout::Padded) {
      feeds.push_back(
          {index, profile.pad.value_or(row.script.eos.empty() ? 0 : row.script.eos[0])});
    }
  }
  return feeds;
}

inline void judge_calls(const Run& run, const Profile& profile, Verdict& verdict) {
  const auto& calls = run.model().calls();
  const std::size_t wanted_calls = expected_calls(run);
  verdict.note(Aspect::Calls, unless(calls.size() <= wanted_calls, Fault::ExtraCall));

  for (std::size_t call = 0; call < (std::min)(calls.size(), wanted_calls); ++call) {
    const std::vector<Feed> wanted = expected_feeds(run, call, profile);
    for (std::size_t row = 0; row < run.rows.size(); ++row) {
      const auto feed_in = [&](const std::vector<Feed>& feeds) {
        const auto found = std::find_if(feeds.begin(), feeds.end(),
                                        [&](const Feed& feed) { return feed.row == row; });
        return found == feeds.end() ? nullptr : &*found;
      };
      const Feed* const actual = feed_in(calls[call]);
      const Feed* const due = feed_in(wanted);
      const bool live = call < run.rows[row].expected.steps_taken();
      const Fault fault = live ? Fault::WrongInput : Fault::EndedRowFed;
      if (!actual != !due) {
        verdict.note(Aspect::Inputs, fault);
      } else if (actual && actual->input && due->input) {
        verdict.note(Aspect::Inputs, unless(actual->input == due->input, fault));
      }
    }
  }
}

inline Verdict judge(const Run& run, const Profile& profile, Aspects checked_before) {
  Verdict verdict{checked_before, {}};
  if (run.ran_away() && run.rows.size() == 1) {
    verdict.note(Aspect::Calls, RowJudge(run, 0, profile, verdict).missed_ending(), 0);
  } else if (run.thrown || run.ran_away()) {
    const Fault fault = run.ran_away() ? Fault::NeverEnded : Fault::Threw;
    for (std::size_t row = 0; row < run.rows.size(); ++row) verdict.note(Aspect::Calls, fault, row);
  } else {
    for (std::size_t row = 0; row < run.rows.size(); ++row)
      RowJudge(run, row, profile, verdict).judge();
    // A row that ends at the wrong token is also fed wrongly, and makes for a wrong number of
    // calls.
    const auto ended_wrongly = [](const Violation& violation) {
      return violation.fault <= Fault::EndedEarly;
    };
    if (profile.runs_rows_together && !run.model().calls().empty() &&
        std::none_of(verdict.violations.begin(), verdict.violations.end(), ended_wrongly)) {
      judge_calls(run, profile, verdict);
    }
  }
  return verdict;
}

}  // namespace tokenstop::testing::detail
