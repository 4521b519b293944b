#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "../../error.hpp"
#include "../../response_options.hpp"
#include "../json/field.hpp"

namespace tokenstop::detail {

inline constexpr std::size_t max_model_name_bytes = 1024;  // each chunk repeats it
inline constexpr std::int64_t max_choices = 1024;
inline constexpr std::int64_t max_top_logprobs = 20;

template <class Json>
Expected<ResponseOptions> read_response_options(const Json& json) {
  FirstError error("request");
  const JsonField<Json> body = JsonField<Json>(json, "the body", &error).object();
  ResponseOptions options;
  options.model = body.at("model").text("");
  if (options.model.size() > max_model_name_bytes) {
    body.at("model").refuse("that is past the limit of " + std::to_string(max_model_name_bytes) +
                            " bytes");
  }
  options.stream = body.at("stream").flag(false);
  if (const auto n = body.at("n"))
    options.choices = static_cast<std::size_t>(n.integer(1, max_choices));
  if (const auto stream = body.at("stream_options"))
    options.include_usage = stream.object().at("include_usage").flag(false);
  options.logprobs = body.at("logprobs").flag(false);
  if (const auto top = body.at("top_logprobs"))
    options.top_logprobs = static_cast<std::size_t>(top.integer(0, max_top_logprobs));
  if (error.get()) return *error.get();
  return options;
}

}  // namespace tokenstop::detail
