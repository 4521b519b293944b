#include <stdexcept>

#include "../support/catch.hpp"
#include "../support/chat.hpp"

using namespace tokenstop;

namespace {

/// Matches a run of digits, so it knows of a match only once the run is over.
Finding find_number(std::string_view text, bool ended) {
  const std::size_t start = std::min(text.find_first_of("0123456789"), text.size());
  const std::size_t end = std::min(text.find_first_not_of("0123456789", start), text.size());
  if (start == end || (end == text.size() && !ended)) return Finding::hold(end - start);
  return Finding::match(start, end - start);
}

Rules<> with_finder(Finder finder, Rules<> rules = {}) {
  rules.finders.push_back(std::move(finder));
  return rules;
}

/// Logs what it is shown, with a $ after the end, and holds nothing.
Finder spy(Lines& shown) {
  return [&shown](std::string_view text, bool ended) {
    shown.push_back(std::string(text) + (ended ? "$" : ""));
    return Finding::hold(0);
  };
}

}  // namespace

TEST_CASE("a finder's match is held, and then cut or kept as a stop string is") {
  Rules rules = with_finder(find_number);
  rules.include_stop = GENERATE(false, true);
  Stream stream(rules);
  CHECK(stream.push(10, "a1").text == "a");
  CHECK(stream.push(11, "2").empty());
  const auto last = stream.push(12, "b");
  CHECK(last.text == (rules.include_stop ? "12" : ""));
  CHECK(list_of(last.tokens) == (rules.include_stop ? Ids{11} : Ids{}));
  CHECK(last.reason == Reason::StopString);
  CHECK(last.stop_string == "12");
}

TEST_CASE("a match that is found at the row's end outranks that ending") {
  Rules rules = with_finder(find_number);
  rules.eos = {2};
  CHECK(result_of(rules, {"a1", {2, ""}}).stop_string == "1");
  CHECK(result_of(rules, {"a1"}).stop_string == "1");
  rules.stop_strings = {"2"};
  CHECK(result_of(rules, {"a12"}).stop_string == "1");
}

TEST_CASE("a finder is shown all that it held, though a stop sequence then drops some of that") {
  Lines shown;
  Rules rules = with_finder([&](std::string_view text, bool ended) {
    shown.push_back(std::string(text) + (ended ? "$" : ""));
    return Finding::hold(text.size());
  });
  rules.stop_tokens = {{7, 8}};
  const auto result = result_of(rules, {"a", {7, "b"}, {8, "c"}});
  CHECK(shown == Lines{"a", "ab", "ab$"});
  CHECK(fmt::format("{}", result) == R"("a" [10], ended by stop_tokens [7, 8] at token 3)");

  rules.finders = {find_number};
  CHECK(result_of(rules, {"a1", {7, "2"}, {8, "3"}}).stop_string == "12");
}

TEST_CASE("the model's message is kept when a late match outranks its ending") {
  BatchDecodeLoop loop([](auto& batch) {
    batch[0].emit(10, "a1");
    batch[0].finish(Reason::Error, "device lost");
  });
  loop.add(with_finder(find_number));
  const auto result = loop.run().at(0);
  CHECK(result.reason == Reason::StopString);
  CHECK(result.message == "device lost");
}

TEST_CASE("a match that ends in an unarmed token is passed over") {
  Rules rules = with_finder(find_number);
  rules.min_tokens = 1;
  CHECK(result_of(rules, {"12 3", "4 "}).text == "12 ");
}

TEST_CASE("a finder sees whole characters that the stop strings have let through") {
  Lines shown;
  Rules rules = with_finder(spy(shown));
  rules.stop_strings = {"<<"};
  result_of(rules, {"a\xE2\x82", "", "\xAC<", "\xFF"});
  CHECK(shown == Lines{"a", "\xE2\x82\xAC", "<\xEF\xBF\xBD", "$"});
}

TEST_CASE("a match after broken bytes is cut in the right place") {
  const auto result = result_of(with_finder(find_number), {"\xFF\xE2\x82", "a1", "b"});
  CHECK(result.text == "\xEF\xBF\xBD\xEF\xBF\xBD" + std::string("a"));
  CHECK(result.tokens.size() == 2);
}

