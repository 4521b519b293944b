#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../json/detail/reference.hpp"
#include "../../json/detail/value.hpp"

namespace tokenstop::detail {

/// One way to satisfy a schema: at most one type, and no $ref, allOf or anyOf.
struct PlainSchema {
  using Json = nlohmann::ordered_json;

  const Json* at(std::string_view keyword) const {
    for (const Json* part : parts) {
      if (const Json* const value = member(*part, keyword)) return value;
    }
    return nullptr;
  }

  std::optional<std::size_t> count(std::string_view keyword) const {
    const Json* const value = at(keyword);
    const auto number =
        value && value->is_number() ? natural_number<std::size_t>(*value) : std::nullopt;
    return number > std::size_t{1000000} ? std::nullopt : number;
  }

  struct Property {
    std::string_view key;
    const Json* schema;
    bool is_required;
  };

  /// In the schema's order. A key that is only required has any value.
  std::vector<Property> properties() const {
    static const Json any = Json::object();
    std::set<std::string_view> required;
    std::set<std::string_view> seen;
    std::vector<Property> all;
    for (const Json* part : parts) {
      const Json* const keys = member(*part, "required");
      for (const Json& key : keys ? *keys : any) {
        if (key.is_string()) required.insert(text_of(key));
      }
    }
    for (const Json* part : parts) {
      const Json* const listed = member(*part, "properties");
      if (!listed || !listed->is_object()) continue;
      for (const auto& [key, schema] : listed->get_ref<const Json::object_t&>()) {
        if (seen.insert(key).second && schema != false)
          all.push_back({key, &schema, required.count(key) != 0});
      }
    }
    for (const std::string_view key : required) {
      if (seen.count(key) == 0) all.push_back({key, &any, true});
    }
    return all;
  }

  std::vector<const Json*> parts;  ///< it satisfies each of these
  std::string type = {};           ///< empty for any
  std::vector<const Json*> members =
      {};  ///< those of that type, if an `enum` or a `const` lists them
};

/// Takes a client's schema apart. References could make a small one endless, so all that is made
/// of it comes out of one budget, which is a multiple of its size. After that, anything is allowed.
class SchemaSplitter {
 public:
  using Json = nlohmann::ordered_json;

  explicit SchemaSplitter(const Json& root)
      : root_(root), widest_(widest(root)), budget_(24 * root.dump().size() + 4096) {}

  bool spend(std::size_t bytes) {
    budget_ -= (std::min)(budget_, bytes);
    return budget_ != 0;
  }

  /// An ordered object is searched key by key.
  const Json* target(const Json& schema) {
    return schema.contains("$ref") && spend(widest_ / 16) ? referred_to(root_, schema) : nullptr;
  }

  /// There is at least one. `has_reference` says that some part came by a $ref.
  std::vector<PlainSchema> split(const Json& schema, bool* has_reference = nullptr) {
    std::vector<PlainSchema> found;
    has_reference_ = false;
    expand({}, {&schema}, found, 0);
    if (has_reference) *has_reference = has_reference_;
    if (found.empty()) found.emplace_back();
    return found;
  }

 private:
  static constexpr std::size_t max_parts = 32;

  static std::size_t widest(const Json& value) {
    if (!value.is_structured()) return 0;
    std::size_t most = value.size();
    for (const Json& item : value) most = (std::max)(most, widest(item));
    return most;
  }

  void expand(std::vector<const Json*> parts, std::vector<const Json*> pending,
              std::vector<PlainSchema>& found, std::size_t choices_made) {
    while (!pending.empty() && parts.size() < max_parts) {
      const Json* const next = pending.back();
      pending.pop_back();
      if (*next == false || !spend(8 + next->size())) return;
      if (!next->is_object() || std::count(parts.begin(), parts.end(), next) != 0) continue;
      parts.push_back(next);
      if (const Json* const other = target(*next)) pending.push_back(other), has_reference_ = true;
      const Json* const all = member(*next, "allOf");
      for (std::size_t at = all && all->is_array() ? (std::min)(all->size(), max_parts) : 0;
           at-- != 0;)
        pending.push_back(&(*all)[at]);
    }
    for (std::size_t at = choices_made; at < parts.size(); ++at) {
      const Json* const choices =
          member(*parts[at], member(*parts[at], "anyOf") ? "anyOf" : "oneOf");
      if (!choices || !choices->is_array() || choices->empty()) continue;
      for (const Json& choice : *choices) expand(parts, {&choice}, found, at + 1);
      return;
    }
    split_types({std::move(parts)}, found);
  }

  void split_types(const PlainSchema& plain, std::vector<PlainSchema>& found) {
    for (const Json* part : plain.parts) {
      for (const Json& value : *part) {
        if (!spend(1 + value.size())) return;  // for each list that a writer will walk
      }
    }
    std::vector<std::string> types = named_types(plain);
    std::map<std::string, std::vector<const Json*>> members;
    const auto add = [&](const Json& value) {
      const std::string type = value.is_number_integer() ? "integer" : value.type_name();
      const auto is_allowed = [&](const std::string& name) {
        return name == type || name == value.type_name();
      };
      if (spend(4) && (types.empty() || std::any_of(types.begin(), types.end(), is_allowed)))
        members[type].push_back(&value);
    };
    const Json* const listed = plain.at("enum");
    const auto only = std::find_if(plain.parts.begin(), plain.parts.end(),
                                   [](const Json* part) { return part->contains("const"); });
    if (only != plain.parts.end()) {
      add((**only)["const"]);
    } else if (listed && listed->is_array()) {
      std::for_each(listed->begin(), listed->end(), add);
    }
    for (auto& [type, values] : members) found.push_back({plain.parts, type, std::move(values)});
    if (!members.empty()) return;
    if (types.empty()) types.push_back(implied_type(plain));
    for (const std::string& type : types) found.push_back({plain.parts, type});
  }

  static std::vector<std::string> named_types(const PlainSchema& plain) {
    std::vector<std::string> types;
    const Json* const given = plain.at("type");
    for (const std::string_view known :
         {"string", "integer", "number", "boolean", "null", "array", "object"}) {
      const auto names_it = [&](const Json& name) {
        const std::string_view text = name.is_string() ? text_of(name) : "";
        // Gemini writes capitals.
        return std::equal(text.begin(), text.end(), known.begin(), known.end(),
                          [](char one, char other) { return (one | 0x20) == other; });
      };
      if (given && std::any_of(given->begin(), given->end(), names_it)) types.emplace_back(known);
    }
    return types;
  }

  static std::string implied_type(const PlainSchema& plain) {
    for (const auto& [keyword, type] : {std::pair{"properties", "object"},
                                        {"required", "object"},
                                        {"items", "array"},
                                        {"pattern", "string"},
                                        {"minLength", "string"},
                                        {"maxLength", "string"},
                                        {"minimum", "number"},
                                        {"maximum", "number"}}) {
      if (plain.at(keyword)) return type;
    }
    return {};
  }

  const Json& root_;
  std::size_t widest_;
  std::size_t budget_;
  bool has_reference_ = false;
};

}  // namespace tokenstop::detail
