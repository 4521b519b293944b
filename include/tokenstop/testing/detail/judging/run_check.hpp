#pragma once

#include "../generating/fit.hpp"
#include "row_check.hpp"
#include "run.hpp"
#include "verdict.hpp"

namespace tokenstop::testing::detail {

/// What each call should be fed. A live row's first input is the loop's own affair, and is empty.
inline std::vector<std::vector<Feed>> expected_calls(const Run& run, const Profile& profile) {
  std::size_t count = 0;
  for (const Run::Row& row : run.rows) count = (std::max)(count, row.expected.steps_taken());
  std::vector<std::vector<Feed>> calls(count);
  for (std::size_t index = 0; index < run.rows.size(); ++index) {
    const Run::Row& row = run.rows[index];
    std::size_t call = 0;
    for (std::size_t taken = 0; call < row.expected.steps_taken(); ++call) {
      calls[call].push_back({index});
      if (taken != 0) calls[call].back().input = row.script.samples[taken - 1].id;
      taken += row.expected.steps[call].consumed;
    }
    for (; call < count && profile.layout == Layout::Padded; ++call) {
      calls[call].push_back({index, pad_of(row.script, profile)});
    }
  }
  return calls;
}

inline void check_calls(const Run& run, const Profile& profile, Verdict& verdict) {
  const auto& calls = run.model().calls();
  const auto wanted = expected_calls(run, profile);
  verdict.record(Aspect::Calls, unless(calls.size() <= wanted.size(), Fault::ExtraModelCall));

  const auto index_by_row = [&](const std::vector<Feed>& feeds, std::vector<const Feed*>& by_row) {
    by_row.assign(run.rows.size(), nullptr);
    for (const Feed& feed : feeds) {
      if (!by_row[feed.row]) by_row[feed.row] = &feed;
    }
  };
  std::vector<const Feed*> actual;
  std::vector<const Feed*> due;
  for (std::size_t call = 0; call < (std::min)(calls.size(), wanted.size()); ++call) {
    index_by_row(calls[call], actual);
    index_by_row(wanted[call], due);
    for (std::size_t row = 0; row < run.rows.size(); ++row) {
      const bool live = call < run.rows[row].expected.steps_taken();
      const Fault fault = live ? Fault::WrongInput : Fault::EndedRowFed;
      if (!actual[row] != !due[row]) {
        verdict.record(Aspect::Inputs, fault);
      } else if (actual[row] && actual[row]->input && due[row]->input) {
        verdict.record(Aspect::Inputs, unless(actual[row]->input == due[row]->input, fault));
      }
    }
  }
}

inline Verdict check_run(const Run& run, const Profile& profile, Aspects checked_before) {
  Verdict verdict{checked_before, {}};
  if (run.ran_away() && run.rows.size() == 1) {
    verdict.record(Aspect::Calls, RowCheck(run, 0, profile, verdict).missed_ending(), 0);
    return verdict;
  }
  for (std::size_t row = 0; row < run.rows.size(); ++row) {
    if (run.thrown || run.never_ended()) {
      verdict.record(Aspect::Calls, run.never_ended() ? Fault::NeverEnded : Fault::Threw, row);
    } else {
      RowCheck(run, row, profile, verdict).check();
    }
  }
  // A row that ends at the wrong token is also fed wrongly, and makes for a wrong number of calls.
  const auto ended_wrongly = [](const Violation& violation) {
    const Fault fault = violation.fault;
    return is_abort(fault) || is_missed_ending(fault) || is_early_ending(fault);
  };
  if (profile.runs_rows_together && !run.model().calls().empty() &&
      std::none_of(verdict.violations.begin(), verdict.violations.end(), ended_wrongly)) {
    check_calls(run, profile, verdict);
  }
  return verdict;
}

}  // namespace tokenstop::testing::detail
