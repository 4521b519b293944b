#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <tokenstop/regex.hpp>
#include <tokenstop/reply.hpp>
#include <utility>
#include <vector>

#include "../llama/vocabulary.hpp"
#include "grammar.hpp"
#include "job.hpp"
#include "prompt.hpp"
#include "refusal.hpp"
#include "sampling.hpp"

struct ReaderOptions {
  std::string model_name;
  std::size_t context = 0;
  std::size_t max_rows = 1;
};

/// Makes a job of a body, on any thread. A tokenstop::Error that it throws is fit for a 400.
class Reader {
 public:
  Reader(const Vocabulary& vocabulary, const tokenstop::Checkpoint<>& model, ReaderOptions options)
      : model_(model),
        options_(std::move(options)),
        vocabulary_size_(vocabulary.size()),
        prompter_(vocabulary, model, options_.context),
        compiler_(grammar_compiler(vocabulary, model.rules().eos)) {
    limits_.max_stops = 256;
    limits_.max_choices = options_.max_rows;
  }

  const std::string& model_name() const { return options_.model_name; }

  std::shared_ptr<Job> read(tokenstop::Api api, std::string_view body) {
    tokenstop::Request request = parse(api, body);
    const Sampling sampling = read_sampling(request.body(), vocabulary_size_);
    request.response.model = options_.model_name;

    std::vector<Prompt> prompts;
    if (api == tokenstop::Api::Completions) {
      for (const auto& given : request.prompts()) prompts.push_back(prompter_.completion(given));
    } else {
      prompts.push_back(prompter_.chat(request));
    }

    auto job = std::make_shared<Job>(request.reply(prompts.at(0).text).value());
    job->response = request.response;
    job->sampling = sampling;
    for (Prompt& prompt : prompts) {
      if (prompt.ids.empty()) throw tokenstop::Error("request: the prompt has no tokens");
      if (prompt.ids.size() > options_.context)
        throw Refusal(tokenstop::ApiError::context_full(prompt.ids.size(), options_.context));
      job->reply.usage.prompt_tokens += prompt.ids.size();
      job->prompts.push_back(std::move(prompt.ids));
    }
    if (const auto constraint = job->reply.constraint())
      job->grammar = compiler_.CompileStructuralTag(*constraint);
    return job;
  }

  std::size_t count_tokens(std::string_view body) {
    return prompter_.chat(parse(tokenstop::Api::Messages, body)).ids.size();
  }

 private:
  tokenstop::Request parse(tokenstop::Api api, std::string_view body) const {
    return tokenstop::Request::read(model_, body, api, limits_, tokenstop::compile_regex).value();
  }

  tokenstop::Checkpoint<> model_;
  ReaderOptions options_;
  llama_token vocabulary_size_;
  Prompter prompter_;
  xgrammar::GrammarCompiler compiler_;
  tokenstop::Limits limits_;
};
