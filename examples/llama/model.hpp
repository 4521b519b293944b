#pragma once

#include <llama-cpp.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>
#include <tokenstop/tokenstop.hpp>
#include <utility>
#include <vector>

#include "vocabulary.hpp"

inline llama_model_ptr load_quietly(const std::string& path) {
  const auto log_errors = [](ggml_log_level level, const char* text, void* /*unused*/) {
    if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
  };
  llama_log_set(log_errors, nullptr);
  llama_backend_init();
  ggml_backend_load_all();
  llama_model_ptr model(llama_model_load_from_file(path.c_str(), llama_model_default_params()));
  if (!model) throw std::runtime_error("llama.cpp could not load " + path);
  return model;
}

/// llama.cpp as a model for BatchDecodeLoop: greedy, with logprobs as payloads. It holds no stop
/// logic. A row's slot is its sequence id, and a long prompt is read over several steps.
class LlamaModel {
 public:
  using Row = tokenstop::Row<llama_token, float>;

  /// `prompts` are indexed by row id. Each row has `row_context` tokens, prompt included.
  LlamaModel(llama_model& model, std::vector<std::vector<llama_token>> prompts, std::size_t slots,
             std::size_t row_context)
      : vocabulary_(model),
        prompts_(std::move(prompts)),
        row_context_(row_context),
        cached_(slots),
        sampled_(prompts_.size()) {
    llama_context_params params = llama_context_default_params();
    params.n_seq_max = static_cast<std::uint32_t>(slots);
    params.n_ctx = static_cast<std::uint32_t>(slots * row_context);
    params.n_batch = static_cast<std::uint32_t>(slots * max_chunk);
    params.n_threads = params.n_threads_batch = threads();
    context_.reset(llama_init_from_model(&model, params));
    if (!context_) throw std::runtime_error("llama.cpp could not make a context of that size");
    chunk_ = std::max<std::size_t>(1, llama_n_batch(context_.get()) / slots);
    batch_ = llama_batch_init(static_cast<std::int32_t>(slots * chunk_), 0, 1);
  }
  LlamaModel(const LlamaModel&) = delete;
  LlamaModel& operator=(const LlamaModel&) = delete;
  ~LlamaModel() { llama_batch_free(batch_); }

  void operator()(tokenstop::Batch<llama_token, float>& batch) {
    batch_.n_tokens = 0;
    std::vector<std::pair<Row*, std::int32_t>> readers;  // logits go by position in the batch
    for (Row& row : batch) {
      if (!row.frozen() && feed(row)) readers.emplace_back(&row, batch_.n_tokens - 1);
    }
    if (batch_.n_tokens == 0) return;  // to llama.cpp, an empty batch is an error
    if (const int status = llama_decode(context_.get(), batch_); status != 0) {
      for (Row& row : batch)
        row.finish(tokenstop::Reason::Error, "llama_decode gave " + std::to_string(status));
      return;
    }
    for (const auto& [row, position] : readers)
      sample(*row, llama_get_logits_ith(context_.get(), position));
  }

  void free_slot(std::size_t slot) {
    llama_memory_seq_rm(llama_get_memory(context_.get()), static_cast<llama_seq_id>(slot), -1, -1);
    cached_[slot] = 0;
  }

  /// All that was sampled for a row, to save as a replay.
  const std::vector<llama_token>& sampled(tokenstop::RowId id) const { return sampled_[id]; }

 private:
  static constexpr std::size_t max_chunk = 64;

  static int threads() {
    return static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  }

  /// Adds the row's input to the batch, and returns whether it is then due a token.
  bool feed(Row& row) {
    const std::vector<llama_token>& prompt = prompts_[row.id()];
    const std::size_t& cached = cached_[row.slot()];
    if (prompt.empty()) {
      row.finish(tokenstop::Reason::Error, "the prompt has no tokens");
      return false;
    }
    if (prompt.size() + row.position() > row_context_) {
      row.finish(tokenstop::Reason::Length, "the context is full");
      return false;
    }
    if (row.input()) {
      add(row.slot(), *row.input());
    } else {
      const std::size_t end = std::min(prompt.size(), cached + chunk_);
      while (cached < end) add(row.slot(), prompt[cached]);
    }
    if (cached < prompt.size()) {
      row.defer();
      return false;
    }
    batch_.logits[batch_.n_tokens - 1] = 1;
    return true;
  }

  void add(std::size_t slot, llama_token id) {
    const std::int32_t at = batch_.n_tokens++;
    batch_.token[at] = id;
    batch_.pos[at] = static_cast<llama_pos>(cached_[slot]++);
    batch_.n_seq_id[at] = 1;
    batch_.seq_id[at][0] = static_cast<llama_seq_id>(slot);
    batch_.logits[at] = 0;
  }

  void sample(Row& row, float* logits) {
    float* const end = logits + vocabulary_.size();
    if (!row.armed()) {
      for (const llama_token eos : row.rules().eos) logits[eos] = -INFINITY;
    }
    const float* const best = std::max_element(logits, end);
    float sum = 0;
    for (const float* logit = logits; logit != end; ++logit) sum += std::exp(*logit - *best);
    const auto id = static_cast<llama_token>(best - logits);
    row.emit(id, vocabulary_.piece(id), -std::log(sum));
    sampled_[row.id()].push_back(id);
  }

  Vocabulary vocabulary_;
  std::vector<std::vector<llama_token>> prompts_;
  std::size_t row_context_;
  std::size_t chunk_ = 0;            // the most that one row adds to a batch
  std::vector<std::size_t> cached_;  // by slot: how many tokens its cache holds
  std::vector<std::vector<llama_token>> sampled_;
  llama_context_ptr context_;
  llama_batch batch_{};
};
