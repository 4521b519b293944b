#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../json/value.hpp"
#include "../support/text.hpp"

namespace tokenstop::detail {

/// A set of JSON Schema's types.
using Types = unsigned;
enum : Types {
  string_type = 1U,
  integer_type = 2U,
  fraction_type = 4U,
  boolean_type = 8U,
  null_type = 16U,
  array_type = 32U,
  object_type = 64U,
  any_type = 127U,
};

/// The types of a literal that begins with this byte.
constexpr Types types_beginning(char byte) {
  switch (byte) {
    case '"':
    case '\'': return string_type;
    case 't':
    case 'T':
    case 'f':
    case 'F': return boolean_type;
    case 'n':
    case 'N': return null_type;
    case '[':
    case '(': return array_type;
    case '{': return object_type;
    default: return integer_type | fraction_type;
  }
}

/// Of a whole JSON text. As in JSON Schema, 3.0 is an integer.
inline Types type_of(std::string_view json) {
  const Types types = types_beginning(json[0]);
  if ((types & integer_type) == 0) return types;
  const bool is_integer = json.find_first_of(".eE") == std::string_view::npos ||
                          whole_number(nlohmann::json::parse(json, nullptr, false));
  return is_integer ? integer_type : fraction_type;
}

/// Says which types a tool's schema allows for an argument. It validates nothing.
class Schema {
 public:
  explicit Schema(const nlohmann::json& root) : root_(root) {}

  Types types_of(std::string_view key) const {
    std::vector<const Json*> schemas;
    for (const Json* object : with_alternatives({&root_})) {
      const Json* const properties = member(*object, "properties");
      const Json* own = properties ? member(*properties, key) : nullptr;
      if (!own) own = member(*object, "additionalProperties");
      if (own) schemas.push_back(own);
    }
    Types types = 0;
    for (const Json* schema : with_alternatives(schemas)) types |= own_types(*schema);
    return types == 0 ? any_type : types;
  }

 private:
  using Json = nlohmann::json;

  /// A client's schema can be huge, and its $refs can loop.
  static constexpr std::size_t max_alternatives = 256;

  /// Visits a list's first items, or any other value itself.
  template <class Visit>
  static void for_each(const Json& schema, std::string_view key, Visit visit) {
    const Json* const value = member(schema, key);
    if (value && !value->is_array()) return visit(*value);
    for (std::size_t at = 0; value && at < (std::min)(value->size(), max_alternatives); ++at) {
      visit((*value)[at]);
    }
  }

  std::vector<const Json*> with_alternatives(std::vector<const Json*> schemas) const {
    const auto add = [&](const Json& schema) {
      if (schemas.size() >= max_alternatives) return;
      if (std::find(schemas.begin(), schemas.end(), &schema) == schemas.end())
        schemas.push_back(&schema);
    };
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read
    for (std::size_t next = 0; next < schemas.size(); ++next) {
      for (const char* key : {"anyOf", "oneOf", "allOf"}) for_each(*schemas[next], key, add);
      const Json* const reference = member(*schemas[next], "$ref");
      const Json* const target =
          reference && reference->is_string() ? find(text_of(*reference)) : nullptr;
      if (target) add(*target);
    }
    return schemas;
  }

  /// By a local $ref. nlohmann's json_pointer would throw on a bad one.
  const Json* find(std::string_view path) const {
    if (!begins_with(path, "#") || path.size() > 1024) return nullptr;
    const Json* value = &root_;
    for (path.remove_prefix(1); value && !path.empty();) {
      const std::size_t end = (std::min)(path.find('/', 1), path.size());
      std::string key(path.substr(1, end - 1));
      for (std::size_t at = 0; (at = key.find('~', at)) != std::string::npos; ++at) {
        key.replace(at, 2, key.compare(at, 2, "~1") == 0 ? "/" : "~");
      }
      const std::size_t index =
          value->is_array() ? natural_number<std::size_t>(Json(key)).value_or(SIZE_MAX) : SIZE_MAX;
      value = index < value->size() ? &(*value)[index] : member(*value, key);
      path.remove_prefix(end);
    }
    return value;
  }

  static Types own_types(const Json& schema) {
    Types types = 0;
    for_each(schema, "type",
             [&](const Json& name) { types |= name.is_string() ? named(text_of(name)) : 0; });
    if (types == 0) {
      for (const char* key : {"enum", "const"}) {
        for_each(schema, key, [&](const Json& value) { types |= named(value.type_name()); });
      }
    }
    const Json* const nullable = member(schema, "nullable");  // OpenAPI's
    return types != 0 && nullable && *nullable == true ? types | null_type : types;
  }

  static Types named(std::string_view name) {
    if (name == "number") return integer_type | fraction_type;
    Types type = 1;
    for (const char* known :
         {"string", "integer", "number", "boolean", "null", "array", "object"}) {
      if (name == known) return type;
      type *= 2;
    }
    return 0;
  }

  const Json& root_;
};

}  // namespace tokenstop::detail
