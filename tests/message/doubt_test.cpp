// What the seeded damage test does not reach: tests/cases/calls_in_doubt.jsonl has each rule.

#include "../support/catch.hpp"
#include "../support/message.hpp"

namespace doubt_test {

using namespace spoken;

std::string said(const char* family, const std::string& text, Reason ending = Reason::Stop,
                 TurnStart start = "") {
  Tools tools = usual_tools();
  tools.offered.push_back(
      {"put",
       R"({"properties": {"rows": {"type": "array", "items": {"properties": {"n": {"type": "integer"}}}}}})"_json});
  return Turn{ChatRequest<>::try_build({}, ModelFamily::preset(family), tools, start).value(), text,
              ending}
      .in_any_pieces();
}

const char* const ls = R"(<tool_call>{"name": "ls", "arguments": {}}</tool_call>)";

TEST_CASE("a call in code is text only if that code closes") {
  for (const auto& [open, close] : {std::pair<std::string, std::string>{"```\n", "\n```"},
                                    {"~~~~\n```\n", "\n~~~~"},
                                    {"Say ``", "``."}}) {
    const std::string example = fmt::format("{}{}{}", open, ls, close);
    CHECK(said("qwen3", example) == fmt::format("|{}|", example));
    CHECK_THAT(said("qwen3", open + ls), mentions("|ls{}"));
    CHECK_THAT(said("qwen3", open + ls, Reason::Length), !mentions("|ls{}"));
  }
  CHECK(said("qwen3", ls + std::string("\n```"), Reason::Stop, {"", "```\n"}) ==
        '|' + std::string(ls) + "\n```|");
}

TEST_CASE("nested tags are a list or an object, by the schema") {
  std::string text =
      "@<tool_call>@<invoke "
      "name=\"put\">@<rows>@<item>@<n>1@</n>@</item>@</rows>@</invoke>@</tool_call>";
  detail::replace_all(text, "@", "]<]minimax[>[");
  CHECK(said("minimax-m3", text) == R"(||put{"rows":[{"n":1}]})");
}

/// Only the calls.
std::string calls_in(const char* family, const std::string& text) {
  const std::string message = said(family, text);
  const std::string calls = message.substr(message.rfind('|') + 1);
  return calls.substr(0, calls.find(" malformed"));
}

TEST_CASE("a tag in a raw value is text only if no lost tag explains it") {
  const auto [arguments, call] = GENERATE(table<const char*, const char*>({
      {"<parameter=s>\nuse <parameter=n>1</parameter> so\n</parameter>\n",
       R"(f{"s":"use <parameter=n>1</parameter> so"})"},
      {"<parameter=s>\na\n<parameter=n>\n1\n</parameter>\nb\n</parameter>\n",
       R"(f{"s":"a\n<parameter=n>\n1\n</parameter>\nb"})"},
      {"<parameter=s>\na\n<parameter=n>\n1</parameter> b\n</parameter>\n", ""},
      {"<parameter=s>\na\n<parameter=n>\n1</parameter> "
       "b\n</parameter>\n<parameter=n>\n2\n</parameter>\n",
       R"(f{"s":"a\n<parameter=n>\n1</parameter> b","n":2})"},
      {"<parameter=s>\na</parameter>b\n</parameter>\n", ""},
      {"<parameter=s>\nuse <parameter=n> so\n</parameter>\n", R"(f{"s":"use <parameter=n> so"})"},
      {"<parameter=s>\na\n<parameter=x>\n</parameter>\n", R"(f{"s":"a\n<parameter=x>"})"},
      {"<parameter=n>\n1\n</parameter>\n<parameter=s>\na\n<parameter=n>\n2\n</parameter>\n", ""},
      {"<parameter=s>\na\n<parameter=n>\n1\n</parameter>\n<parameter=n>\n2\n</parameter>\n", ""},
      {"<parameter=s>\n<b>a</b>\n<parameter=n>\n1\n</parameter>\n", R"(f{"s":"<b>a</b>","n":1})"},
      {"<parameter=s>\na</b>\n<parameter=n>\n1\n</parameter>\n", ""},
      {"<parameter=s>\n<parameter=n>\n1\n</parameter>\n", ""},
  }));
  INFO(arguments);
  CHECK(calls_in("qwen3", fmt::format("<tool_call>\n<function=f>\n{}</function>\n</tool_call>",
                                      arguments)) == call);
}

TEST_CASE("a string of Gemma's may lose one quote, if the tool's keys show where") {
  auto [arguments, call] = GENERATE(table<std::string, const char*>({
      {"s:@a,n:1", R"(f{"s":"a","n":1})"},
      {"s:a@,n:1", R"(f{"s":"a","n":1})"},
      {"s:@a,maybe:@b@", R"(f{"s":"a","maybe":"b"})"},
      {"s:@,n:1", ""},
      {"s:a,x:@b@", ""},
      {"s:a@b,n:1", ""},
      {"s:@a@@,s:@b@", ""},
  }));
  INFO(arguments);
  detail::replace_all(arguments, "@", "<|\"|>");
  CHECK(calls_in("gemma4", "<|tool_call>call:f{" + arguments + "}<tool_call|>") == call);
}

TEST_CASE("a value with no closer does not take the call's end") {
  std::string text =
      "<^tool_calls_begin^><steptml:invoke name=\"ls\"><steptml:parameter "
      "name=\"dir\">a</steptml:invoke><^tool_call_end^><^tool_calls_end^>";
  detail::replace_all(text, "^", "\xEF\xBD\x9C");
  CHECK(said("step3", text) == R"(||ls{"dir":"a"})");
  CHECK(said("minicpm5", R"(<function name="ls"></function>])") == "|]|ls{}");
}

TEST_CASE("half an opener is a value's text") {
  CHECK(said("minicpm5",
             R"(<function name="ls"><param name="dir"><![CDATA[<param x]]></param></function>)") ==
        R"(||ls{"dir":"<param x"})");
}

TEST_CASE("a row's segments are all that the model wrote") {
  Rules rules;
  rules.markup = Markup::preset("gemma4");
  rules.hidden = {special_id};
  Stream stream(rules);
  std::string written;
  std::string joined;
  for (const std::string_view piece : {"<|channel>", "thought\n", "Hm", "<channel|>", "\n", "<pad>",
                                       "<|tool_call>", "call:ls{", "<tool_call|>"}) {
    written += piece;
    for (const Segment& segment : stream.push(piece[0] == '<' ? special_id : 1, piece).segments)
      joined += segment.text;
  }
  for (const Segment& segment : stream.finish(Reason::Stop).segments) joined += segment.text;
  CHECK(joined == written);
}

}  // namespace doubt_test
