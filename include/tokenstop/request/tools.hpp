#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tokenstop {

struct Tool {
  std::string name;
  /// Its JSON Schema, which says what type a raw value has, and which keys a call in doubt needs.
  nlohmann::json parameters = {};
  bool is_eager = false;  ///< the client asks for its calls in fragments
  /// The `namespace` that it came in. If another tool has its name, `name` is `group__name`.
  std::string group = {};
  std::string name_in_group = {};
  bool is_custom = false;  ///< it takes free text, which the model writes as the argument `input`
};

enum class ToolChoice : std::uint8_t {
  Auto,
  None,  ///< there are no calls, and their markers are text. So it is with no tools
  Required,
};

/// What a request says of tools.
struct Tools {
  /// For text whose request is not known, such as a recording: a call to any name counts.
  static Tools any() {
    Tools tools;
    tools.are_unknown = true;
    return tools;
  }

  std::vector<Tool> offered;
  ToolChoice choice = ToolChoice::Auto;
  std::string required_name = {};         ///< with Required, if the request names the tool
  bool parallel = true;                   ///< if not, a message has its first call alone
  std::vector<std::string> allowed = {};  ///< if it has any, a call to another tool is text
  bool are_unknown = false;
  bool are_constrained = false;  ///< by a grammar, which cannot bound a number, so any is read
};

namespace detail {

inline const Tool* find_tool(const Tools& tools, std::string_view name) {
  for (const Tool& tool : tools.offered) {
    if (tool.name == name) return &tool;
  }
  return nullptr;
}

/// The request may narrow the choice.
inline bool allows(const Tools& tools, std::string_view name) {
  if (!tools.required_name.empty()) return name == tools.required_name;
  return tools.allowed.empty() || std::count(tools.allowed.begin(), tools.allowed.end(), name) != 0;
}

/// What the model calls a tool whose name another namespace has too.
inline std::string qualified_name(std::string_view group, std::string_view name) {
  return std::string(group).append("__").append(name);
}

}  // namespace detail
}  // namespace tokenstop
