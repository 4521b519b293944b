#pragma once

#include <llama.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

/// A model's tokenizer and chat format.
class Vocabulary {
 public:
  explicit Vocabulary(const llama_model& model)
      : model_(&model), vocab_(llama_model_get_vocab(&model)) {}

  llama_token size() const { return llama_vocab_n_tokens(vocab_); }
  std::vector<llama_token> end_of_generation() const { return ids_where(llama_vocab_is_eog); }
  std::vector<llama_token> control_tokens() const { return ids_where(llama_vocab_is_control); }

  /// The others that are found in a text before it is split into words, as <think> often is.
  std::vector<llama_token> added_tokens() const {
    return ids_where([](const llama_vocab* vocab, llama_token id) {
      return (llama_vocab_get_attr(vocab, id) & LLAMA_TOKEN_ATTR_USER_DEFINED) != 0;
    });
  }

  /// Special tokens are spelled out. By default they are empty, and no stop string could name one.
  std::string piece(llama_token id) const {
    return sized<std::string>([&](char* out, std::int32_t room) {
      return llama_token_to_piece(vocab_, id, out, room, 0, true);
    });
  }

  std::vector<std::string> pieces() const {
    std::vector<std::string> all;
    all.reserve(static_cast<std::size_t>(size()));
    for (llama_token id = 0; id < size(); ++id) all.push_back(piece(id));
    return all;
  }

  /// Each is empty if the model has none.
  std::string bos_piece() const { return piece_or_empty(llama_vocab_bos(vocab_)); }
  std::string eos_piece() const { return piece_or_empty(llama_vocab_eos(vocab_)); }
  std::string chat_template(const char* name = nullptr) const {
    const char* const source = llama_model_chat_template(model_, name);
    return source == nullptr ? "" : source;
  }

  /// A prompt gets the model's BOS, if it wants one.
  std::vector<llama_token> tokenize(const std::string& text, bool is_prompt = true) const {
    return sized<std::vector<llama_token>>([&](llama_token* out, std::int32_t room) {
      return llama_tokenize(vocab_, text.data(), static_cast<std::int32_t>(text.size()), out, room,
                            is_prompt, true);
    });
  }

  /// This does not run the model's own Jinja template: llama.cpp picks the built-in format that is
  /// nearest to it, which has no default system message and no tools.
  std::string as_chat(const std::string& question) const {
    const llama_chat_message message{"user", question.c_str()};
    const std::string source = chat_template();
    const auto apply = [&](char* out, std::int32_t room) {
      return llama_chat_apply_template(source.c_str(), &message, 1, true, out, room);
    };
    if (source.empty() || apply(nullptr, 0) < 0)
      throw std::runtime_error("the model has no chat template that llama.cpp knows");
    return sized<std::string>(apply);
  }

 private:
  std::string piece_or_empty(llama_token id) const {
    return id < 0 || id >= size() ? "" : piece(id);
  }

  std::vector<llama_token> ids_where(bool (*test)(const llama_vocab*, llama_token)) const {
    std::vector<llama_token> ids;
    for (llama_token id = 0; id < size(); ++id) {
      if (test(vocab_, id)) ids.push_back(id);
    }
    return ids;
  }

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
