#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <string>
#include <tokenstop/tokenstop.hpp>
#include <tokenstop/wire/logprob.hpp>
#include <vector>

#include "vocabulary.hpp"

/// One row as a line of a replay file, which expects what this run gave.
inline std::string replay_line(
    const std::string& prompt, tokenstop::Rules<llama_token> rules,
    const std::vector<llama_token>& sampled, const Vocabulary& vocabulary,
    const tokenstop::RowResult<llama_token, tokenstop::Logprob>& result) {
  using Json = nlohmann::ordered_json;
  // A replay has no context to fill and no model to fail. A cap stands in for the first.
  tokenstop::Reason reason = *result.reason;
  if (reason == tokenstop::Reason::Error) reason = tokenstop::Reason::Cancelled;
  if (reason == tokenstop::Reason::ContextFull) {
    reason = tokenstop::Reason::Length;
    rules.max_tokens = result.sampled;
  }

  Json line = {{"version", 1}, {"name", prompt}};
  std::string why = "A recording. Logprobs:";
  for (const tokenstop::Logprob& token : result.payloads)
    why += fmt::format(" {:.4f}", token.logprob);
  line["why"] = why;
  line["rules"] = {
      {"eos", rules.eos}, {"min_tokens", rules.min_tokens}, {"max_tokens", *rules.max_tokens}};
  for (const auto stop : rules.stop_strings) line["rules"]["stop_strings"].push_back(stop);
  for (const auto stop : rules.stop_tokens)
    line["rules"]["stop_tokens"].push_back(std::vector(stop.begin(), stop.end()));
  line["tokens"] = sampled;
  line["pieces"] = Json::array();
  for (const llama_token id : sampled) {
    const std::string piece = vocabulary.piece(id);
    const bool is_text = tokenstop::Stream(tokenstop::Rules{}).push(id, piece).text == piece;
    line["pieces"].push_back(
        is_text ? Json(piece) : Json(std::vector<unsigned char>(piece.begin(), piece.end())));
  }
  line["expect"] = {{"text", result.text},
                    {"tokens", result.tokens},
                    {"reason", name(reason)},
                    {"sampled", result.sampled}};
  return line.dump(-1, ' ', true, Json::error_handler_t::replace);
}