TEST_CASE("with a markup, a finder sees each answer part and nothing else") {
  Lines shown;
  result_of(with_finder(spy(shown), qwen3_rules()),
            {"<think>a</think>\nb", "c<tool_call>d</tool_call>", "e"});
  CHECK(shown == Lines{"b", "c$", "e", "$"});
}

TEST_CASE("each row, fork and answer part has its own copy of a finder") {
  const Finder second_call = [calls = 0](std::string_view text, bool /*ended*/) mutable {
    return ++calls == 2 && !text.empty() ? Finding::match(0, 1) : Finding::hold(0);
  };
  const Rules rules = with_finder(second_call, qwen3_rules());
  Stream stream(rules);
  stream.push(10, "a");
  CHECK(Stream(stream).push(10, "b").reason == Reason::StopString);
  CHECK_FALSE(Stream(rules).push(10, "b").reason);
  stream.push(10, "<tool_call></tool_call>");
  CHECK_FALSE(stream.push(10, "b").reason);
  stream.reset();
  CHECK_FALSE(stream.push(10, "b").reason);
  CHECK(stream.push(10, "c").stop_string == "c");
}

TEST_CASE("of two finders, the one that cuts first wins, whichever is first in the list") {
  Rules rules =
      with_finder(find_number, with_finder([](std::string_view text, bool /*ended*/) {
                    const std::size_t at = text.find('!');
                    return at == std::string_view::npos ? Finding::hold(0) : Finding::match(at, 1);
                  }));
  if (GENERATE(false, true)) std::swap(rules.finders[0], rules.finders[1]);
  CHECK(result_of(rules, {"a1 !"}).stop_string == "1");
  CHECK(result_of(rules, {"a! 1 "}).stop_string == "!");
}

TEST_CASE("an impossible answer ends the row as Error, and releases nothing that was not cleared") {
  const auto [finding, message] = GENERATE(table<Finding, std::string>({
      {Finding::hold(4), "held 4 bytes of the 3"},
      {Finding::hold(SIZE_MAX), "held"},
      {Finding::match(0, 0), "matched 0 bytes"},
      {Finding::match(3, 1), "from byte 3"},
      {Finding::match(SIZE_MAX, 2), "matched 2 bytes"},
      {Finding::match(0, 2), "whole characters"},
      {Finding::match(2, 1), "whole characters"},
      {Finding::error("out of steps"), "out of steps"},
  }));
  Stream stream(with_finder([answer = finding](std::string_view, bool) { return answer; }));
  const auto delta = stream.push(10, "a\xC3\xA9");
  CHECK(delta.reason == Reason::Error);
  CHECK(delta.text.empty());
  CHECK_THAT(std::string(stream.message()), mentions(message));
}

TEST_CASE("a hold that ends inside a character holds all of it") {
  Stream stream(with_finder([](std::string_view, bool) { return Finding::hold(1); }));
  CHECK(stream.push(10, "a\xC3\xA9").text == "a");
  CHECK(stream.finish(Reason::Length).text == "\xC3\xA9");
}

TEST_CASE("a finder that throws ends its own row, and no other") {
  Loop loop{CountingModel()};
  loop.add(with_finder([](std::string_view text, bool /*ended*/) {
    return text == "a" ? Finding::hold(0) : throw std::runtime_error("no such state");
  }));
  loop.add(capped_at(3));
  const auto results = loop.run();
  CHECK(results[0].reason == Reason::Error);
  CHECK(results[0].message == "no such state");
  CHECK(results[0].text == "a");
  CHECK(results[1].text == "abc");
}

TEST_CASE("a finder sees what a stop string held, once a marker has come") {
  Rules rules;
  rules.markup = Markup("x", {{"x", Channel::Answer, {{"<m>", "x"}}}});
  rules.stop_strings = {"ab"};
  rules.finders = {[](std::string_view text, bool /*is_last*/) {
    return text == "a" ? Finding::match(0, 1) : Finding::hold(0);
  }};
  Stream stream(rules);
  CHECK(!stream.push(1, "a").reason);
  CHECK(stream.push(1, "<m>").reason == Reason::StopString);
}

TEST_CASE("finders exclude raw_bytes") {
  Rules rules = with_finder(find_number);
  rules.raw_bytes = true;
  CHECK_THROWS_WITH(Stream(rules), mentions("raw_bytes"));
}
