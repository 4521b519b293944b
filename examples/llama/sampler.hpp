#pragma once

#include <llama-cpp.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <tokenstop/logprob.hpp>
#include <tokenstop/tokenstop.hpp>
#include <vector>

#include "vocabulary.hpp"

struct Sampling {
  float temperature = 0;  ///< 0 is greedy
  float top_p = 1;
  std::uint32_t seed = LLAMA_DEFAULT_SEED;  ///< the default is random
  std::size_t top_logprobs = 0;
};

using LlamaRow = tokenstop::Row<llama_token, tokenstop::Logprob>;

/// Chooses one row's tokens. The row says what it must take next, and what it must not.
class Sampler {
 public:
  explicit Sampler(const Sampling& sampling)
      : chain_(llama_sampler_chain_init(llama_sampler_chain_default_params())),
        top_logprobs_(sampling.top_logprobs) {
    if (sampling.temperature < 1e-4F) {  // dividing by less could overflow
      llama_sampler_chain_add(chain_.get(), llama_sampler_init_greedy());
    } else {
      llama_sampler_chain_add(chain_.get(), llama_sampler_init_temp(sampling.temperature));
      llama_sampler_chain_add(chain_.get(), llama_sampler_init_top_p(sampling.top_p, 1));
      llama_sampler_chain_add(chain_.get(), llama_sampler_init_dist(sampling.seed));
    }
  }

  llama_token sample(const LlamaRow& row, const std::vector<float>& logits) {
    if (const auto forced = row.forced(); !forced.empty()) return forced[0];

    std::vector<llama_token_data> candidates = candidates_of(logits);
    for (const llama_token id : row.masked())
      candidates.at(static_cast<std::size_t>(id)).logit = -INFINITY;
    llama_token_data_array array{candidates.data(), candidates.size(), -1, false};
    llama_sampler_apply(chain_.get(), &array);
    return array.data[array.selected].id;
  }

  /// The model's own view, before any mask, force or temperature.
  tokenstop::Logprob logprob(llama_token id, const std::vector<float>& logits,
                             const Vocabulary& vocabulary) const {
    const float best = *std::max_element(logits.begin(), logits.end());
    double sum = 0;
    for (const float logit : logits) sum += std::exp(logit - best);
    const float log_sum = best + static_cast<float>(std::log(sum));

    tokenstop::Logprob result{vocabulary.piece(id), logits[static_cast<std::size_t>(id)] - log_sum};
    if (top_logprobs_ == 0) return result;
    const std::vector<llama_token_data> all = candidates_of(logits);
    std::vector<llama_token_data> top(std::min(top_logprobs_, all.size()));
    std::partial_sort_copy(all.begin(), all.end(), top.begin(), top.end(),
                           [](const auto& a, const auto& b) { return a.logit > b.logit; });
    for (const auto& each : top)
      result.top.push_back({vocabulary.piece(each.id), each.logit - log_sum});
    return result;
  }

 private:
  static std::vector<llama_token_data> candidates_of(const std::vector<float>& logits) {
    std::vector<llama_token_data> candidates(logits.size());
    for (std::size_t id = 0; id < logits.size(); ++id)
      candidates[id] = {static_cast<llama_token>(id), logits[id], 0};
    return candidates;
  }

  llama_sampler_ptr chain_;
  std::size_t top_logprobs_;
};
