#pragma once

#include <llama-cpp.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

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

/// llama.cpp's sequences, decoded in one batch, and the tokens that the cache of each holds.
class Slots {
 public:
  /// Each slot has room for `capacity` tokens.
  Slots(llama_model& model, std::size_t count, std::size_t capacity)
      : vocabulary_size_(llama_vocab_n_tokens(llama_model_get_vocab(&model))),
        capacity_(capacity),
        slots_(count) {
    if (llama_model_has_encoder(&model)) refuse("an encoder or encoder-decoder model");
    llama_context_params params = llama_context_default_params();
    params.n_seq_max = static_cast<std::uint32_t>(count);
    params.n_ctx = static_cast<std::uint32_t>(count * capacity);
    params.n_batch = static_cast<std::uint32_t>(count * max_chunk);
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
    chunk_ = std::max<std::size_t>(1, llama_n_batch(context_.get()) / count);
    batch_ = llama_batch_init(static_cast<std::int32_t>(count * chunk_), 0, 1);
  }
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;
  ~Slots() { llama_batch_free(batch_); }

  std::size_t size() const { return slots_.size(); }
  std::size_t capacity() const { return capacity_; }
  std::int32_t vocabulary_size() const { return vocabulary_size_; }
  const std::vector<llama_token>& cached(std::size_t slot) const { return slots_[slot].cached; }

  /// Forgets all but a slot's first tokens. A recurrent model cannot go back, and keeps none.
  void keep(std::size_t slot, std::size_t count) {
    auto* const memory = llama_get_memory(context_.get());
    const auto sequence = static_cast<llama_seq_id>(slot);
    if (!llama_memory_seq_rm(memory, sequence, static_cast<llama_pos>(count), -1)) {
      llama_memory_seq_rm(memory, sequence, -1, -1);
      count = 0;
    }
    slots_[slot].cached.resize(count);
  }

  /// Adds a chunk of `tokens`, which go on from the cached ones, to the batch. Returns whether it
  /// was the last, so that `decode` will give logits.
  bool feed(std::size_t slot, const std::vector<llama_token>& tokens) {
    std::vector<llama_token>& cached = slots_[slot].cached;
    const std::size_t end = std::min(tokens.size(), cached.size() + chunk_);
    while (cached.size() < end) {
      const std::int32_t at = slots_[slot].last = batch_.n_tokens++;
      batch_.pos[at] = static_cast<llama_pos>(cached.size());
      batch_.token[at] = cached.emplace_back(tokens[cached.size()]);
      batch_.n_seq_id[at] = 1;
      batch_.seq_id[at][0] = static_cast<llama_seq_id>(slot);
      batch_.logits[at] = cached.size() == tokens.size() ? 1 : 0;
    }
    return end == tokens.size();
  }

  /// Returns llama_decode's status. After a failure, every slot is empty.
  int decode() {
    if (batch_.n_tokens == 0) return 0;  // to llama.cpp, an empty batch is an error
    const int status = llama_decode(context_.get(), batch_);
    batch_.n_tokens = 0;
    for (std::size_t slot = 0; status != 0 && slot < size(); ++slot) keep(slot, 0);
    return status;
  }

  std::vector<float> logits(std::size_t slot) const {
    const float* const first = llama_get_logits_ith(context_.get(), slots_[slot].last);
    return {first, first + vocabulary_size_};
  }

 private:
  struct Slot {
    std::vector<llama_token> cached;
    std::int32_t last = 0;  // where its last token lay in the batch
  };

  static constexpr std::size_t max_chunk = 64;

  static int threads() {
    return static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  }

  [[noreturn]] static void refuse(const std::string& kind) {
    throw std::runtime_error("this is " + kind +
                             ", and only a decoder-only language model can run");
  }

  std::int32_t vocabulary_size_;
  std::size_t capacity_;
  std::size_t chunk_ = 0;  // the most that one slot adds to a batch
  std::vector<Slot> slots_;
  llama_context_ptr context_;
  llama_batch batch_{};
};
