// tests/external/grammar/walk_test.py walks these tags under xgrammar itself.

#include <fmt/ranges.h>

#include <regex>

#include "../support/catch.hpp"
#include "../support/replies.hpp"

namespace constraint_test {

using namespace replies;

std::string tag_for(const Json& fields, std::string_view chat_template = "<think><tool_call>",
                    std::string_view prompt = "") {
  return try_request(Api::Chat, fields.dump(), model(chat_template))
      .value()
      .reply(prompt)
      .value()
      .constraint()
      .value_or("");
}

Json requiring(const Json& schema, const std::string& name = "f") {
  return {{"tools", {{{"name", name}, {"parameters", schema}}}}, {"tool_choice", "required"}};
}

TEST_CASE("there is a constraint only if the request narrows the turn") {
  CHECK(tag_for(R"({"tools": [{"name": "f"}]})"_json).empty());
  CHECK(
      tag_for(R"({"tools": [{"name": "f", "strict": true}], "tool_choice": "none"})"_json).empty());
  CHECK(tag_for(R"({"tools": [{"name": "f", "strict": true}], "min_tokens": 3})"_json).empty());
  CHECK(Json::parse(tag_for(R"({"tools": [{"name": "f", "strict": true}]})"_json))["type"] ==
        "structural_tag");
  const std::string allowed = tag_for(R"({"tools": [{"name": "yes"}, {"name": "never"}],
    "tool_choice": {"type": "allowed_tools", "mode": "required", "tools": [{"name": "yes"}]}})"_json);
  CHECK_THAT(allowed, mentions("yes") && !mentions("never"));
}

TEST_CASE("the template chooses the spelling, and the prompt where the thinking stands") {
  const Json fields = requiring(R"({"properties": {"a": {"type": "string"}}})"_json);
  CHECK_THAT(tag_for(fields), mentions(R"({\"name\": \"f\")") && mentions(R"("begin":"<think>")"));
  CHECK_THAT(tag_for(fields, "<tool_call><function="), mentions("<parameter=a>"));
  CHECK_THAT(tag_for(fields, "<tool_call>", "<think>\n"),
             mentions(R"("end":"</think>")") && !mentions(R"("begin":"<think>")"));
  CHECK_THAT(tag_for(fields, "<tool_call>", "<think></think>\n"), !mentions("</think>"));
}

/// The tag in one line: its texts as they are, and a word in capitals for each part that is free.
std::string sketch(const Json& format) {  // NOLINT(misc-no-recursion)
  const auto all = [&](const char* key, const char* between) {
    std::vector<std::string> parts;
    for (const Json& part : format[key]) parts.push_back(sketch(part));
    return fmt::format("{}", fmt::join(parts, between));
  };
  const std::string type = format["type"];
  if (type == "const_string") return format["value"];
  if (type == "sequence") return all("elements", "");
  if (type == "or") return '(' + all("elements", "|") + ')';
  if (type == "optional") return '(' + sketch(format["content"]) + ")?";
  if (type == "tags_with_separator") return '(' + all("tags", "|") + ")+";
  if (type == "repeat")
    return fmt::format("CHAR{{{},{}}}", format["min"].dump(), format["max"].dump());
  if (type != "tag") return type == "any_text" ? "TEXT" : type == "regex" ? "REGEX" : "JSON";
  const Json& end = format["end"];
  return format["begin"].get<std::string>() + sketch(format["content"]) +
         (end.is_array() ? end[0] : end).get<std::string>();
}

std::string sketch_for(const char* family, const Json& fields, std::string_view chat_template = "",
                       std::string_view prompt = "") {
  const auto to = model(chat_template).with_family(ModelFamily::preset(family));
  const Reply reply = try_request(Api::Chat, fields.dump(), to).value().reply(prompt).value();
  return sketch(Json::parse(reply.constraint().value())["format"]);
}

TEST_CASE("each syntax has its own way to write the arguments") {
  const Json fields = requiring(R"({"required": ["b"], "properties": {"a": {"type": "integer"},
    "b": {"type": "string", "maxLength": 9}, "c d": {"type": ["boolean", "null"]}}})"_json);
  const auto [family, chat_template,
              written] = GENERATE(table<const char*, const char*, const char*>({
      {"qwen3", "", R"({("a": JSON, )?"b": "CHAR{0,9}"(, ("c d": JSON|"c d": JSON))?})"},
      {"qwen3", "<function=", "(<parameter=a>\nJSON\n</parameter>\n)?<parameter=b>\nCHAR{0,9}\n"},
      {"qwen3", "</arg_key><arg_value>", "<arg_key>b</arg_key><arg_value>CHAR{0,9}</arg_value>"},
      {"pythonic", "", R"(f((a=JSON, )?b="CHAR{0,9}"(, ("c d"=None|"c d"=REGEX))?))"},
      {"gemma4", "", R"(call:f{(a:JSON,)?b:<|"|>CHAR{0,9}<|"|>(,("c d":JSON|"c d":JSON))?})"},
      {"minicpm5", "", R"(<param name="b"><![CDATA[CHAR{0,9}]]></param>)"},
      {"kimi", "", "<|tool_call_begin|>functions.f:REGEX<|tool_call_argument_begin|>{"},
      {"mistral", "[ARGS][CALL_ID]", "[TOOL_CALLS]f[CALL_ID]REGEX[ARGS]{"},
  }));
  CHECK_THAT(sketch_for(family, fields, chat_template), mentions(written));
}

