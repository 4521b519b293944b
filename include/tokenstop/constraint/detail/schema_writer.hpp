#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats.hpp"
#include "narrow_pattern.hpp"
#include "plain_schema.hpp"

namespace tokenstop::detail {

inline bool has_length(const PlainSchema& schema) {
  return schema.type == "string" && schema.members.empty() &&
         (schema.count("minLength") > std::size_t{0} || schema.count("maxLength"));
}

/// As a pattern's {1,5}, or empty if the schema has no bound that a pattern can keep.
inline std::string length_bounds(const PlainSchema& schema, std::size_t fewest = 0) {
  const std::size_t least = schema.count("minLength").value_or(0);
  const std::size_t most = (std::max)(least, schema.count("maxLength").value_or(SIZE_MAX));
  if (least > max_pattern_count || (least == 0 && most > max_pattern_count)) return {};
  return '{' + std::to_string((std::max)(least, (std::min)(fewest, most))) + ',' +
         (most > max_pattern_count ? "" : std::to_string(most)) + '}';
}

/// What a string's `pattern` or `format` allows.
inline std::optional<std::string> pattern_of(const PlainSchema& schema,
                                             const NarrowPattern& narrow) {
  const nlohmann::ordered_json* const pattern = schema.at("pattern");
  if (pattern && pattern->is_string()) return narrow(text_of(*pattern), length_bounds(schema, 1));
  const nlohmann::ordered_json* const format = schema.at("format");
  if (!format || !length_bounds(schema).empty()) return std::nullopt;
  const std::string date =
      R"(([1-9]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31))"
      R"(|([1-9]\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29))";
  const std::string time =
      R"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))";
  const std::string date_time = date + 'T' + time;
  for (const auto& [name, spelling] :
       {std::pair<const char*, std::string>{"date", date},
        {"time", time},
        {"date-time", date_time},
        {"uuid", R"([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})"},
        {"email", R"([\w+-]+(\.[\w+-]+)*@[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)+)"}}) {
    if (*format == name) return narrow(('^' + spelling) += '$');
  }
  return std::nullopt;
}

/// Writes part of a client's schema again, with only the keywords that xgrammar keeps, in the forms
/// in which it keeps them. It refuses some schemas that are valid, and we may refuse none.
class SchemaWriter {
  using Json = nlohmann::ordered_json;

 public:
  SchemaWriter(SchemaSplitter& splitter, const NarrowPattern& narrow)
      : splitter_(splitter), narrow_(narrow) {}

  std::string write(const std::vector<PlainSchema>& choices) && {
    Texts members = members_of(choices);
    Texts definitions;
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read
    for (std::size_t at = 0; at < defined_.size(); ++at)
      definitions.push_back("\"d" + std::to_string(at) +
                            "\":" + object(members_of(splitter_.split(*defined_[at]))));
    if (!definitions.empty()) members.push_back(R"("$defs":)" + object(definitions));
    return object(members);
  }

 private:
  static std::string object(const Texts& members) { return formats::joined(members, "{", "}"); }

  /// What came by a reference may hold itself, so it is defined apart.
  std::string inner(const Json& given) {
    bool has_reference = false;
    const Json* const target = given.size() == 1 ? splitter_.target(given) : nullptr;
    const Json& schema = target ? *target : given;
    if (numbers_.count(&schema) == 0) {
      const std::vector<PlainSchema> choices = splitter_.split(given, &has_reference);
      if (!has_reference) return object(members_of(choices));
      numbers_.emplace(&schema, defined_.size());
      defined_.push_back(&schema);
    }
    return R"({"$ref":"#/$defs/d)" + std::to_string(numbers_[&schema]) + "\"}";
  }

  Texts members_of(const std::vector<PlainSchema>& choices) {
    if (choices.size() == 1) return members_of(choices[0]);
    Texts each;
    for (const PlainSchema& choice : choices) each.push_back(object(members_of(choice)));
    return {R"("anyOf":)" + formats::joined(each)};
  }

  Texts members_of(const PlainSchema& schema) {
    Texts out;
    for (const Json* value : schema.members) {
      if (out.empty() || splitter_.spend(out.back().size())) out.push_back(value->dump());
    }
    if (!out.empty())
      return splitter_.spend(out.back().size()), Texts{R"("enum":)" + formats::joined(out)};
    if (schema.type.empty()) return out;
    out.push_back(R"("type":")" + schema.type + '"');
    if (schema.type == "string") add_string(schema, out);
    if (schema.type == "integer" || schema.type == "number") add_number(schema, out);
    if (schema.type == "array") add_array(schema, out);
    if (schema.type == "object") add_object(schema, out);
    return out;
  }

