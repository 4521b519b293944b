#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../error.hpp"
#include "../../limits.hpp"
#include "../../tools.hpp"
#include "../json/field.hpp"
#include "../json/request_keys.hpp"
#include "../stream/compile_markup.hpp"

namespace tokenstop::detail {

inline constexpr std::size_t max_tool_name_bytes = 256;

template <class T, class = void>
inline constexpr bool is_json = false;
template <class T>
inline constexpr bool is_json<T, std::void_t<typename T::value_t>> = true;

/// It recurses no deeper than `limit`, where copying the value would go all the way.
template <class Json>
bool is_deeper_than(const Json& value, std::size_t limit) {
  if (!value.is_structured()) return false;
  if (limit == 0) return true;
  for (const Json& item : value) {
    if (is_deeper_than(item, limit - 1)) return true;
  }
  return false;
}

/// What is wrong with a tool, or an empty string.
template <class Json>
std::string validate_tool(std::string_view name, const Json& parameters, const Limits& limits) {
  const std::string problem = validate_spelling(name, max_tool_name_bytes);
  if (!problem.empty()) return "its name " + problem;
  if (!is_deeper_than(parameters, limits.max_json_depth)) return {};
  return "its schema is past the limit of " + std::to_string(limits.max_json_depth) + " levels";
}

inline std::string past_max_tools(const Limits& limits) {
  return "past the limit of " + std::to_string(limits.max_tools) + " tools";
}

/// A JsonFilter that builds what RequestFilter does, and a chat's own keys up to their limits.
class ChatRequestFilter {
 public:
  explicit ChatRequestFilter(const Limits& limits) : rules_(limits), limits_(limits) {}

  Expected<bool> operator()(const JsonPath& path, const nlohmann::json& value) {
    if (path.empty() || std::count(std::begin(keys), std::end(keys), path[0]) == 0) {
      return rules_(path, value);
    }
    if (path[0] == "tools" && path.size() == 2 && ++tools_ > limits_.max_tools) {
      return Error("\"tools\" is " + past_max_tools(limits_));
    }
    if (++values_ <= max_values) return true;
    return Error(quote(path[0]) + " is past the limit of " + std::to_string(max_values) +
                 " values");
  }

 private:
  static constexpr std::string_view keys[] = {"tools", "tool_choice", "parallel_tool_calls",
                                              "model", "stream",      "stream_options",
                                              "n",     "logprobs",    "top_logprobs"};
  static constexpr std::size_t max_values = 1048576;

  RequestFilter rules_;
  Limits limits_;
  std::size_t tools_ = 0;
  std::size_t values_ = 0;
};

/// OpenAI's chat API nests a tool under its type. Responses and Anthropic do not.
template <class Json>
JsonField<Json> unnested(const JsonField<Json>& field) {
  for (const char* type : {"function", "custom"}) {
    if (field.at(type)) return field.at(type).object();
  }
  return field;
}

template <class Json>
void read_tool(const JsonField<Json>& entry, const Limits& limits, Tools& tools) {
  const JsonField<Json> tool = unnested(entry.object());
  // The provider's own, such as {"type": "web_search"}, which no model here can call by name.
  if (!tool.at("name") && entry.at("type") && entry.at("type").text() != "function") return;
  const std::string_view name = tool.at("name").text();
  const JsonField<Json> schema = tool.at(tool.at("input_schema") ? "input_schema" : "parameters");
  if (schema) schema.object();
  const std::string problem = validate_tool(name, schema.json(), limits);
  if (!problem.empty()) entry.refuse(problem);
  if (!entry.has_failed())
    tools.offered.push_back({std::string(name), nlohmann::json(schema.json())});
}

template <class Json>
void read_tool_choice(const JsonField<Json>& choice, Tools& tools) {
  const std::string_view type = choice.at("type").text_or_empty();
  if (type == "allowed_tools") {
    const JsonField<Json> allowed = choice.at(type) ? choice.at(type) : choice;
    if (allowed.at("mode").text("auto") == "required") tools.choice = ToolChoice::Required;
  } else if (!choice.is_object() || type == "auto" || type == "none" || type == "any") {
    tools.choice = (choice.is_object() ? choice.at("type") : choice)
                       .template one_of<ToolChoice>({{"auto", ToolChoice::Auto},
                                                     {"none", ToolChoice::None},
                                                     {"required", ToolChoice::Required},
                                                     {"any", ToolChoice::Required}});
  } else {
    tools.choice = ToolChoice::Required;
    const bool is_named = type.empty() || type == "function" || type == "tool" || type == "custom";
    if (is_named) tools.required_name = unnested(choice).at("name").text();
  }
  if (choice.at("disable_parallel_tool_use").flag(false)) tools.parallel = false;
}

template <class Json>
Expected<Tools> read_tools(const Json& json, const Limits& limits) {
  FirstError error("request");
  const JsonField<Json> body = JsonField<Json>(json, "the body", &error).object();
  Tools tools;
  if (const JsonField<Json> list = body.at("tools")) {
    if (!list.is_list()) list.refuse("must be a list");
    if (list.json().size() > limits.max_tools) list.refuse("that is " + past_max_tools(limits));
    list.for_each([&](const JsonField<Json>& entry) { read_tool(entry, limits, tools); });
  }
  tools.parallel = body.at("parallel_tool_calls").flag(true);
  if (const JsonField<Json> choice = body.at("tool_choice")) read_tool_choice(choice, tools);
  if (error.get()) return *error.get();
  return tools;
}

}  // namespace tokenstop::detail
