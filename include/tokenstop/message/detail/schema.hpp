#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "../../base/detail/text.hpp"
#include "../../json/detail/reference.hpp"
#include "../../json/detail/value.hpp"
#include "../../request/tools.hpp"

namespace tokenstop::detail {

using Keys = std::set<std::string, std::less<>>;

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

/// Says which keys a tool's schema has, and which types it allows for each. It validates nothing.
class Schema {
 public:
  /// For a tool that is not offered, `tool` is null, and nothing is known.
  explicit Schema(const Tool* tool) : root_(tool ? &tool->parameters : nullptr) {
    if (root_) own_.push_back(root_);
  }

  /// That of an object's member.
  Schema at(std::string_view key) const {
    return child([&](const Json& object) {
      const Json* const named = property(object, key);
      return named ? named : member(object, "additionalProperties");
    });
  }

  /// That of a list's items.
  Schema item() const {
    return child([](const Json& list) { return member(list, "items"); });
  }

  Types types() const {
    Types all = 0;
    std::vector<const Json*> seen;
    for (const Json* schema : own_) all |= types_of(*schema, seen);
    return all == 0 ? any_type : all;
  }

  /// Whether an `enum` or a `const` has this string.
  bool lists(std::string_view text) const {
    bool is_listed = false;
    for (const Json* schema : with_alternatives(own_)) {
      for (const char* key : {"enum", "const"}) {
        for_each(
            *schema, key,
            [&](const Json& value) { is_listed |= value.is_string() && text_of(value) == text; },
            max_members);
      }
    }
    return is_listed;
  }

  bool has_key(std::string_view key) const {
    const std::vector<const Json*> all = with_alternatives(own_);
    return std::any_of(all.begin(), all.end(), [&](const Json* object) {
      const Json* const others = member(*object, "additionalProperties");
      return property(*object, key) || (others && *others != false);
    });
  }

  /// Whether it names a key, required or not, that is not among `given`.
  bool has_more_than(const Keys& given) const {
    for (const Json* object : with_alternatives(own_)) {
      const Json* const properties = member(*object, "properties");
      if (!properties || !properties->is_object()) continue;
      for (const auto& item : properties->items()) {
        if (given.count(item.key()) == 0) return true;
      }
    }
    return !has_required(given);
  }

  /// No key is unknown, and none that is required is missing.
  bool fits(const Keys& given) const {
    const auto is_known = [&](const std::string& key) { return has_key(key); };
    return root_ && std::all_of(given.begin(), given.end(), is_known) && has_required(given);
  }

 private:
  using Json = nlohmann::json;

  /// A client's schema can be huge, and its $refs can loop.
  static constexpr std::size_t max_alternatives = 256;
  static constexpr std::size_t max_members = 4096;

  static const Json* property(const Json& object, std::string_view key) {
    const Json* const properties = member(object, "properties");
    return properties ? member(*properties, key) : nullptr;
  }

  template <class Find>
  Schema child(Find find) const {
    Schema schema = *this;
    schema.own_.clear();
    for (const Json* parent : with_alternatives(own_)) {
      if (const Json* const own = find(*parent)) schema.own_.push_back(own);
    }
    return schema;
  }

  bool has_required(const Keys& given) const {
    bool has_all = true;
    for (const Json* object : with_alternatives(own_, {"allOf"})) {
      const auto check = [&](const Json& key) {
        has_all &= !key.is_string() || given.count(text_of(key)) != 0;
      };
      for_each(*object, "required", check, max_members);
    }
    return has_all;
  }

  /// Visits a list's first items, or any other value itself.
  template <class Visit>
  static void for_each(const Json& schema, std::string_view key, Visit visit,
                       std::size_t most = max_alternatives) {
    const Json* const value = member(schema, key);
    if (value && !value->is_array()) return visit(*value);
    for (std::size_t at = 0; value && at < (std::min)(value->size(), most); ++at)
      visit((*value)[at]);
  }

  static bool add_new(const Json& schema, std::vector<const Json*>& list) {
    const bool is_new = list.size() < max_alternatives &&
                        std::find(list.begin(), list.end(), &schema) == list.end();
    if (is_new) list.push_back(&schema);
    return is_new;
  }

  std::vector<const Json*> with_alternatives(std::vector<const Json*> schemas,
                                             std::initializer_list<const char*> keys = {
                                                 "anyOf", "oneOf", "allOf"}) const {
    const auto add = [&](const Json& schema) { add_new(schema, schemas); };
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read
    for (std::size_t next = 0; next < schemas.size(); ++next) {
      for (const char* key : keys) for_each(*schemas[next], key, add);
      if (const Json* const target = referred_to(*root_, *schemas[next])) add(*target);
    }
    return schemas;
  }

  /// 0 for one that has been seen, which can add nothing.
  Types types_of(const Json& schema, std::vector<const Json*>& seen) const {
    if (!add_new(schema, seen)) return 0;
    Types types = own_types(schema);
    const auto narrow = [&](Types other) {
      if (other != 0) types = (types & other) != 0 ? types & other : types | other;
    };
    Types alternatives = 0;
    for (const char* key : {"anyOf", "oneOf"}) {
      for_each(schema, key, [&](const Json& one) { alternatives |= types_of(one, seen); });
    }
    narrow(alternatives);
    for_each(schema, "allOf", [&](const Json& one) { narrow(types_of(one, seen)); });
    if (const Json* const target = referred_to(*root_, schema)) narrow(types_of(*target, seen));
    const Json* const nullable = member(schema, "nullable");  // OpenAPI's
    return nullable && *nullable == true ? types | null_type : types;
  }

  static Types own_types(const Json& schema) {
    Types types = 0;
    for_each(schema, "type", [&](const Json& name) {
      types |= name.is_string() ? named(std::string(text_of(name).substr(0, 8))) : 0;
    });
    for_each(schema, "enum", [&](const Json& value) { types |= type_of_member(value); });
    if (const auto only = schema.find("const"); only != schema.end())
      types |= type_of_member(*only);
    return types == 0 ? any_type : types;
  }

  static Types type_of_member(const Json& value) {
    return value.is_number_integer() ? integer_type : named(value.type_name());
  }

  static Types named(std::string name) {
    for (char& letter : name) letter = static_cast<char>(letter | 0x20);  // Gemini writes capitals
    if (name == "number") return integer_type | fraction_type;
    Types type = 1;
    for (const char* known :
         {"string", "integer", "number", "boolean", "null", "array", "object"}) {
      if (name == known) return type;
      type *= 2;
    }
    return 0;
  }

  const Json* root_;
  std::vector<const Json*> own_;  // it is any one of these
};

}  // namespace tokenstop::detail
