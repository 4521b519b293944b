#pragma once

/// Rules from an API request, and EOS ids from a checkpoint. Needs nlohmann/json.
/// Every function returns its error; call `.value()` on the result to have it thrown.

#include <nlohmann/json.hpp>

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <vector>

#include "detail/json/checkpoint.hpp"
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
  return detail::RequestReader<Token, Json>(body, defaults, limits).read();
}

/// The same from the body's text. Keys that are not about stopping take no memory.
template <class Token = std::int32_t>
Expected<Rules<Token>> rules_from_request(std::string_view body, const Rules<Token>& defaults = {},
                                          const Limits& limits = {}) {
  const Limits bounds = detail::in_force(limits);
  const auto parsed = detail::parse("request", body, bounds,
                                    {detail::is_about_stopping, bounds.max_stops, "options"});
  if (!parsed) return parsed.error();
  return rules_from_request(parsed.value(), defaults, limits);
}

/// `eos_token_id` from generation_config.json, else from config.json: at the top level, then under
/// `text_config`, `decoder` or `generator`. Pass null for a file that is missing.
template <class Token = std::int32_t>
Expected<std::vector<Token>> eos_from_configs(const nlohmann::json& generation_config,
                                              const nlohmann::json& config) {
  auto ids = detail::eos_in<Token>(generation_config, "generation_config.json");
  return detail::settles(ids) ? ids : detail::eos_in_config<Token>(config, "");
}

/// The same from a checkpoint's folder. config.json is read only if it is needed.
template <class Token = std::int32_t>
Expected<std::vector<Token>> eos_from_checkpoint(const std::filesystem::path& folder) {
  std::error_code code;
  if (!std::filesystem::is_directory(folder, code)) {
    return Error("checkpoint: " + detail::shown(folder) + " is not a folder");
  }
  const auto generation_config = detail::read_config(folder / "generation_config.json");
  if (!generation_config) return generation_config.error();
  auto ids = detail::eos_in<Token>(generation_config.value(), "generation_config.json");
  if (detail::settles(ids)) return ids;
  const auto config = detail::read_config(folder / "config.json");
  if (!config) return config.error();
  return detail::eos_in_config<Token>(config.value(), " in " + detail::shown(folder));
}

}  // namespace tokenstop
