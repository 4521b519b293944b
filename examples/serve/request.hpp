#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tokenstop/json.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/tokenstop.hpp>
#include <vector>

#include "../llama/sampler.hpp"
#include "../llama/vocabulary.hpp"
#include "prompt.hpp"

struct ChatRequest {
  tokenstop::Rules<llama_token> rules;
  std::vector<llama_token> prompt;
  std::vector<Sampling> choices;  ///< a row each
  bool logprobs = false;
  bool stream = false;
  bool include_usage = false;
};

/// Reads the body of a chat completion. Throws tokenstop::Error, which is fit for a 400.
class RequestReader {
 public:
  RequestReader(const Vocabulary& vocabulary, const tokenstop::Markup& markup, std::size_t context,
                int max_choices)
      : vocabulary_(vocabulary), context_(context), max_choices_(max_choices) {
    vocabulary.as_chat({{"user", ""}});  // so that a model with no template is refused at the start
    defaults_.eos = vocabulary.end_of_generation();
    defaults_.hidden = vocabulary.control_tokens();
    defaults_.markup = markup;
    for (const auto& section : markup.sections()) {
      if (section.channel == tokenstop::Channel::Reasoning)
        defaults_.closing_tokens = vocabulary.tokenize(section.markers.front().text, false);
    }
    limits_.vocabulary_size = static_cast<std::size_t>(vocabulary.size());
    limits_.max_stops = 256;
    limits_.max_symbols = 16384;
  }

  ChatRequest read(std::string_view text) const {
    const Json json = tokenstop::parse_json(text, limits_).value();
    const Field body(json, "the body");
    ChatRequest request;
    request.rules =
        tokenstop::rules_from_request(json, defaults_, limits_, tokenstop::compile_regex).value();
    request.choices = read_choices(body);
    request.logprobs = body.at("logprobs").flag(false);
    request.stream = body.at("stream").flag(false);
    if (const Field options = body.at("stream_options"))
      request.include_usage = options.object().at("include_usage").flag(false);

    const Prompt prompt = read_prompt(body, vocabulary_);
    request.rules.markup = request.rules.markup->after(prompt.assistant_turn);
    request.prompt = tokenize(prompt.text);
    return request;
  }

 private:
  std::vector<llama_token> tokenize(const std::string& text) const {
    // llama.cpp takes a minute over a megabyte of special tokens, so it gets no hopeless text.
    if (const std::size_t most = 16 * context_; text.size() > most)
      throw tokenstop::Error(
          fmt::format("the prompt has {} bytes, past the limit of {}", text.size(), most));
    std::vector<llama_token> ids = vocabulary_.tokenize(text);
    if (ids.size() > context_)
      throw tokenstop::Error(
          fmt::format("the prompt has {} tokens, past the context of {}", ids.size(), context_));
    return ids;
  }

  std::vector<Sampling> read_choices(const Field& body) const {
    const auto number = [&](const char* key, float absent, double most) {
      return body.at(key) ? static_cast<float>(body.at(key).number(0, most)) : absent;
    };
    const auto integer = [&](const char* key, int absent, std::int64_t least, std::int64_t most) {
      return body.at(key) ? body.at(key).integer(least, most) : absent;
    };
    Sampling sampling;
    sampling.temperature = number("temperature", 0, 2);
    sampling.top_p = number("top_p", 1, 1);
    sampling.top_logprobs = static_cast<std::size_t>(integer("top_logprobs", 0, 0, 20));
    const std::int64_t seed = integer("seed", -1, INT64_MIN, INT64_MAX);

    std::vector<Sampling> choices;
    for (std::int64_t left = integer("n", 1, 1, max_choices_); left > 0; --left) {
      if (seed != -1) sampling.seed = static_cast<std::uint32_t>((seed & INT32_MAX) + left);
      choices.push_back(sampling);
    }
    return choices;
  }

  Vocabulary vocabulary_;
  std::size_t context_;
  int max_choices_;
  tokenstop::Rules<llama_token> defaults_;
  tokenstop::Limits limits_;
};
