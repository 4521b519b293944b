#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "../../base/error.hpp"
#include "../../base/limits.hpp"
#include "../../json/detail/field.hpp"
#include "../response_options.hpp"

namespace tokenstop::detail {

inline constexpr std::size_t max_model_name_bytes = 1024;  // each chunk repeats it
inline constexpr std::int64_t max_top_logprobs = 20;

/// That which gives the answer's format, in any API's spelling.
template <class Json>
JsonField<Json> format_field(const JsonField<Json>& body) {
  for (const JsonField<Json>& field :
       {body.at("text").at("format"), body.at("output_config").at("format"),
        body.at("output_format")}) {
    if (field) return field;
  }
  return body.at("response_format");
}

template <class Json>
void read_logprobs(const JsonField<Json>& body, Api api, ResponseOptions& options) {
  const JsonField<Json> flag = body.at("logprobs");
  const JsonField<Json> top =
      api == Api::Completions && !flag.is(false) ? flag : body.at("top_logprobs");
  if (top) options.top_logprobs = static_cast<std::size_t>(top.integer(0, max_top_logprobs));
  if (api == Api::Completions) {
    options.logprobs = flag && !flag.is(false);
  } else if (api == Api::Responses) {
    options.logprobs = options.top_logprobs != 0;
    body.at("include").for_each([&](const JsonField<Json>& part) {
      options.logprobs |= part.text() == "message.output_text.logprobs";
    });
  } else {
    options.logprobs = flag.flag(false);
    if (!options.logprobs && options.top_logprobs != 0)
      top.refuse("that needs logprobs to be true");
  }
}

template <class Json>
Expected<ResponseOptions> read_response_options(const Json& json, const Limits& limits,
                                                Api api = Api::Chat) {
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
    options.choices =
        static_cast<std::size_t>(n.integer(1, static_cast<std::int64_t>(limits.max_choices)));
  if (const auto stream = body.at("stream_options"))
    options.include_usage = stream.object().at("include_usage").flag(false);
  read_logprobs(body, api, options);
  if (const JsonField<Json> format = format_field(body)) {
    if (format.object().at("type").template one_of<bool>(
            {{"text", false}, {"json_object", true}, {"json_schema", true}}))
      options.json_field = format.key();
  }
  if (error.get()) return *error.get();
  return options;
}

}  // namespace tokenstop::detail
