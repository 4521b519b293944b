#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "../base/detail/text.hpp"
#include "../base/error.hpp"
#include "../request/response_options.hpp"

namespace tokenstop {

namespace detail {

/// In ASCII, since some clients end a line at U+2028, and a terminal obeys U+009B. A logprob's
/// token may be half a character, which becomes U+FFFD.
inline std::string to_wire(const nlohmann::json& json) {
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace detail

/// An error as a client is told of it.
struct ApiError {
  int status = 500;  ///< HTTP's
  std::string message;
  std::string code = {};   ///< by default, a word for the status
  std::string param = {};  ///< the request's field that is at fault

  /// For what reading a request gave.
  static ApiError bad_request(const Error& error) {
    constexpr std::string_view prefix = "request: ";
    const std::string_view text = error.what();
    const std::string_view rest =
        text.substr(detail::begins_with(text, prefix) ? prefix.size() : text.size());
    const std::string_view field = rest.substr(0, rest.find(' '));
    const bool is_field = detail::begins_with(rest.substr(field.size()), " is ");
    return {400, std::string(text), {}, std::string(is_field ? field : "")};
  }

  /// For a prompt that does not fit. Agents look for this code, or these words, to shorten theirs.
  static ApiError context_full(std::size_t prompt_tokens, std::size_t context) {
    return {400,
            "prompt is too long: " + std::to_string(prompt_tokens) + " tokens > " +
                std::to_string(context) + " maximum context length",
            "context_length_exceeded"};
  }

  /// To send with `status`.
  std::string body(Api api) const { return detail::to_wire(json(api)); }

  nlohmann::json json(Api api) const {
    const char* type = status < 500           ? "invalid_request_error"
                       : api == Api::Messages ? "api_error"
                                              : "server_error";
    const char* word = status < 500 ? "invalid_request" : "server_error";
    struct Known {
      int status;
      const char* anthropic_type;
      const char* openai_code;
    };
    for (const Known& known : {Known{401, "authentication_error", "invalid_api_key"},
                               {403, "permission_error", "forbidden"},
                               {404, "not_found_error", "not_found"},
                               {413, "request_too_large", "request_too_large"},
                               {429, "rate_limit_error", "rate_limit_exceeded"},
                               {503, "overloaded_error", "server_is_overloaded"},
                               {529, "overloaded_error", "server_is_overloaded"}}) {
      if (status == known.status && api == Api::Messages) type = known.anthropic_type;
      if (status == known.status) word = known.openai_code;
    }
    nlohmann::json error = {{"type", type}, {"message", message}};
    // On this, Anthropic's client sends its whole history instead.
    if (api == Api::Messages && param == "thread")
      error["details"]["error_code"] = "thread_unsupported_request";
    if (api == Api::Messages) return {{"type", "error"}, {"error", std::move(error)}};
    error["code"] = code.empty() ? word : code;
    error["param"] = param.empty() ? nlohmann::json() : nlohmann::json(param);
    return {{"error", std::move(error)}};
  }
};

}  // namespace tokenstop
