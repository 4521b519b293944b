// tests/external/grammar/walk_test.py walks these tags under xgrammar itself.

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
