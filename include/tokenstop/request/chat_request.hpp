#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../base/error.hpp"
#include "../base/limits.hpp"
#include "../model/checkpoint.hpp"
#include "../model/model_family.hpp"
#include "../stream/rules.hpp"
#include "detail/read_response.hpp"
#include "detail/read_tools.hpp"
#include "response_options.hpp"
#include "rules_from_request.hpp"
#include "tools.hpp"

namespace tokenstop {

namespace detail {

class Writer;

/// What a reader needs of a request.
struct CallRules {
  ModelFamily family;
  Tools tools;
  std::size_t max_depth;
  std::string prefill;
};

inline Callable callable(const Tools& tools) {
  if (tools.choice == ToolChoice::None) return {Callable::None};
  Callable names{tools.are_unknown ? Callable::Any : Callable::Offered};
  for (const Tool& tool : tools.offered) names.names.emplace_back(tool.name);
  return names;
}

}  // namespace detail

class MessageReader;

/// Where the model goes on from. There is no default, since many prompts open the thinking.
struct TurnStart {
  template <class Text,
            class = std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>>>
  TurnStart(const Text& prompt_text, std::string_view prefill_text = {})
      : prompt(prompt_text), prefill(prefill_text) {}

  std::string_view prompt;   ///< all of it, or only the end that the template adds for the turn
  std::string_view prefill;  ///< what the client wrote for the assistant after it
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
  static Expected<ChatRequest> try_build(Rules<Token> rules, const ModelFamily& family, Tools tools,
                                         TurnStart turn, const Limits& limits = {}) {
    const Limits bounds = detail::in_force(limits);
    if (const std::string problem = detail::validate(tools, bounds); !problem.empty())
      return Error("request: " + problem);
    if (tools.offered.empty() && !tools.are_unknown) tools.choice = ToolChoice::None;
    if (rules.markup && !family.markup()) {
      return try_build(rules, ModelFamily(*rules.markup), std::move(tools), turn, limits);
    }
    if (!family.markup() && tools.choice != ToolChoice::None && !tools.are_unknown) {
      return detail::family_error(detail::reads_no_calls);
    }

    rules.markup = family.markup();
    if (rules.markup) {
      const Expected<Markup> exact =
          detail::expand(detail::row_of(family), detail::callable(tools));
      if (!exact) return exact.error();
      rules.markup =
          exact.value().after(detail::assistants_turn(turn.prompt, rules.markup->sections()));
    }
    rules.must_answer = true;
    if (rules.markup && !turn.prefill.empty()) {
      const Expected<Markup> prefilled = rules.markup->with_prefill(turn.prefill);
      if (!prefilled) return prefilled.error();
      rules.markup = prefilled.value();
    }
    if (const auto error = rules.check()) return *error;
    return ChatRequest(std::move(rules), {family, std::move(tools), bounds.max_json_depth,
                                          std::string(turn.prefill)});
  }

  /// The same for a model, whose control tokens show where the prompt's last message ends. It
  /// refuses a request that the model's family would serve wrongly.
  static Expected<ChatRequest> try_build(Rules<Token> rules, const Checkpoint<Token>& model,
                                         Tools tools, TurnStart turn, const Limits& limits = {}) {
    const auto is_control = [&](std::string_view text) {
      const std::optional<Token> id = model.id_of(text);
      return id && model.hidden().contains(*id);
    };
    const bool offers_tools = !tools.offered.empty() && tools.choice != ToolChoice::None;
    if (const auto error = model.check_family(offers_tools); error && !tools.are_unknown)
      return *error;
    if (const std::optional<Markup>& markup = model.family().markup())
      turn.prompt = detail::after_last_control(turn.prompt, markup->sections(), is_control);
    return try_build(std::move(rules), model.family(), std::move(tools), turn, limits);
  }

  // With no move, so that no ChatRequest is ever without its tools.
  ChatRequest(const ChatRequest&) = default;
  ChatRequest& operator=(const ChatRequest&) = default;
  ~ChatRequest() = default;

  /// For each of its rows. Any but the markup may be changed before they start.
  Rules<Token> rules;

  /// For its writer. The engine adds `prompt_tokens`.
  ResponseOptions response;

  const Tools& tools() const noexcept { return calls_->tools; }

 private:
  friend class MessageReader;
  friend class detail::Writer;

  ChatRequest(Rules<Token> given, detail::CallRules calls)
      : rules(std::move(given)),
        calls_(std::make_shared<const detail::CallRules>(std::move(calls))) {}

  std::shared_ptr<const detail::CallRules> calls_;
};

/// `tools`, `tool_choice` and the switch for parallel calls, as OpenAI's chat and Responses APIs
/// and Anthropic's spell them. `Json` is any nlohmann::basic_json.
template <class Json, class = typename Json::value_t>
Expected<Tools> tools_from_request(const Json& body, const Limits& limits = {}) {
  return detail::read_tools(body, detail::in_force(limits));
}

namespace detail {

/// `model` is a Checkpoint or a ModelFamily.
template <class Token, class Model, class Body>
Expected<ChatRequest<Token>> read_chat(const Body& body, const Rules<Token>& defaults,
                                       const Model& model, TurnStart turn, const Limits& limits,
                                       const RegexCompiler& compile_regex) {
  const Limits bounds = in_force(limits);
  if constexpr (is_json<Body>) {
    auto tools = read_tools(body, bounds);
    if (!tools) return tools.error();
    auto response = read_response_options(body, bounds);
    if (!response) return response.error();
    auto rules = read_request(body, defaults, bounds, compile_regex);
    if (!rules) return rules.error();
    auto built = ChatRequest<Token>::try_build(std::move(rules).value(), model,
                                               std::move(tools).value(), turn, bounds);
    if (!built) return built;
    ChatRequest<Token> request = built.value();
    request.response = std::move(response).value();
    return request;
  } else {
    const auto json = parse("request", body, bounds, ChatRequestFilter(bounds));
    if (!json) return json.error();
    return read_chat(json.value(), defaults, model, turn, bounds, compile_regex);
  }
}

}  // namespace detail

/// Reads the rules, over the server's `defaults`, the tools and the options of the response. `body`
/// is its text, or any nlohmann::basic_json. To accept `stop_regex`, pass regex.hpp's
/// `compile_regex`. The error is fit to return as an HTTP 400.
template <class Token, class Body, class Compile = std::nullptr_t>
Expected<ChatRequest<Token>> read_chat_request(const Body& body, const Rules<Token>& defaults,
                                               const ModelFamily& family, TurnStart turn,
                                               const Limits& limits = {},
                                               Compile compile_regex = nullptr) {
  return detail::read_chat(body, defaults, family, turn, limits, std::move(compile_regex));
}

/// The same with a model's own defaults, family and vocabulary.
template <class Token, class Body, class Compile = std::nullptr_t>
Expected<ChatRequest<Token>> read_chat_request(const Body& body, const Checkpoint<Token>& model,
                                               TurnStart turn, Limits limits = {},
                                               Compile compile_regex = nullptr) {
  if (limits.vocabulary_size == 0) limits.vocabulary_size = model.vocabulary_size();
  return detail::read_chat(body, model.rules(), model, turn, limits, std::move(compile_regex));
}

}  // namespace tokenstop
