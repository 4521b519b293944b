#include "../support/catch.hpp"
#include "../support/chat.hpp"

// Building a Markup. What a row does with one is in chat_test.cpp and tests/cases/markup.jsonl.
using namespace tokenstop;

namespace {

std::string problem_with(std::vector<Markup::Marker> markers) {
  return error_of(Markup::try_build("a", {{"a", Channel::Answer, std::move(markers)}}));
}

}  // namespace

TEST_CASE("a bad marker is named") {
  CHECK(problem_with({{"<x>", "a"}}) == "no error");
  CHECK_THAT(problem_with({{"<x>", "b"}}), mentions(R"("<x>")") && mentions(R"("b")"));
  CHECK_THAT(problem_with({{"<x>", "a"}, {"", "a"}}), mentions("empty"));
  CHECK_THAT(problem_with({{"<x>", "a"}, {"<x>", "a", true}}), mentions(R"("<x>")"));
  CHECK_THAT(problem_with({{"\n<x>", "a"}}), mentions(R"("\n<x>")") && mentions("blank"));
  CHECK_THAT(problem_with({{"<\xC3", "a"}}), mentions("UTF-8"));
}

TEST_CASE("markers may share a text if the earlier can give way") {
  CHECK(problem_with({{"<x>", "a", false, {"y"}}, {"<x>", "a"}}) == "no error");
  CHECK(problem_with({{"<x>", "a", false, {}, true}, {"<x>", "a"}}) == "no error");
  CHECK_THAT(problem_with({{"<x>", "a"}, {"<x>", "a", false, {"y"}}}), mentions("repeated"));
  CHECK_THAT(problem_with({{"<x>", "a", false, {" "}}}), mentions("is followed by a text that"));
}

TEST_CASE("a bad quote or header is named") {
  const auto problem = [](Channel channel, std::vector<Markup::Quote> quotes,
                          const char* otherwise) {
    return error_of(
        Markup::try_build("a", {{"a"}, {"b", channel, {}, std::move(quotes), otherwise}}));
  };
  CHECK(problem(Channel::Hidden, {}, "a") == "no error");
  CHECK_THAT(problem(Channel::Answer, {}, "a"), mentions("must be hidden"));
  CHECK_THAT(problem(Channel::Hidden, {{"'", "'"}}, "a"), mentions("have no quotes"));
  CHECK_THAT(problem(Channel::Hidden, {}, "b"), mentions("a header too"));
  CHECK_THAT(problem(Channel::Hidden, {}, "c"), mentions("unknown"));
  CHECK_THAT(problem(Channel::Answer, {{"", "'"}}, ""), mentions("quote") && mentions("empty"));
  CHECK_THAT(problem(Channel::Answer, {{"'", ""}}, ""), mentions("has a close that is empty"));
  CHECK_THAT(problem(Channel::Answer, {{"'", "\\", true}}, ""), mentions("backslash"));
  CHECK_THAT(error_of(Markup().with_prefill("a").value().with_prefill("b")), mentions("already"));
}

TEST_CASE("a marker waits for what must follow it, but not for ever") {
  Rules rules;
  rules.markup = Markup(
      "a", {{"a", Channel::Answer, {{"<x>", "b", false, {"go"}}}}, {"b", Channel::Reasoning}});
  const auto channel_after = [&](std::size_t blanks, const char* text) {
    return result_of(rules, {"<x>", {10, std::string(blanks, ' ')}, text}).parts.at(0).channel;
  };
  CHECK(channel_after(509, "go!") == Channel::Reasoning);
  CHECK(channel_after(510, "go!") == Channel::Answer);
  CHECK(channel_after(0, "gone") == Channel::Answer);
}

TEST_CASE("a hidden token in mid-text does not fall back on a leading marker") {
  Rules rules;
  rules.hidden = {9};
  rules.markup =
      Markup("a", {{"a", Channel::Answer, {{"<x>", "b", false, {"go"}}, {"<x>", "b", true}}},
                   {"b", Channel::Reasoning}});
  CHECK(parts_of(result_of(rules, {"Oh ", {9, "<x>"}, "no!"})) == Lines{R"(answer 0 "Oh no!")"});
  CHECK(parts_of(result_of(rules, {{9, "<x>"}, "no!"})) == Lines{R"(reasoning 0 "no!")"});
}

