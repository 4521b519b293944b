#pragma once

/// A whole chat request: its rules, its tools and its model's family. Needs nlohmann/json.

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "checkpoint.hpp"
#include "detail/message/call.hpp"
#include "detail/message/read_response.hpp"
#include "detail/message/read_tools.hpp"
#include "detail/message/tool_markup.hpp"
#include "error.hpp"
#include "json.hpp"
#include "limits.hpp"
#include "model_family.hpp"
#include "response_options.hpp"
#include "rules.hpp"
#include "tools.hpp"

namespace tokenstop {

class MessageReader;

/// The assistant's turn before the model's first token. It must have none of the user's text.
struct TurnStart {
  std::string_view generation_prompt = {};  ///< what the template adds, which may open the thinking
  std::string_view prefill = {};            ///< what the client wrote for the assistant after it
};

/// All that the rows of one request need. Copies share the tools and the tables.
///
///     const auto request = read_chat_request(body, model, {"<|im_start|>assistant\n"}).value();
///     Stream stream(request.rules);
///     MessageReader reader(request);
template <class Token = std::int32_t>
class ChatRequest {
 public:
  /// For an engine that has no JSON body. If the family has a markup, it replaces that of `rules`.
  static Expected<ChatRequest> try_build(Rules<Token> rules, const ModelFamily& family,
                                         Tools tools = {}, TurnStart turn = {},
                                         const Limits& limits = {}) {
    const Limits bounds = detail::in_force(limits);
    if (tools.offered.size() > bounds.max_tools)
      return Error("ChatRequest: " + detail::past_max_tools(bounds));
    for (const Tool& tool : tools.offered) {
      const std::string problem = detail::validate_tool(tool.name, tool.parameters, bounds);
      if (problem.empty()) continue;
      return Error("ChatRequest: the tool " + detail::quote_briefly(tool.name) + ": " + problem);
    }
    if (rules.markup && !family.markup()) {
      return try_build(rules, ModelFamily(*rules.markup), std::move(tools), turn, limits);
    }
    const detail::Record& record = detail::record_of(family);
    auto context = std::make_shared<const detail::CallContext>(
        detail::call_context(record, std::move(tools), bounds.max_json_depth));

    rules.markup = family.markup();
    if (rules.markup) {
      const Expected<Markup> exact = context->knows_tools()
                                         ? detail::ToolMarkup(record, context->tools).build()
                                         : *rules.markup;
      if (!exact) return exact.error();
      rules.markup = exact.value().after(turn.generation_prompt);
    }
    if (rules.markup && !turn.prefill.empty()) {
      const Expected<Markup> prefilled = rules.markup->with_prefill(turn.prefill);
      if (!prefilled) return prefilled.error();
      rules.markup = prefilled.value();
    }
    if (const auto error = rules.check()) return *error;
    return ChatRequest(std::move(rules), std::move(context));
  }

  // With no move, so that no ChatRequest is ever without its tools.
  ChatRequest(const ChatRequest&) = default;
  ChatRequest& operator=(const ChatRequest&) = default;
  ~ChatRequest() = default;

  /// For each of its rows. Any but the markup may be changed before they start.
  Rules<Token> rules;

  /// For its writer. The engine adds `prompt_tokens`.
  ResponseOptions response;

  const Tools& tools() const noexcept { return context_->tools; }

 private:
  friend class MessageReader;

  ChatRequest(Rules<Token> given, std::shared_ptr<const detail::CallContext> context)
      : rules(std::move(given)), context_(std::move(context)) {}

  std::shared_ptr<const detail::CallContext> context_;
};

/// `tools`, `tool_choice` and the switch for parallel calls, as OpenAI's chat and Responses APIs
/// and Anthropic's spell them. `Json` is any nlohmann::basic_json.
template <class Json, class = typename Json::value_t>
Expected<Tools> tools_from_request(const Json& body, const Limits& limits = {}) {
  return detail::read_tools(body, detail::in_force(limits));
}

/// Reads the rules, over the server's `defaults`, the tools and the options of the response. `body`
/// is its text, or any nlohmann::basic_json. To accept `stop_regex`, pass regex.hpp's
/// `compile_regex`. The error is fit to return as an HTTP 400.
template <class Token, class Body, class Compile = std::nullptr_t>
Expected<ChatRequest<Token>> read_chat_request(const Body& body, const Rules<Token>& defaults,
                                               const ModelFamily& family, TurnStart turn = {},
                                               const Limits& limits = {},
                                               Compile compile_regex = nullptr) {
  if constexpr (detail::is_json<Body>) {
    auto tools = tools_from_request(body, limits);
    if (!tools) return tools.error();
    auto response = detail::read_response_options(body);
    if (!response) return response.error();
    auto rules = rules_from_request(body, defaults, limits, std::move(compile_regex));
    if (!rules) return rules.error();
    auto built = ChatRequest<Token>::try_build(std::move(rules).value(), family,
                                               std::move(tools).value(), turn, limits);
    if (!built) return built;
    ChatRequest<Token> request = built.value();
    request.response = std::move(response).value();
    return request;
  } else {
    const Limits bounds = detail::in_force(limits);
    const auto json = detail::parse("request", body, bounds, detail::ChatRequestFilter(bounds));
    if (!json) return json.error();
    return read_chat_request(json.value(), defaults, family, turn, limits,
                             std::move(compile_regex));
  }
}

/// The same with a model's own defaults and family.
template <class Token, class Body, class Compile = std::nullptr_t>
Expected<ChatRequest<Token>> read_chat_request(const Body& body, const Checkpoint<Token>& model,
                                               TurnStart turn = {}, const Limits& limits = {},
                                               Compile compile_regex = nullptr) {
  return read_chat_request(body, model.rules(), model.family(), turn, limits,
                           std::move(compile_regex));
}

}  // namespace tokenstop
