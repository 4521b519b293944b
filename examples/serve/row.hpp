#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <tokenstop/reply.hpp>
#include <utility>
#include <vector>

#include "../llama/sampler.hpp"
#include "../llama/slots.hpp"
#include "grammar.hpp"
#include "job.hpp"

/// One of a job's choices, in its slot: it samples what the reply allows, and tells the reply.
class Row {
 public:
  Row(std::shared_ptr<Job> job, std::size_t choice, const Slots& slots, std::size_t slot)
      : job_(std::move(job)),
        choice_(choice),
        slot_(slot),
        tokens_(job_->prompt(choice)),
        sampler_(own_sampling(), slots.vocabulary_size(), slots.capacity()) {
    if (job_->grammar) grammar_.emplace(*job_->grammar);
  }

  Job& job() const { return *job_; }
  std::size_t slot() const { return slot_; }
  bool is_over() const { return job_->is_over(choice_); }

  /// Adds its input to the batch.
  void feed(Slots& slots) {
    is_due_ = false;
    if (tokens_.size() > slots.capacity())
      send(job_->reply.finish(tokenstop::Reason::ContextFull, choice_));
    else if (job_->reply.remaining(choice_) == 0)
      send(job_->reply.finish(tokenstop::Reason::Length, choice_));
    else
      is_due_ = slots.feed(slot_, tokens_);
  }

  /// Takes a token, if the batch had the last of its input.
  void advance(const Slots& slots) {
    if (!is_due_ || is_over()) return;
    tokenstop::Reply& reply = job_->reply;
    std::vector<float> logits = slots.logits(slot_);
    // Each outranks the next: a forced token, the grammar, the mask.
    if (grammar_ && reply.forced(choice_).empty()) grammar_->mask(logits);
    const llama_token id =
        sampler_.sample(std::move(logits), reply.forced(choice_), reply.masked(choice_));
    if (grammar_) grammar_->accept(id);
    tokens_.push_back(id);
    if (!job_->response.logprobs) return send(reply.push(id, choice_));

    // The model's own view, before any mask, bias or temperature.
    std::vector<tokenstop::Candidate> all;
    for (const float logprob : logprobs_of(slots.logits(slot_)))
      all.push_back({static_cast<llama_token>(all.size()), logprob});
    std::vector<tokenstop::Candidate> top(std::min(job_->response.top_logprobs, all.size()));
    std::partial_sort_copy(all.begin(), all.end(), top.begin(), top.end(),
                           [](const auto& a, const auto& b) { return a.logprob > b.logprob; });
    send(reply.push(all[static_cast<std::size_t>(id)], top, choice_));
  }

 private:
  Sampling own_sampling() const {
    Sampling sampling = job_->sampling;
    if (sampling.seed != LLAMA_DEFAULT_SEED) sampling.seed += static_cast<std::uint32_t>(choice_);
    return sampling;
  }

  void send(const tokenstop::Expected<std::string_view>& bytes) { job_->unsent += bytes.value(); }

  std::shared_ptr<Job> job_;
  std::size_t choice_;
  std::size_t slot_;
  std::vector<llama_token> tokens_;  // the prompt, and then those sampled
  Sampler sampler_;
  std::optional<Grammar> grammar_;
  bool is_due_ = false;
};