TEST_CASE("a raw value is bounded as its schema says, and a key that cannot be read is left out") {
  const auto written = [](const Json& key, const char* schema) {
    return sketch_for("qwen3", requiring({{"properties", {{key, Json::parse(schema)}}}}),
                      "<function=");
  };
  CHECK_THAT(written("a", "{}"), mentions("a>\nTEXT\n<"));
  CHECK_THAT(written("a", R"({"pattern": "^x$"})"), mentions("a>\nREGEX\n<"));
  CHECK_THAT(written("a", R"({"minLength": 2, "maxLength": 999})"), mentions("\nCHAR{2,2}TEXT\n"));
  CHECK_THAT(written("a", R"({"enum": ["x", "</parameter>"]})"), mentions("a>\nx\n<"));
  for (const std::string& key :
       std::vector<std::string>{"a>b", " a", "</parameter>", std::string(257, 'a')})
    CHECK_THAT(written(key, "{}"), mentions("<function=f>\n</function>"));
}

TEST_CASE("a turn has as many calls, and such an answer, as the request allows") {
  Json fields = requiring(Json::object());
  CHECK_THAT(sketch_for("qwen3", fields), mentions("</tool_call>)+"));
  fields["parallel_tool_calls"] = false;
  CHECK_THAT(sketch_for("qwen3", fields), !mentions(")+"));

  const Json object = R"({"response_format": {"type": "json_object"}})"_json;
  CHECK(sketch_for("qwen3", object, "<think>") == "(<think>TEXT</think>)?REGEXJSON");
  CHECK(sketch_for("plain", object) == "REGEXJSON");
  CHECK_THAT(sketch_for("harmony", object, "", "<|start|>assistant"),
             mentions("analysis<|message|>TEXT<|end|>") && mentions("final<|message|>JSON"));
  CHECK(sketch_for("harmony", object, "", "<|start|>assistant<|channel|>final<|message|>") ==
        "JSON");

  const Json strict = R"({"tools": [{"name": "f", "strict": true}]})"_json;
  CHECK_THAT(sketch_for("qwen3", strict), mentions("(TEXT(<tool_call>"));
  CHECK_THAT(sketch_for("pythonic", strict), mentions("REGEX([(f())+]|TEXT)"));
  CHECK_THAT(sketch_for("harmony", strict, "", "<|start|>assistant"),
             mentions("functions.f ") && !mentions(")+"));
}

TEST_CASE("a client's names and schemas stay data") {
  const char* const name = R"($arguments"}$id)";
  const Json schema = {{"properties", {{"$value\"}", {{"enum", {"\"}]", "$key"}}}}}}};
  CHECK_THAT(Json::parse(tag_for(requiring(schema, name))).dump(),
             mentions(R"($arguments\\\"}$id)"));
  CHECK_THAT(Json::parse(tag_for(requiring(schema), "<tool_call><function=")).dump(),
             mentions(R"(<parameter=$value\"}>)"));
}

TEST_CASE("a tag is linear in its request, whatever the references") {
  const std::string chat_template = GENERATE("<tool_call>", "<tool_call><function=");
  std::vector<std::size_t> sizes;
  for (const int count : {8, 80}) {
    Json schema;
    for (int at = 0; at < count; ++at) {
      const Json next = {{"$ref", "#/$defs/" + std::to_string(at + 1)}};
      schema["properties"][std::to_string(at)] = next;
      schema["$defs"][std::to_string(at)] = {
          {"anyOf", {next, next, {{"items", next}}, {{"$ref", "#"}}}}};
    }
    sizes.push_back(tag_for(requiring(schema), chat_template).size());
  }
  CHECK(sizes[1] < 12 * sizes[0]);
}

TEST_CASE("a pattern is narrowed so that it spells no tag, and is dropped if xgrammar lacks it") {
  const detail::NarrowPattern narrow("<");
  const auto allows = [&](const char* pattern, const char* text) {
    return std::regex_match(text, std::regex(*narrow(pattern)));
  };
  CHECK((allows(R"(^[ -~]+\d$)", "a>1") && !allows(R"(^[ -~]+\d$)", "a<1") &&
         !allows(R"(^\W$)", "<")));
  CHECK((allows("^(?:a|<b>){2}?$", "a<b>") && !allows(R"(^[^\w-]$)", "-")));
  CHECK(narrow("^[a-c]+$", "{1,5}") == "([a-c]{1,5})");
  CHECK(narrow("^a") == "([a])" + narrow.any() + '*');
  for (const char* pattern :
       {"(?=a)", R"(\bx)", R"((a)\1)", "a{1,5000}", "(", ")", "[a", "*", "a{", "\\", "a{,", ""})
    CHECK(!narrow(pattern));
}

TEST_CASE("a date has the 29th of February only in a leap year") {
  const auto schema = nlohmann::ordered_json::parse(R"({"format": "date"})");
  const std::regex date(*detail::pattern_of({{&schema}}, detail::NarrowPattern("")));
  for (const char* day : {"2024-02-29", "2000-02-29", "2023-02-28", "2023-12-31"})
    CHECK(std::regex_match(day, date));
  for (const char* day : {"2023-02-29", "1900-02-29", "2024-02-30", "2024-04-31"})
    CHECK_FALSE(std::regex_match(day, date));
}

}  // namespace constraint_test
