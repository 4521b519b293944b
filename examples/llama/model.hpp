#pragma once

#include <llama-cpp.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <tokenstop/tokenstop.hpp>
#include <utility>
#include <vector>

#include "sampler.hpp"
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

using LlamaLoop = tokenstop::BatchDecodeLoop<llama_token, tokenstop::Logprob>;

/// llama.cpp as a model for BatchDecodeLoop, with logprobs as payloads. It holds no stop logic.
/// A row's slot is its sequence id, and a long prompt is read over several steps.
class LlamaModel {
 public:
  /// Each row has `row_context` tokens, prompt included.
  LlamaModel(llama_model& model, std::size_t slots, std::size_t row_context)
      : vocabulary_(model), row_context_(row_context), cached_(slots) {
    if (llama_model_has_encoder(&model)) refuse("an encoder or encoder-decoder model");
    llama_context_params params = llama_context_default_params();
    params.n_seq_max = static_cast<std::uint32_t>(slots);
    params.n_ctx = static_cast<std::uint32_t>(slots * row_context);
    params.n_batch = static_cast<std::uint32_t>(slots * max_chunk);
    params.n_threads = params.n_threads_batch = threads();
    // In half precision, a row's logits shift with its neighbours by enough to change its tokens.
    params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    params.type_k = params.type_v = GGML_TYPE_F32;
    context_.reset(llama_init_from_model(&model, params));
    if (!context_) throw std::runtime_error("llama.cpp could not make a context of that size");
    if (llama_model_is_diffusion(&model)) refuse("a diffusion model");
    // BERT and its kin have no cache. An embedding model that was made from a decoder pools.
    if (llama_get_memory(context_.get()) == nullptr ||
        llama_pooling_type(context_.get()) != LLAMA_POOLING_TYPE_NONE) {
      refuse("an embedding model");
    }
    chunk_ = std::max<std::size_t>(1, llama_n_batch(context_.get()) / slots);
    batch_ = llama_batch_init(static_cast<std::int32_t>(slots * chunk_), 0, 1);
  }
  LlamaModel(const LlamaModel&) = delete;
  LlamaModel& operator=(const LlamaModel&) = delete;
  ~LlamaModel() { llama_batch_free(batch_); }

  /// Gives a row of the loop its prompt, before the next step.
  void add(tokenstop::RowId id, std::vector<llama_token> prompt, const Sampling& sampling = {}) {
    sequences_.emplace(id, Sequence{std::move(prompt), {}, Sampler(sampling)});
  }
  void remove(tokenstop::RowId id) { sequences_.erase(id); }

  void operator()(tokenstop::Batch<llama_token, tokenstop::Logprob>& batch) {
    batch_.n_tokens = 0;
    std::vector<std::pair<LlamaRow*, std::int32_t>> readers;  // logits go by position in the batch
    for (LlamaRow& row : batch) {
      if (!row.frozen() && feed(row)) readers.emplace_back(&row, batch_.n_tokens - 1);
    }
    if (batch_.n_tokens == 0) return;  // to llama.cpp, an empty batch is an error
    if (const int status = llama_decode(context_.get(), batch_); status != 0) {
      for (LlamaRow& row : batch)
        row.finish(tokenstop::Reason::Error, "llama_decode gave " + std::to_string(status));
      return;
    }
    for (const auto& [row, position] : readers) {
      const float* const logits = llama_get_logits_ith(context_.get(), position);
      sample(*row, {logits, logits + vocabulary_.size()});
    }
  }

  void free_slot(std::size_t slot) {
    llama_memory_seq_rm(llama_get_memory(context_.get()), static_cast<llama_seq_id>(slot), -1, -1);
    cached_[slot] = 0;
  }

  /// All that was sampled for a row, to save as a replay.
  const std::vector<llama_token>& sampled(tokenstop::RowId id) const {
    return sequences_.at(id).sampled;
  }

 private:
  struct Sequence {
    std::vector<llama_token> prompt;
    std::vector<llama_token> sampled;
    Sampler sampler;
  };

  static constexpr std::size_t max_chunk = 64;

  static int threads() {
    return static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  }

  [[noreturn]] static void refuse(const std::string& kind) {
    throw std::runtime_error("this is " + kind +
                             ", and only a decoder-only language model can run");
  }

  /// Adds the row's input to the batch, and returns whether it is then due a token.
  bool feed(LlamaRow& row) {
    const std::vector<llama_token>& prompt = sequences_.at(row.id()).prompt;
    const std::size_t& cached = cached_[row.slot()];
    if (prompt.empty()) {
      row.finish(tokenstop::Reason::Error, "the prompt has no tokens");
      return false;
    }
    if (prompt.size() + row.position() > row_context_) {
      row.finish(tokenstop::Reason::ContextFull);
      return false;
    }
    if (row.input()) {
      append(row.slot(), *row.input());
    } else {
      const std::size_t end = std::min(prompt.size(), cached + chunk_);
      while (cached < end) append(row.slot(), prompt[cached]);
    }
    if (cached < prompt.size()) {
      row.defer();
      return false;
    }
    batch_.logits[batch_.n_tokens - 1] = 1;
    return true;
  }

  void append(std::size_t slot, llama_token id) {
    const std::int32_t at = batch_.n_tokens++;
    batch_.token[at] = id;
    batch_.pos[at] = static_cast<llama_pos>(cached_[slot]++);
    batch_.n_seq_id[at] = 1;
    batch_.seq_id[at][0] = static_cast<llama_seq_id>(slot);
    batch_.logits[at] = 0;
  }

  void sample(LlamaRow& row, const std::vector<float>& logits) {
    Sequence& sequence = sequences_.at(row.id());
    const llama_token id = sequence.sampler.sample(row, logits);
    row.emit(id, vocabulary_.piece(id), sequence.sampler.logprob(id, logits, vocabulary_));
    sequence.sampled.push_back(id);
  }

  Vocabulary vocabulary_;
  std::size_t row_context_;
  std::size_t chunk_ = 0;            // the most that one row adds to a batch
  std::vector<std::size_t> cached_;  // by slot: how many tokens its cache holds
  std::map<tokenstop::RowId, Sequence> sequences_;
  llama_context_ptr context_;
  llama_batch batch_{};
};
