#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../base/error.hpp"
#include "../../base/limits.hpp"
#include "../../json/detail/field.hpp"
#include "../../stream/detail/compile_markup.hpp"
#include "../tools.hpp"
#include "request_keys.hpp"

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

/// What is wrong with a request's tools, or an empty string.
inline std::string validate(const Tools& tools, const Limits& limits) {
  if (tools.offered.size() > limits.max_tools || tools.allowed.size() > limits.max_tools)
    return past_max_tools(limits);
  std::set<std::string_view> names;
  for (const Tool& tool : tools.offered) {
    const std::string problem = validate_tool(tool.name, tool.parameters, limits);
    if (!problem.empty()) return "the tool " + quote_briefly(tool.name) + ": " + problem;
    names.insert(tool.name);
  }
  std::vector<std::string_view> named(tools.allowed.begin(), tools.allowed.end());
  if (!tools.required_name.empty()) named.emplace_back(tools.required_name);
  for (const std::string_view name : named) {
    if (names.count(name) == 0)
      return "tool_choice names " + quote_briefly(name) + ", which is not among the tools";
  }
  const bool has_none = tools.choice == ToolChoice::Required && names.empty();
  return has_none ? "tool_choice requires a call, but there are no tools" : "";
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
  static constexpr std::string_view keys[] = {"tools",
                                              "tool_choice",
                                              "parallel_tool_calls",
                                              "model",
                                              "stream",
                                              "stream_options",
                                              "n",
                                              "logprobs",
                                              "top_logprobs",
                                              "tool_stream",
                                              "response_format",
                                              "output_config",
                                              "output_format"};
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
JsonField<Json> schema_of(const JsonField<Json>& tool) {
  return tool.at(tool.at("input_schema") ? "input_schema" : "parameters");
}

template <class Json>
void read_tool(const JsonField<Json>& entry, const Limits& limits, Tools& tools,
               std::vector<const Json*>* sources, std::string_view group = {}) {
  const JsonField<Json> tool = unnested(entry.object());
  const std::string_view type = entry.at("type").text("function");
  if (type == "namespace") {
    const std::string_view own = entry.at("name").text();
    const std::string problem = validate_spelling(own, max_tool_name_bytes);
    if (!problem.empty()) return entry.refuse("its name " + problem);
    if (!group.empty()) return entry.refuse("a namespace cannot be in another");
    return entry.at("tools").for_each(
        [&](const JsonField<Json>& inner) { read_tool(inner, limits, tools, sources, own); });
  }
  if (tools.offered.size() == limits.max_tools) entry.refuse("that is " + past_max_tools(limits));
  const JsonField<Json> schema = schema_of(tool);
  // The provider's own, such as {"type": "web_search"}, which only its own models know.
  if (type != "function" && type != "custom" && !(schema && tool.at("name"))) return;
  const std::string_view name = tool.at("name").text();
  if (schema) schema.object();
  const std::string problem = validate_tool(name, schema.json(), limits);
  if (!problem.empty()) entry.refuse(problem);
  const bool is_eager = entry.at("eager_input_streaming").flag(false);
  if (entry.has_failed()) return;
  tools.offered.push_back({std::string(name), nlohmann::json(schema.json()), is_eager,
                           std::string(group), std::string(name)});
  if (sources) sources->push_back(&tool.json());
  if (type != "custom" || schema) return;  // Anthropic's word for any tool of the client's
  tools.offered.back().is_custom = true;
  tools.offered.back().parameters = {{"properties", {{"input", {{"type", "string"}}}}},
                                     {"required", {"input"}}};
}

/// A model calls a tool by its name alone, so one that several have needs its namespace.
inline void qualify_shared_names(std::vector<Tool>& tools) {
  std::map<std::string, std::size_t> counts;
  for (const Tool& tool : tools) ++counts[tool.name];
  for (Tool& tool : tools) {
    if (counts[tool.name] > 1 && !tool.group.empty())
      tool.name = qualified_name(tool.group, tool.name);
  }
}

/// As the model knows it.
template <class Json>
std::string chosen_name(const JsonField<Json>& choice, const Tools& tools) {
  const std::string name(unnested(choice).at("name").text());
  const std::string qualified = qualified_name(choice.at("namespace").text(""), name);
  return choice.at("namespace") && find_tool(tools, qualified) ? qualified : name;
}

template <class Json>
void read_tool_choice(const JsonField<Json>& choice, Tools& tools) {
  const std::string_view type = choice.at("type").text_or_empty();
  if (type == "allowed_tools") {
    const JsonField<Json> allowed = choice.at(type) ? choice.at(type) : choice;
    if (allowed.at("mode").text("auto") == "required") tools.choice = ToolChoice::Required;
    allowed.at("tools").for_each([&](const JsonField<Json>& entry) {
      if (unnested(entry.object()).at("name")) tools.allowed.push_back(chosen_name(entry, tools));
    });
    if (allowed.at("tools") && tools.allowed.empty()) tools.choice = ToolChoice::None;
  } else if (!choice.is_object() || type == "auto" || type == "none" || type == "any") {
    tools.choice = (choice.is_object() ? choice.at("type") : choice)
                       .template one_of<ToolChoice>({{"auto", ToolChoice::Auto},
                                                     {"none", ToolChoice::None},
                                                     {"required", ToolChoice::Required},
                                                     {"any", ToolChoice::Required}});
  } else {
    tools.choice = ToolChoice::Required;
    const bool is_named = type.empty() || type == "function" || type == "tool" || type == "custom";
    if (!is_named) choice.refuse("only a hosted service has that tool");
    tools.required_name = chosen_name(choice, tools);
  }
  if (choice.at("disable_parallel_tool_use").flag(false)) tools.parallel = false;
}

/// `sources` gains the object from which each tool was read.
template <class Json>
Expected<Tools> read_tools(const Json& json, const Limits& limits,
                           std::vector<const Json*>* sources = nullptr) {
  FirstError error("request");
  const JsonField<Json> body = JsonField<Json>(json, "the body", &error).object();
  Tools tools;
  if (const JsonField<Json> list = body.at("tools")) {
    if (!list.is_list()) list.refuse("must be a list");
    if (list.json().size() > limits.max_tools) list.refuse("that is " + past_max_tools(limits));
    list.for_each([&](const JsonField<Json>& entry) { read_tool(entry, limits, tools, sources); });
  }
  qualify_shared_names(tools.offered);
  tools.parallel = body.at("parallel_tool_calls").flag(true);
  if (body.at("tool_stream").flag(false)) {
    for (Tool& tool : tools.offered) tool.is_eager = true;
  }
  if (const JsonField<Json> choice = body.at("tool_choice")) read_tool_choice(choice, tools);
  if (error.get()) return *error.get();
  return tools;
}

}  // namespace tokenstop::detail
