#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string_view>
#include <utility>

#include "../base/error.hpp"
#include "../base/limits.hpp"
#include "../json/detail/parse.hpp"
#include "../stream/rules.hpp"
#include "detail/read_rules.hpp"

namespace tokenstop {

/// Parses within the limits. It takes UTF-8, with or without a byte-order mark, and Python's NaN
/// and Infinity.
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

}  // namespace tokenstop
