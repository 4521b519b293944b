// What is kept of a client's schema, in the forms that xgrammar obeys.

#include <regex>

#include "../support/catch.hpp"
#include "../support/replies.hpp"

namespace schema_test {

using namespace replies;

Json kept_of(const char* schema) {
  const auto given = nlohmann::ordered_json::parse(schema);
  detail::SchemaSplitter splitter(given);
  const detail::NarrowPattern narrow("<");
  return Json::parse(detail::SchemaWriter(splitter, narrow).write(splitter.split(given)));
}

void check_kept(std::initializer_list<std::pair<const char*, const char*>> rows) {
  for (const auto& [schema, kept] : rows) {
    INFO(schema);
    CHECK(kept_of(schema) == Json::parse(kept));
  }
}

TEST_CASE("a number keeps the bounds that some value meets") {
  check_kept({
      {R"({"type": "integer", "minimum": 0.5, "exclusiveMaximum": 40})",
       R"({"type": "integer", "minimum": 1, "maximum": 39})"},
      {R"({"type": "integer", "exclusiveMinimum": -2, "maximum": -0.5})",
       R"({"type": "integer", "minimum": -1, "maximum": -1})"},
      {R"({"exclusiveMinimum": 0, "maximum": 1.5, "multipleOf": 1})",
       R"({"type": "number", "exclusiveMinimum": 0, "maximum": 1.5})"},
      {R"({"type": "integer", "multipleOf": 5})", R"({"type": "integer", "multipleOf": 5})"},
      {R"({"type": "integer", "minimum": 1, "maximum": 4, "multipleOf": 5})",
       R"({"type": "integer", "minimum": 1, "maximum": 4})"},
      {R"({"type": "integer", "minimum": 2, "maximum": 1})", R"({"type": "integer"})"},
      {R"({"type": "integer", "minimum": "1", "maximum": 1e300, "multipleOf": "2"})",
       R"({"type": "integer"})"},
  });
}

TEST_CASE("a list keeps its items and its counts") {
  check_kept({
      {R"({"items": {"type": "null"}, "minItems": 2, "maxItems": 1})",
       R"({"type": "array", "items": {"type": "null"}, "minItems": 2, "maxItems": 2})"},
      {R"({"type": "array", "maxItems": 2000000})", R"({"type": "array", "items": {}})"},
      {R"({"items": [{"type": "null"}, true]})",
       R"({"type": "array", "prefixItems": [{"type": "null"}, {}], "items": false, "minItems": 2})"},
      {R"({"prefixItems": [{}], "items": {"type": "null"}})",
       R"({"type": "array", "prefixItems": [{}], "items": {"type": "null"}, "minItems": 1})"},
      {R"({"type": "array", "prefixItems": [{}], "minItems": 3})",
       R"({"type": "array", "prefixItems": [{}], "items": {}, "minItems": 3})"},
      {R"({"type": "array", "prefixItems": []})", R"({"type": "array", "items": {}})"},
      {R"({"prefixItems": 1, "items": true})", R"({"type": "array", "items": {}})"},
  });
}

TEST_CASE("an object is open only if it names no key") {
  const char* const closed =
      R"({"type": "object", "properties": {}, "required": [], "additionalProperties": false})";
  check_kept({
      {R"({"properties": {"a": {}, "never": false}, "required": ["a", "b", 1]})",
       R"({"type": "object", "properties": {"a": {}, "b": {}}, "required": ["a", "b"],
           "additionalProperties": false})"},
      {R"({"type": "object"})",
       R"({"type": "object", "properties": {}, "required": [], "additionalProperties": true})"},
      {R"({"type": "object", "additionalProperties": true})",
       R"({"type": "object", "properties": {}, "required": [], "additionalProperties": true})"},
      {R"({"type": "object", "additionalProperties": {"type": "null"}})",
       R"({"type": "object", "properties": {}, "required": [],
           "additionalProperties": {"type": "null"}})"},
      {R"({"type": "object", "additionalProperties": false})", closed},
      {R"({"type": "object", "patternProperties": {"a": {}}})", closed},
      {R"({"type": "object", "propertyNames": {"maxLength": 1}})", closed},
      {R"({"properties": []})", closed},
  });
}

