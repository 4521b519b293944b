#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "bug.hpp"

namespace loops {

inline const Profile batch_profile = [] {
  Profile profile(Feature::Eos | Feature::MaxTokens | Feature::Batch);
  profile.eos = Inclusion::Kept;
  profile.pad = 1;
  return profile;
}();

/// A batch of fixed shape with one set of rules, which keeps EOS and feeds ended rows a pad id.
inline void batch_loop(Trial& trial, Bug bug) {
  const Script& rules = trial.script();
  std::vector<Feed> feeds;
  for (std::size_t row = 0; row < trial.rows(); ++row) {
    feeds.push_back({row});
    trial.returned(row).tokens.emplace();
    trial.returned(row).logprobs.emplace();
  }
  std::vector<bool> ended(trial.rows());
  for (std::size_t step = 0; rules.max_tokens != step; ++step) {
    const std::vector<Sample> samples = trial.model().next_batch(feeds);
    std::size_t done = 0;
    for (std::size_t row = 0; row < trial.rows(); ++row) {
      Returned& returned = trial.returned(row);
      if (!ended[row] || bug == Bug::JunkTokens) returned.tokens->push_back(samples[row].id);
      if (!ended[row] || bug == Bug::JunkLogprobs)
        returned.logprobs->push_back(samples[row].logprob);
      const bool is_eos = samples[row].id == rules.eos[0];
      ended[row] = ended[row] || is_eos;
      feeds[row].input = ended[row] && bug != Bug::JunkInput ? 1 : samples[row].id;
      const bool shares_a_set_bit = bug == Bug::MaskOf32Rows && ended[row % 32];
      const bool is_done = bug == Bug::WaitsForAllAtOnce ? is_eos : ended[row] || shares_a_set_bit;
      done += static_cast<std::size_t>(is_done);
    }
    if (done >= (bug == Bug::EndsWithFirstRow ? 1 : trial.rows())) break;
  }
}

}  // namespace loops
