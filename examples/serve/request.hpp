#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tokenstop/chat_request.hpp>
#include <tokenstop/regex.hpp>
#include <utility>
#include <vector>

#include "../llama/sampler.hpp"
#include "../llama/vocabulary.hpp"
#include "chat_template.hpp"

enum class Api { OpenAi, Anthropic };

struct Request {
  Api api;
  tokenstop::ChatRequest<llama_token> chat;
  std::vector<llama_token> prompt;
  std::vector<Sampling> choices;  ///< a row each
};

struct RequestOptions {
  std::string model_name;
  std::size_t context = 4096;
  std::size_t max_choices = 1;
  bool must_answer = true;
};

/// Reads the body of either API. A tokenstop::Error that it throws is fit for a 400.
class RequestReader {
 public:
  RequestReader(const Vocabulary& vocabulary, const tokenstop::Checkpoint<llama_token>& model,
                RequestOptions options)
      : vocabulary_(vocabulary),
        model_(model),
        options_(std::move(options)),
        template_({{"source", vocabulary.chat_template()},
                   {"bos_token", vocabulary.bos_piece()},
                   {"eos_token", vocabulary.eos_piece()},
                   {"max_bytes", 16 * options_.context}}) {
    limits_.vocabulary_size = model.vocabulary_size();
    limits_.max_stops = 256;
    limits_.max_symbols = 16384;
  }

  Request read(Api api, std::string_view text) {
    const nlohmann::json body = tokenstop::parse_json(text, limits_).value();
    tokenstop::tools_from_request(body, limits_).value();  // before a template sees them
    std::vector<Sampling> choices = read_choices(api, {body, "the body"});

    const nlohmann::json prompt =
        template_.render(api == Api::OpenAi ? "openai" : "anthropic", text);
    const tokenstop::TurnStart turn{prompt.at("generation_prompt").get_ref<const std::string&>(),
                                    prompt.at("prefill").get_ref<const std::string&>()};
    auto chat =
        tokenstop::read_chat_request(body, model_, turn, limits_, tokenstop::compile_regex).value();
    std::vector<llama_token> ids = tokenize(prompt.at("text"));
    chat.rules.must_answer = options_.must_answer;
    chat.response.model = options_.model_name;
    chat.response.prompt_tokens = ids.size();
    for (Sampling& each : choices) each.top_logprobs = chat.response.top_logprobs;
    return {api, chat, std::move(ids), std::move(choices)};
  }

  const std::string& model_name() const { return options_.model_name; }

 private:
  std::vector<llama_token> tokenize(const std::string& text) const {
    const std::string bos = vocabulary_.bos_piece();
    const bool has_bos = !bos.empty() && text.compare(0, bos.size(), bos) == 0;
    std::vector<llama_token> ids = vocabulary_.tokenize(text, !has_bos);
    if (ids.size() <= options_.context) return ids;
    throw tokenstop::Error(fmt::format("the prompt has {} tokens, past the context of {}",
                                       ids.size(), options_.context));
  }

  std::vector<Sampling> read_choices(
      Api api, const tokenstop::detail::JsonField<nlohmann::json>& body) const {
    const auto number = [&](const char* key, float absent, double most) {
      return body.at(key) ? static_cast<float>(body.at(key).number(0, most)) : absent;
    };
    Sampling sampling;
    sampling.temperature = number("temperature", 0, 2);
    sampling.top_p = number("top_p", 1, 1);
    const std::int64_t seed = body.at("seed") ? body.at("seed").integer() : -1;
    const auto most = static_cast<std::int64_t>(api == Api::OpenAi ? options_.max_choices : 1);

    std::vector<Sampling> choices;
    for (std::int64_t left = body.at("n") ? body.at("n").integer(1, most) : 1; left > 0; --left) {
      if (seed != -1) sampling.seed = static_cast<std::uint32_t>((seed & INT32_MAX) + left);
      choices.push_back(sampling);
    }
    return choices;
  }

  Vocabulary vocabulary_;
  tokenstop::Checkpoint<llama_token> model_;
  RequestOptions options_;
  ChatTemplate template_;
  tokenstop::Limits limits_;
};
