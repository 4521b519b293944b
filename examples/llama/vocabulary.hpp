#pragma once

#include <llama.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

/// A model's tokenizer and chat template.
class Vocabulary {
 public:
  explicit Vocabulary(const llama_model& model)
      : model_(&model), vocab_(llama_model_get_vocab(&model)) {}

  llama_token size() const { return llama_vocab_n_tokens(vocab_); }

  std::vector<llama_token> end_of_generation() const {
    std::vector<llama_token> ids;
    for (llama_token id = 0; id < size(); ++id) {
      if (llama_vocab_is_eog(vocab_, id)) ids.push_back(id);
    }
    return ids;
  }

  /// Special tokens are spelled out. By default they are empty, and no stop string could name one.
  std::string piece(llama_token id) const {
    return sized<std::string>([&](char* out, std::int32_t room) {
      return llama_token_to_piece(vocab_, id, out, room, 0, true);
    });
  }

  std::vector<llama_token> tokenize(const std::string& text) const {
    return sized<std::vector<llama_token>>([&](llama_token* out, std::int32_t room) {
      return llama_tokenize(vocab_, text.data(), static_cast<std::int32_t>(text.size()), out, room,
                            true, true);
    });
  }

  std::string as_chat(const std::string& message) const {
    const char* const layout = llama_model_chat_template(model_, nullptr);
    const llama_chat_message turn{"user", message.c_str()};
    if (layout == nullptr || llama_chat_apply_template(layout, &turn, 1, true, nullptr, 0) < 0) {
      throw std::runtime_error("the model has no chat template that llama.cpp knows");
    }
    return sized<std::string>([&](char* out, std::int32_t room) {
      return llama_chat_apply_template(layout, &turn, 1, true, out, room);
    });
  }

 private:
  /// Given no room, these functions return the size that they need, or its negative.
  template <class Container, class Fill>
  static Container sized(Fill fill) {
    const std::int32_t size = std::abs(fill(nullptr, 0));
    Container items(static_cast<std::size_t>(size), {});
    fill(items.data(), size);
    return items;
  }

  const llama_model* model_;
  const llama_vocab* vocab_;
};
