#pragma once

// What a Request reads of its body, besides the rules, the tools and the conversation.

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../model/checkpoint.hpp"
#include "../../request/detail/read_conversation.hpp"
#include "../../request/detail/read_response.hpp"
#include "../../request/detail/read_tools.hpp"

namespace tokenstop::detail {

/// A value of two bytes can take eighty once it is built.
inline Expected<OrderedJson> parse_body(std::string_view text, const Limits& limits) {
  constexpr std::size_t max_values = 2097152;
  std::size_t values = 0;
  OrderedJson body;
  const auto error =
      parse_into(body, text, limits,
                 [&](const JsonPath& /*path*/, const OrderedJson& /*value*/) -> Expected<bool> {
                   if (++values <= max_values) return true;
                   return Error("past the limit of " + std::to_string(max_values) + " values");
                 });
  if (error) return Error("request: " + error->message);
  return Expected<OrderedJson>(std::move(body));
}

/// Fields that would change the response, and that no reply obeys.
inline void refuse_unsupported(const BodyField& body, Api api) {
  struct Refusal {
    Api api;
    const char* key;
    const char* why;
  };
  constexpr const char* stored = "that needs stored state, and this server keeps none";
  constexpr const char* hosted = "only a hosted service can do that";
  constexpr const char* unsupported = "that is not supported";
  constexpr Refusal refusals[] = {
      {Api::Chat, "functions", "that is not supported; use tools"},
      {Api::Chat, "function_call", "that is not supported; use tool_choice"},
      {Api::Chat, "audio", unsupported},
      {Api::Chat, "echo", unsupported},
      {Api::Chat, "web_search_options", hosted},
      {Api::Messages, "logprobs", unsupported},
      {Api::Messages, "mcp_servers", hosted},
      {Api::Messages, "container", hosted},
      {Api::Messages, "thread", stored},
      {Api::Responses, "previous_response_id", stored},
      {Api::Responses, "conversation", stored},
      {Api::Responses, "prompt", stored},
      {Api::Responses, "background", stored},
      {Api::Completions, "echo", unsupported},
      {Api::Completions, "suffix", unsupported},
      {Api::Completions, "tools", unsupported},
  };
  for (const Refusal& refusal : refusals) {
    const BodyField field = body.at(refusal.key);
    const bool is_unset = !field || field.is(false) || field.json() == "" ||
                          (field.is_list() && field.json().empty());
    if (refusal.api == api && !is_unset) field.refuse(refusal.why);
  }
  const BodyField n = body.at("n");
  if ((api == Api::Messages || api == Api::Responses) && n && n.integer() != 1)
    n.refuse("this API has one choice");
  const BodyField best_of = body.at("best_of");
  if (best_of && best_of.integer() != 1 && best_of.json() != n.json())
    best_of.refuse("choosing the best is not supported");
  body.at("modalities").for_each([&](const BodyField& one) {
    if (one.json() != "text") one.refuse("only text is supported");
  });
}

/// Those of the completions API: each a string, or a list of ids.
inline OrderedJson read_prompts(const BodyField& given, const Checkpoint<>& model) {
  OrderedJson prompts = OrderedJson::array();
  const auto add = [&](const BodyField& prompt) {
    if (prompt.is_string()) return prompts.push_back(prompt.json());
    if (!prompt.is_list() || prompt.json().empty())
      return prompt.refuse("must be a string, a list of ids, or a list of those");
    prompts.push_back(prompt.list([&](const BodyField& id) {
      const auto number = static_cast<std::int32_t>(id.integer(0, INT32_MAX));
      if (model.has_pieces() && !model.has_id(number))
        id.refuse("that is not in the model's vocabulary");
      return number;
    }));
  };
  const bool is_one = !given.is_list() || given.json().empty() || given.json()[0].is_number();
  is_one ? add(given) : given.for_each(add);
  if (prompts.empty()) given.refuse("must hold a prompt");
  return prompts;
}

/// The tools in OpenAI's chat shape, or null if the model may call none.
inline OrderedJson describe_tools(const Tools& tools,
                                  const std::vector<const OrderedJson*>& sources) {
  OrderedJson list;
  for (std::size_t at = 0; tools.choice != ToolChoice::None && at < sources.size(); ++at) {
    const BodyField source(*sources[at], "a tool");
    const BodyField schema = schema_of(source);
    // Templates read these keys without asking whether they are there.
    OrderedJson parameters =
        schema ? schema.json()
               : OrderedJson{{"type", "object"}, {"properties", OrderedJson::object()}};
    if (tools.offered[at].is_custom) {
      const BodyField format = source.at("format");
      const std::string grammar(
          (format.at("grammar") ? format.at("grammar") : format).at("definition").text_or_empty());
      parameters["properties"]["input"] = {
          {"type", "string"},
          {"description", grammar.empty() ? "Free text." : "Text in this grammar:\n" + grammar}};
      parameters["required"] = {"input"};
    }
    list.push_back({{"type", "function"},
                    {"function",
                     {{"name", tools.offered[at].name},
                      {"description", source.at("description").text_or_empty()},
                      {"parameters", std::move(parameters)}}}});
  }
  return list;
}

/// That of a format which asks for JSON. OpenAI's chat API nests it.
inline OrderedJson answer_schema(const BodyField& format) {
  const BodyField schema =
      (format.at("json_schema") ? format.at("json_schema") : format).at("schema");
  if (schema) return schema.object().json();
  if (format.at("type").json() == "json_schema") schema.refuse("must be an object");
  return {{"type", "object"}};
}

/// The fields that a response of the Responses API repeats, each with all of its keys.
inline nlohmann::json read_echo(const BodyField& body) {
  auto echo = nlohmann::json::object();
  for (const char* key :
       {"instructions", "tools", "tool_choice", "parallel_tool_calls", "text", "reasoning",
        "metadata", "temperature", "top_p", "presence_penalty", "frequency_penalty", "top_logprobs",
        "max_output_tokens", "max_tool_calls", "safety_identifier", "prompt_cache_key"}) {
    if (body.at(key)) echo[key] = nlohmann::json(body.at(key).json());
  }
  const auto complete = [](nlohmann::json& object, std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (object.is_object()) object.emplace(key, nullptr);
    }
  };
  if (echo.contains("reasoning")) complete(echo["reasoning"], {"effort", "summary"});
  if (body.at("text").is_object() && !body.at("text").at("format"))
    echo["text"]["format"] = {{"type", "text"}};
  for (std::size_t at = 0; at < body.at("tools").json().size(); ++at) {
    nlohmann::json& tool = echo["tools"][at];
    if (member(tool, "type") && tool["type"] == "function")
      complete(tool, {"description", "parameters", "strict"});
  }
  return echo;
}

}  // namespace tokenstop::detail
