#pragma once

// What the bindings for C and Python share: they name things in text.

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../request/rules_from_request.hpp"
#include "../parse.hpp"
#include "../request.hpp"

namespace tokenstop::detail {

template <class T>
T named(const char* what, std::string_view name,
        const std::vector<std::pair<std::string_view, T>>& choices) {
  const nlohmann::json json = name;
  return JsonField<nlohmann::json>(json, what).one_of(choices);
}

inline Api api_named(std::string_view name) {
  return named<Api>("the api", name,
                    {{"chat", Api::Chat},
                     {"messages", Api::Messages},
                     {"responses", Api::Responses},
                     {"completions", Api::Completions}});
}

inline Reason reason_named(std::string_view text) {
  std::vector<std::pair<std::string_view, Reason>> choices;
  for (const Reason reason :
       {Reason::Stop, Reason::Length, Reason::ContextFull, Reason::Cancelled, Reason::Error})
    choices.emplace_back(name(reason), reason);
  return named("the reason", text, choices);
}

/// If the message is a request's error, it names the field.
inline std::string error_body(std::string_view api, int status, const std::string& message,
                              const std::string& code) {
  return ApiError{status, message, code, ApiError::bad_request(Error(message)).param}.body(
      api_named(api));
}

/// `family` is a preset's name, or a family's JSON.
inline Checkpoint<> with_family(const Checkpoint<>& model, std::string_view family) {
  if (!has_text(family, "{")) return model.with_family(ModelFamily::preset(family));
  return model.with_family(ModelFamily::from_json(parse_json(family).value()).value());
}

/// `tools` is the JSON of a request's list.
template <class Output>
std::string parse_to_json(const Checkpoint<>& model, Output output, std::string_view prompt,
                          std::string_view tools) {
  const nlohmann::json body = {{"tools", parse_json(tools, Limits::most()).value()}};
  const Tools offered = tools_from_request(body, Limits::most()).value();
  return to_wire(describe(tokenstop::parse(model, output, prompt, offered).value(), offered));
}

}  // namespace tokenstop::detail