  /// xgrammar drops a length where anything is excluded, but keeps a pattern.
  void add_string(const PlainSchema& schema, Texts& out) {
    std::optional<std::string> pattern = pattern_of(schema, narrow_);
    if (const std::string bounds = length_bounds(schema); !pattern && !bounds.empty())
      pattern = narrow_.any() + bounds;
    if (pattern && splitter_.spend(pattern->size() / 8))
      out.push_back(R"("pattern":)" + formats::quoted_text('^' + *pattern + '$'));
  }

  static void add_number(const PlainSchema& schema, Texts& out) {
    const bool is_whole = schema.type == "integer";
    double least = -HUGE_VAL;
    double most = HUGE_VAL;
    Texts bounds;
    for (const std::string key : {"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"}) {
      const Json* const value = schema.at(key);
      if (!value || !value->is_number() || !(std::fabs(value->get<double>()) < 0x1p53)) continue;
      const bool is_least = has_text(key, "inimum");
      const bool is_open = key[0] == 'e';
      const double sign = is_least ? 1 : -1;
      const double given = sign * value->get<double>();
      const double bound = sign * (!is_whole ? given
                                   : is_open ? std::floor(given) + 1
                                             : std::ceil(given));
      (is_least ? least : most) = is_least ? (std::max)(least, bound) : (std::min)(most, bound);
      if (!is_whole) bounds.push_back('"' + key + "\":" + value->dump());
    }
    for (const auto& [key, bound] : {std::pair{R"("minimum":)", least}, {R"("maximum":)", most}}) {
      if (is_whole && std::isfinite(bound))
        bounds.push_back(key + std::to_string(static_cast<std::int64_t>(bound)));
    }
    if (least <= most) out.insert(out.end(), bounds.begin(), bounds.end());
    const std::size_t step = schema.count("multipleOf").value_or(0);
    const bool has_multiple =
        step != 0 &&
        std::floor(most / static_cast<double>(step)) * static_cast<double>(step) >= least;
    if (is_whole && has_multiple) out.push_back(R"("multipleOf":)" + std::to_string(step));
  }

  void add_array(const PlainSchema& schema, Texts& out) {
    const Json* const items = schema.at("items");
    const Json* const first = items && items->is_array() ? items : schema.at("prefixItems");
    std::size_t least = schema.count("minItems").value_or(0);
    if (first && first->is_array() && !first->empty()) {
      Texts each;
      for (const Json& item : *first) each.push_back(inner(item));
      out.push_back(R"("prefixItems":)" + formats::joined(each));
      if (least <= each.size() && !(items && items->is_object()))
        return out.emplace_back(R"("items":false,"minItems":)" + std::to_string(each.size())),
               void();
      least = (std::max)(least, each.size());
    }
    out.push_back(R"("items":)" + (items && items->is_object() ? inner(*items) : "{}"));
    if (least != 0) out.push_back(R"("minItems":)" + std::to_string(least));
    if (const auto most = schema.count("maxItems"))
      out.push_back(R"("maxItems":)" + std::to_string((std::max)(least, *most)));
  }

  /// Beside named keys no other is allowed, as it could be one of them again.
  void add_object(const PlainSchema& schema, Texts& out) {
    Texts properties;
    Texts required;
    for (const PlainSchema::Property& property : schema.properties()) {
      if (!splitter_.spend(property.key.size() + 8)) break;
      properties.push_back(formats::quoted_text(property.key) + ':' + inner(*property.schema));
      if (property.is_required) required.emplace_back(property.key);
    }
    const Json* const others = schema.at("additionalProperties");
    const bool is_open = properties.empty() && !schema.at("patternProperties") &&
                         !schema.at("propertyNames") &&
                         (others ? *others != false : !schema.at("properties"));
    out.push_back(R"("properties":)" + object(properties));
    out.push_back(R"("required":)" + formats::quoted_list(std::move(required)));
    out.push_back(R"("additionalProperties":)" + (!is_open                        ? "false"
                                                  : others && others->is_object() ? inner(*others)
                                                                                  : "true"));
  }

  SchemaSplitter& splitter_;
  const NarrowPattern& narrow_;
  std::vector<const Json*> defined_;
  std::map<const Json*, std::size_t> numbers_;  // in `defined_`
};

}  // namespace tokenstop::detail
