#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <tokenstop/reply.hpp>
#include <utility>
#include <vector>

#include "../llama/vocabulary.hpp"
#include "chat_template.hpp"
#include "refusal.hpp"

struct Prompt {
  std::string text;
  std::vector<llama_token> ids;
};

/// Makes a request's prompts. Throws what ChatTemplate does, or a Refusal.
class Prompter {
 public:
  Prompter(const Vocabulary& vocabulary, const tokenstop::Checkpoint<>& model, std::size_t context)
      : vocabulary_(vocabulary), max_bytes_(16 * context), template_(describe(vocabulary, model)) {}

  Prompt chat(const tokenstop::Request& request) {
    nlohmann::ordered_json conversation = {{"messages", request.messages()},
                                           {"tools", request.tools()},
                                           {"options", request.template_options()},
                                           {"prefill", nullptr}};
    if (request.prefill()) conversation["prefill"] = *request.prefill();
    return tokenize(template_.render(conversation));
  }

  /// No template applies, so the client may spell any token.
  Prompt completion(const nlohmann::ordered_json& given) const {
    if (given.is_string()) return tokenize({given.get<std::string>()});
    return {"", given.get<std::vector<llama_token>>()};
  }

 private:
  static nlohmann::ordered_json describe(const Vocabulary& vocabulary,
                                         const tokenstop::Checkpoint<>& model) {
    const auto pieces = [&](const std::vector<llama_token>& ids) {
      std::vector<std::string> texts;
      texts.reserve(ids.size());
      for (const llama_token id : ids) texts.push_back(vocabulary.piece(id));
      return texts;
    };
    std::vector<llama_token> control = vocabulary.control_tokens();
    for (const llama_token id : vocabulary.added_tokens()) {
      if (model.hidden().contains(id)) control.push_back(id);
    }
    return {{"source", vocabulary.chat_template()},
            {"tool_source", vocabulary.chat_template("tool_use")},
            {"variables",
             {{"bos_token", vocabulary.bos_piece()}, {"eos_token", vocabulary.eos_piece()}}},
            {"control", pieces(control)},
            {"added", pieces(vocabulary.added_tokens())}};
  }

  Prompt tokenize(const std::vector<std::string>& parts) const {
    Prompt prompt;
    for (const std::string& part : parts) prompt.text += part;
    // llama.cpp takes a minute over a megabyte of special tokens, so it gets no hopeless text.
    if (prompt.text.size() > max_bytes_) {
      throw Refusal({400,
                     fmt::format("prompt is too long: {} bytes, past the limit of {}",
                                 prompt.text.size(), max_bytes_),
                     "context_length_exceeded"});
    }
    const std::string bos = vocabulary_.bos_piece();
    bool wants_bos = bos.empty() || parts.at(0).compare(0, bos.size(), bos) != 0;
    for (const std::string& part : parts) {
      const auto ids = vocabulary_.tokenize(part, std::exchange(wants_bos, false));
      prompt.ids.insert(prompt.ids.end(), ids.begin(), ids.end());
    }
    return prompt;
  }

  Vocabulary vocabulary_;
  std::size_t max_bytes_;
  ChatTemplate template_;
};
