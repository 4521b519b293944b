#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace tokenstop {

struct Tool {
  std::string name;
  /// Its JSON Schema, which only says what type a raw value has. Nothing is validated.
  nlohmann::json parameters = {};
};

enum class ToolChoice : std::uint8_t {
  Auto,
  None,      ///< there are no calls, and their markers are text
  Required,  ///< for the engine to enforce, with a grammar. Here it acts as Auto
};

/// What a request says of tools.
struct Tools {
  std::vector<Tool> offered;
  ToolChoice choice = ToolChoice::Auto;
  std::string required_name = {};  ///< with Required, if the request names the tool
  bool parallel = true;            ///< if not, a message has its first call alone
};

}  // namespace tokenstop
