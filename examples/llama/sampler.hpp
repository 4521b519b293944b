#pragma once

#include <llama-cpp.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <tokenstop/base/span.hpp>
#include <utility>
#include <vector>

struct Sampling {
  float temperature = 0;   ///< 0 is greedy
  std::int32_t top_k = 0;  ///< 0 or less keeps all
  float top_p = 1;
  float min_p = 0;
  float repetition_penalty = 1;  ///< the penalties count the row's own tokens, and no prompt's
  float frequency_penalty = 0;
  float presence_penalty = 0;
  std::vector<llama_logit_bias> logit_bias;
  std::uint32_t seed = LLAMA_DEFAULT_SEED;  ///< the default is random
};

/// Lets `ban` set logits to minus infinity, unless that would leave no token to choose.
template <class Ban>
void narrow(std::vector<float>& logits, Ban ban) {
  std::vector<float> left = logits;
  ban(left);
  if (std::any_of(left.begin(), left.end(), [](float logit) { return logit > -INFINITY; }))
    logits = std::move(left);
}

inline std::vector<float> logprobs_of(std::vector<float> logits) {
  const float best = *std::max_element(logits.begin(), logits.end());
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - best);
  const float log_sum = best + static_cast<float>(std::log(sum));
  for (float& logit : logits) logit -= log_sum;
  return logits;
}

/// Chooses one row's tokens, with llama.cpp's samplers.
class Sampler {
 public:
  /// The penalties look back over `window` tokens.
  Sampler(const Sampling& sampling, std::int32_t vocabulary_size, std::size_t window = 0)
      : chain_(llama_sampler_chain_init(llama_sampler_chain_default_params())) {
    add(llama_sampler_init_logit_bias(vocabulary_size,
                                      static_cast<std::int32_t>(sampling.logit_bias.size()),
                                      sampling.logit_bias.data()));
    add(llama_sampler_init_penalties(static_cast<std::int32_t>(window), sampling.repetition_penalty,
                                     sampling.frequency_penalty, sampling.presence_penalty));
    if (sampling.temperature < 1e-4F) {  // dividing by less could overflow
      add(llama_sampler_init_greedy());
      return;
    }
    add(llama_sampler_init_temp(sampling.temperature));
    add(llama_sampler_init_top_k(sampling.top_k));
    add(llama_sampler_init_top_p(sampling.top_p, 1));
    add(llama_sampler_init_min_p(sampling.min_p, 1));
    add(llama_sampler_init_dist(sampling.seed));
  }

  /// `forced` and `masked` are what the row says that it must take next, and what it must not.
  llama_token sample(std::vector<float> logits, tokenstop::Span<const llama_token> forced,
                     tokenstop::Span<const llama_token> masked) {
    const llama_token id = forced.empty() ? choose(std::move(logits), masked) : forced[0];
    llama_sampler_accept(chain_.get(), id);
    return id;
  }

 private:
  void add(llama_sampler* sampler) { llama_sampler_chain_add(chain_.get(), sampler); }

  llama_token choose(std::vector<float> logits, tokenstop::Span<const llama_token> masked) {
    narrow(logits, [&](std::vector<float>& left) {
      for (const llama_token id : masked) left.at(static_cast<std::size_t>(id)) = -INFINITY;
    });
    std::vector<llama_token_data> candidates(logits.size());
    for (std::size_t id = 0; id < logits.size(); ++id)
      candidates[id] = {static_cast<llama_token>(id), logits[id], 0};
    llama_token_data_array array{candidates.data(), candidates.size(), -1, false};
    llama_sampler_apply(chain_.get(), &array);
    return array.data[array.selected].id;
  }

  llama_sampler_ptr chain_;
};
