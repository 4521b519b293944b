#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <tokenstop/tokenstop.hpp>
#include <tokenstop/wire/logprob.hpp>
#include <utility>
#include <vector>

#include "sampler.hpp"
#include "slots.hpp"
#include "vocabulary.hpp"

using LlamaLoop = tokenstop::BatchDecodeLoop<llama_token, tokenstop::Logprob>;
using LlamaRow = tokenstop::Row<llama_token, tokenstop::Logprob>;

/// llama.cpp as a model for BatchDecodeLoop, with logprobs as payloads. It holds no stop logic.
/// A row's slot is its sequence id, and a long prompt is read over several steps.
class LlamaModel {
 public:
  /// Each row has `row_context` tokens, prompt included.
  LlamaModel(llama_model& model, std::size_t slots, std::size_t row_context)
      : vocabulary_(model), slots_(model, slots, row_context) {}

  /// Gives a row of the loop its prompt, before the next step.
  void add(tokenstop::RowId id, std::vector<llama_token> prompt) {
    sequences_.emplace(id, Sequence{std::move(prompt), {}});
  }

  void operator()(tokenstop::Batch<llama_token, tokenstop::Logprob>& batch) {
    std::vector<LlamaRow*> due;
    for (LlamaRow& row : batch) {
      if (!row.frozen() && feed(row)) due.push_back(&row);
    }
    if (const int status = slots_.decode(); status != 0) {
      for (LlamaRow& row : batch)
        row.finish(tokenstop::Reason::Error, "llama_decode gave " + std::to_string(status));
      return;
    }
    for (LlamaRow* const row : due) sample(*row);
  }

  void free_slot(std::size_t slot) { slots_.keep(slot, 0); }

  /// All that was sampled for a row, to save as a replay.
  const std::vector<llama_token>& sampled(tokenstop::RowId id) const {
    return sequences_.at(id).sampled;
  }

 private:
  struct Sequence {
    std::vector<llama_token> tokens;  // the prompt, and then those sampled
    std::vector<llama_token> sampled;
  };

  /// Adds the row's input to the batch, and returns whether it is then due a token.
  bool feed(LlamaRow& row) {
    const std::vector<llama_token>& tokens = sequences_.at(row.id()).tokens;
    if (tokens.empty())
      row.finish(tokenstop::Reason::Error, "the prompt has no tokens");
    else if (tokens.size() > slots_.capacity())
      row.finish(tokenstop::Reason::ContextFull);
    else if (slots_.feed(row.slot(), tokens))
      return true;
    else
      row.defer();
    return false;
  }

  void sample(LlamaRow& row) {
    const std::vector<float> logits = slots_.logits(row.slot());
    const llama_token id = greedy_.sample(logits, row.forced(), row.masked());
    const std::string piece = vocabulary_.piece(id);
    row.emit(id, piece, {piece, logprobs_of(logits)[static_cast<std::size_t>(id)]});
    Sequence& sequence = sequences_.at(row.id());
    sequence.tokens.push_back(id);
    sequence.sampled.push_back(id);
  }

  Vocabulary vocabulary_;
  Slots slots_;
  Sampler greedy_{{}, vocabulary_.size()};
  std::map<tokenstop::RowId, Sequence> sequences_;
};
