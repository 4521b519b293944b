#pragma once

#include <nlohmann/json.hpp>

#include <charconv>
#include <cstdint>
#include <string_view>
#include <tokenstop/json.hpp>

#include "../llama/sampler.hpp"

/// The fields of a body that are the engine's. Throws tokenstop::Error, which names the field.
inline Sampling read_sampling(const nlohmann::ordered_json& json, llama_token vocabulary_size) {
  tokenstop::detail::FirstError error("request");
  const tokenstop::detail::JsonField body(json, "the body", &error);
  const auto read = [&](const char* key, float& value, double least, double most) {
    if (body.at(key)) value = static_cast<float>(body.at(key).number(least, most));
  };

  Sampling sampling;
  read("temperature", sampling.temperature, 0, 2);
  read("top_p", sampling.top_p, 0, 1);
  read("min_p", sampling.min_p, 0, 1);
  read("frequency_penalty", sampling.frequency_penalty, -2, 2);
  read("presence_penalty", sampling.presence_penalty, -2, 2);
  for (const char* const key : {"repetition_penalty", "repeat_penalty"})
    read(key, sampling.repetition_penalty, 0.01, 100);
  if (const auto top_k = body.at("top_k"))
    sampling.top_k = static_cast<std::int32_t>(top_k.integer(-1, INT32_MAX));
  if (const auto seed = body.at("seed"); seed && seed.integer() != -1)
    sampling.seed = static_cast<std::uint32_t>(seed.integer() & INT32_MAX);

  if (const auto biases = body.at("logit_bias")) {
    biases.for_each_member([&](std::string_view key, const auto& bias) {
      llama_token id = -1;
      const char* const end = key.data() + key.size();
      if (std::from_chars(key.data(), end, id).ptr != end || id < 0 || id >= vocabulary_size)
        bias.refuse("its key is no id of this model's");
      sampling.logit_bias.push_back({id, static_cast<float>(bias.number(-100, 100))});
    });
  }

  // Those of llama-server and vLLM that would change the answer.
  for (const char* const key : {"allowed_token_ids",
                                "bad_words",
                                "dry_multiplier",
                                "dynatemp_range",
                                "grammar",
                                "guided_choice",
                                "guided_grammar",
                                "guided_json",
                                "guided_regex",
                                "json_schema",
                                "length_penalty",
                                "mirostat",
                                "repeat_last_n",
                                "samplers",
                                "structured_outputs",
                                "top_a",
                                "top_n_sigma",
                                "truncate_prompt_tokens",
                                "typical_p",
                                "use_beam_search",
                                "xtc_probability"}) {
    if (body.at(key)) body.at(key).refuse("this server has no such setting");
  }
  if (error.get()) throw tokenstop::Error(*error.get());
  return sampling;
}