TEST_CASE("a row that must answer masks EOS in its thinking, until it has written a call") {
  Rules rules = qwen3_rules();
  rules.must_answer = true;
  rules.repetition = Repetition{1, 1, 3};
  rules.closing_tokens = {7};
  Stream stream(rules);
  CHECK(stream.masked().empty());
  stream.push(1, "<think>");
  CHECK(stream.masked() == Ids{2});

  SECTION("a call lifts the mask") {
    stream.push(3, "<tool_call>{}</tool_call><think>");
    CHECK(stream.channel() == Channel::Reasoning);
    CHECK(stream.masked().empty());
  }
  SECTION("a loop spends the budget, and counts afresh in the answer") {
    for (const char* piece : {"a", "b", "c"}) stream.push(5, piece);
    CHECK(stream.reasoning_remaining() == 0);
    CHECK(stream.forced() == Ids{7});
    for (const char* piece : {"</think>", "a", "b"}) CHECK_FALSE(stream.push(5, piece).reason);
    CHECK(stream.push(5, "c").reason == Reason::Repetition);
  }
}

TEST_CASE("a bad section is named") {
  CHECK_THAT(error_of(Markup::try_build("b", {{"a"}})), mentions(R"("b")"));
  CHECK_THAT(error_of(Markup::try_build("a", {{"a"}, {"a"}})), mentions(R"("a")"));
  CHECK_THAT(error_of(Markup::try_build("a", {})), mentions(R"("a")"));
  CHECK_THROWS_WITH(Markup("b", {{"a"}}), mentions("Markup: "));
}

TEST_CASE("a markup may reach each limit, and not pass it") {
  CHECK(problem_with({{std::string(256, 'x'), "a"}}) == "no error");
  CHECK_THAT(problem_with({{std::string(257, 'x'), "a"}}), mentions("limit of 256"));

  std::vector<Markup::Marker> markers;
  while (markers.size() < 1024) markers.push_back({std::to_string(markers.size()), "a"});
  CHECK(problem_with(markers) == "no error");
  markers.push_back({"more", "a"});
  CHECK_THAT(problem_with(markers), mentions("limit of 1024"));

  std::vector<Markup::Section> sections;
  while (sections.size() < 256) sections.push_back({std::to_string(sections.size())});
  CHECK(Markup::try_build("0", sections));
  sections.push_back({"more"});
  CHECK_THAT(error_of(Markup::try_build("0", sections)), mentions("limit of 256"));
}

TEST_CASE("an unknown preset's error lists the known ones") {
  const std::string error = error_of(Markup::try_preset("qwen"));
  CHECK_THAT(error, mentions(R"("qwen")"));
  REQUIRE(Markup::preset_names().size() == 42);
  for (const auto name : Markup::preset_names()) CHECK_THAT(error, mentions(std::string(name)));
  CHECK_THROWS_WITH(Markup::preset("qwen"), error);
}

TEST_CASE("a markup starts where the prompt leaves off") {
  const Markup markup = Markup::preset("qwen3");
  CHECK(markup.after("").start().name == "answer");
  CHECK(markup.after("<|im_start|>assistant\n<think>\n").start().name == "thinking");
  CHECK(markup.after("<think>\n\n</think>\n\n").start().name == "answer");
  CHECK(markup.after("<think>").after("So: <tool_call>").start().name == "call");
  CHECK(markup.after("</think><thin").start().name == "answer");
  CHECK(markup.start().name == "answer");
}

TEST_CASE("copies of a markup share its sections, and a move leaves them in place") {
  Markup markup = Markup::preset("qwen3");
  const Markup moved = std::move(markup);  // NOLINT(performance-move-const-arg)
  CHECK(&moved.sections() == &Markup::preset("qwen3").after("<think>").sections());
  CHECK(markup.start().name == "answer");  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("with the default markup, all text is one answer") {
  Rules rules;
  rules.markup = Markup();
  CHECK(parts_of(result_of(rules, {"\n<think>", "a"})) == Lines{R"(answer 0 "\n<think>a")"});
}

TEST_CASE("rules that cannot go together are named") {
  const auto problem = [](const Rules<>& rules) { return std::string(rules.check()->what()); };
  Rules rules;
  rules.max_reasoning_tokens = 5;
  CHECK(problem(rules) == "Rules: max_reasoning_tokens needs a markup");
  rules.markup = Markup();
  CHECK(problem(rules) == "Rules: max_reasoning_tokens needs closing_tokens");
  rules.closing_tokens = Ids(257, 1);
  CHECK(problem(rules) == "Rules: closing_tokens is past the limit of 256 ids");
  rules.closing_tokens.pop_back();
  CHECK_FALSE(rules.check());
}

TEST_CASE("a TokenSet tells apart ids that share their low bits") {
  const TokenSet<std::int64_t> set = {70000, -1, 5, 5};
  CHECK(list_of(set) == std::vector<std::int64_t>{-1, 5, 70000});
  for (const std::int64_t id : set) {
    CHECK(set.contains(id));
    CHECK_FALSE(set.contains(id + 65536));
    CHECK_FALSE(set.contains(id + 1));
  }
  CHECK_FALSE(TokenSet().contains(0));
  CHECK(TokenSet(Ids()).empty());
}