TEST_CASE("choices, members and references are taken apart") {
  check_kept({
      {R"({"type": ["STRING", "null", 1]})",
       R"({"anyOf": [{"type": "string"}, {"type": "null"}]})"},
      {R"({"oneOf": [{"type": "null"}, false]})", R"({"type": "null"})"},
      {R"({"anyOf": [], "allOf": 1})", "{}"},
      {R"({"anyOf": 1, "enum": 1})", "{}"},
      {R"({"allOf": [{"type": "integer"}, {"minimum": 3}]})",
       R"({"type": "integer", "minimum": 3})"},
      {R"({"const": 1, "enum": [1, 2]})", R"({"enum": [1]})"},
      {R"({"type": "number", "enum": [1, "a", 2]})", R"({"enum": [1, 2]})"},
      {R"({"type": "integer", "enum": [1, 1.5]})", R"({"enum": [1]})"},
      {R"({"$ref": "#"})", "{}"},
      {R"({"items": {"$ref": "#"}})",
       R"({"type": "array", "items": {"$ref": "#/$defs/d0"},
           "$defs": {"d0": {"type": "array", "items": {"$ref": "#/$defs/d0"}}}})"},
  });
}

TEST_CASE("a string's pattern, length and format become one pattern") {
  const auto [schema, allowed, refused] = GENERATE(table<const char*, std::string, std::string>({
      {R"({"pattern": "^[a-z]+$", "maxLength": 3})", "abc", "abcd"},
      {R"({"pattern": "^[a-z]*$", "minLength": 2})", "abcdef", "a"},
      {R"({"pattern": "^a?$", "maxLength": 3})", "a", "aa"},
      {R"({"pattern": "b.$"})", "abc", "ab<"},
      {R"({"pattern": "^\\D\\s\\S\\t\\n\\r?$"})", "a b\t\n", "1 b\t\n"},
      {R"({"pattern": "^[\\d-z\\_]$"})", "-", "y"},
      {R"({"pattern": "^[\\u0061-\\u0063]$"})", "b", "d"},
      {R"({"pattern": "^[^,]$"})", "a", ","},
      {R"({"pattern": 1, "minLength": 1, "maxLength": 2})", "ab", "abc"},
      {R"({"pattern": "(?=a)a", "maxLength": 1})", "b", "bb"},
      {R"({"type": "string", "format": "uuid", "maxLength": 2})", "x", "xyz"},
      {R"({"type": "string", "format": "time"})", "23:59:59.5+01:00", "24:00:00Z"},
      {R"({"type": "string", "format": "email"})", "a.b@c.d", "a@b"},
  }));
  INFO(schema);
  // std::regex reads bytes, so the range of characters beyond ASCII is left out.
  std::string pattern = kept_of(schema).at("pattern");
  pattern = std::regex_replace(pattern, std::regex("([^ -~]+-)+[^ -~]+"), "");
  CHECK(std::regex_match(allowed, std::regex(pattern)));
  CHECK_FALSE(std::regex_match(refused, std::regex(pattern)));
}

TEST_CASE("a string is free if xgrammar could not keep its keywords") {
  for (const char* schema :
       {R"({"minLength": 257})", R"({"maxLength": 257})", R"({"type": "string", "format": "uri"})",
        R"({"pattern": "[\\b]"})", R"({"pattern": "[a-\\b]"})", R"({"pattern": "[a-\u00e9]"})",
        R"({"pattern": "a{1x}"})", R"({"pattern": "a{,2}"})"}) {
    INFO(schema);
    CHECK(kept_of(schema) == R"({"type": "string"})"_json);
  }
  CHECK_FALSE(detail::NarrowPattern("")(std::string(1025, 'a')));
  CHECK(detail::NarrowPattern("")("^\xC3\xA9+$") == "([\xC3\xA9]+)");
}

}  // namespace schema_test
