#pragma once

/// Rules from an API request, and EOS ids from a checkpoint. Needs nlohmann/json.
/// Every function returns its error; call `.value()` on the result to have it thrown.

#include <nlohmann/json.hpp>

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "detail/json/eos.hpp"
#include "detail/json/parse.hpp"
#include "detail/json/request.hpp"
#include "error.hpp"
#include "limits.hpp"
#include "rules.hpp"

namespace tokenstop {

/// Parses within the limits. It takes a byte-order mark, UTF-16, and Python's NaN and Infinity.
inline Expected<nlohmann::json> parse_json(std::string_view text, const Limits& limits = {}) {
  return detail::parse("JSON", text, detail::in_force(limits));
}

/// The server's defaults with a request body laid over them. `Json` is any nlohmann::basic_json.
/// `limits` bound what the request itself brings. The error is fit to return as an HTTP 400.
template <class Token = std::int32_t, class Json, class = typename Json::value_t>
Expected<Rules<Token>> rules_from_request(const Json& body, const Rules<Token>& defaults = {},
                                          const Limits& limits = {}) {
  return detail::read_request(body, defaults, limits, nullptr);
}

/// The same from the body's text. Keys that are not about stopping are checked, but not built.
template <class Token = std::int32_t>
Expected<Rules<Token>> rules_from_request(std::string_view body, const Rules<Token>& defaults = {},
                                          const Limits& limits = {}) {
  return detail::read_request(body, defaults, limits, nullptr);
}

/// The same from either kind of body, for a server that accepts `stop_regex`: pass regex.hpp's
/// `compile_regex`. The request's patterns become one more of the defaults' finders.
template <class Token = std::int32_t, class Body, class Compile>
Expected<Rules<Token>> rules_from_request(const Body& body, const Rules<Token>& defaults,
                                          const Limits& limits, Compile compile_regex) {
  return detail::read_request(body, defaults, limits, std::move(compile_regex));
}

/// The EOS ids of generation_config.json, else of config.json: at its top, else in its language
/// model's part. Pass null for a file that is missing. It is an error if there are none.
template <class Token = std::int32_t>
Expected<std::vector<Token>> eos_from_configs(const nlohmann::json& generation_config,
                                              const nlohmann::json& config) {
  return detail::require_eos<Token>({generation_config, config, nullptr});
}

/// The same from a checkpoint's folder, and the tokenizer's `eos_token`: the ids of
/// Checkpoint::rules(). It reads only the files that it needs.
template <class Token = std::int32_t>
Expected<std::vector<Token>> eos_from_checkpoint(const std::filesystem::path& folder) {
  return detail::require_eos<Token>(detail::CheckpointFiles(folder));
}

}  // namespace tokenstop
