#include <future>

#include "../support/catch.hpp"
#include "random_cases.hpp"
#include "run.hpp"
#include "whole_text.hpp"

namespace {

using tokenstop::Reason;

struct Outcome {
  std::string text;
  std::string stop;  // empty if nothing matches
};

void check_however_cut(const Strings& patterns, const std::string& text, const Outcome& expected) {
  const tokenstop::Rules rules = rules_with(patterns);
  for (const std::size_t bytes : {std::size_t{1}, std::size_t{3}, std::size_t{64}, text.size()}) {
    CAPTURE(patterns, bytes);
    const auto result = run(rules, cut_every(bytes, text));
    CHECK(result.reason == (expected.stop.empty() ? Reason::Length : Reason::StopString));
    CHECK(result.text == expected.text);
    CHECK(result.stop_string == expected.stop);
  }
}

}  // namespace

TEST_CASE("only what may still match is held") {
  tokenstop::Stream stream(rules_with({"\\d{3}-\\d{4}"}));
  CHECK(stream.push(1, "Call 555").text == "Call ");
  CHECK(stream.push(1, "-x 555").text == "555-x ");
  CHECK(stream.push(1, "-01").text.empty());
  CHECK(stream.push(1, "00").reason == Reason::StopString);
}

TEST_CASE("of several patterns, the leftmost match wins, then the longest") {
  check_however_cut({"b", "abcd"}, "xabcd", {"x", "abcd"});
  check_however_cut({"b", "abcd"}, "xabcx", {"xa", "b"});
  check_however_cut({"ab", "abc", "a"}, "xabcd", {"x", "abc"});
  check_however_cut({"a|ab"}, "xab", {"x", "a"});
  check_however_cut({}, "xab", {"xab", ""});
}

TEST_CASE("anchors and look-behind see the whole answer") {
  check_however_cut({"^a"}, "bbbbbbbba", {"bbbbbbbba", ""});
  check_however_cut({"(?m)\\n^a"}, "b\na", {"b", "\na"});
  check_however_cut({"(?<=\\bé{3})!"}, "aééé! ééé!", {"aééé! ééé", "!"});
  check_however_cut({"(?<=^a{255})b"}, repeat("a", 255) + "b", {repeat("a", 255), "b"});
  check_however_cut({"(?<=^a{255})b"}, repeat("a", 900) + "b", {repeat("a", 900) + "b", ""});
}

TEST_CASE("a match that PCRE2's shortcuts would miss is found") {
  check_however_cut({"(?=a)b*a+"}, "xa", {"x", "a"});
  check_however_cut({"(.*?)++1"}, "a1", {"a", "1"});
}

TEST_CASE("a class of many ranges works, though PCRE2 10.45 and 10.46 cannot enumerate it") {
  check_however_cut({"第[一二三四五六七八九十]+章"}, "见第十二章。", {"见", "第十二章"});
}

TEST_CASE("a match spans at most 1,024 bytes") {
  const std::string longest = "<" + repeat("a", 1022) + ">";
  check_however_cut({"<a*>"}, "x" + longest + "y", {"x", longest});
  const std::string too_long = "<" + repeat("a", 1023) + ">";
  check_however_cut({"<a*>"}, too_long + "<a>", {too_long, "<a>"});

  SECTION("a candidate is given up one character at a time") {
    check_however_cut({"[\\s\\S]*?END"}, repeat("a", 3000) + "END!",
                      {repeat("a", 1979), repeat("a", 1021) + "END"});
    check_however_cut({"\\d+:"}, repeat("1", 3000) + ":",
                      {repeat("1", 1977), repeat("1", 1023) + ":"});
  }
  SECTION("a candidate of that length matches as if the text ended there") {
    check_however_cut({"<answer>.*</answer>"}, "<answer>4</answer>" + repeat("a", 1100),
                      {"", "<answer>4</answer>"});
    check_however_cut({"a+"}, "b" + repeat("a", 1025), {"b", repeat("a", 1024)});
    check_however_cut({"中+"}, repeat("中", 400), {"", repeat("中", 341)});
    check_however_cut({"<(?!a*>)"}, "<" + repeat("a", 1100) + ">", {"", "<"});
  }
  SECTION("a code fence that is too long is missed, and its end may open a match") {
    const std::string fence = "```\n" + repeat("code\n", 300);
    check_however_cut({"(?s)```.*?```"}, fence + "```\nthen\n```", {fence, "```\nthen\n```"});
  }
  SECTION("look-ahead keeps a candidate open") {
    const std::string text = "<" + repeat("a", 1100) + ">";
    check_however_cut({"<(?=a*>)"}, text, {text, ""});
    check_however_cut({"<a*>", "a"}, text, {"<", "a"});
  }
}

TEST_CASE("random streams stop where one search of the whole text does") {
  std::size_t rows = 0;
  std::size_t stopped = 0;
  std::size_t too_costly = 0;
  for (unsigned seed = 0; seed < 4000; ++seed) {
    RandomCases random(seed);
    Strings patterns = {random.pattern()};
    if (random.below(3) == 0) patterns.push_back(random.pattern());
    if (!tokenstop::compile_regex(patterns)) continue;
    tokenstop::Rules rules = rules_with(patterns);

    for (int round = 0; round < 4; ++round, ++rows) {
      const std::string text = random.text();
      const Strings pieces = random.pieces(text);
      rules.include_stop = random.below(4) == 0;
      rules.min_tokens = random.below(3) == 0 ? random.below(pieces.size() + 1) : 0;
      const auto result = run(rules, pieces);
      if (result.reason == Reason::Error) {
        ++too_costly;
        continue;
      }
      std::size_t unarmed = 0;
      for (std::size_t index = 0; index < rules.min_tokens; ++index)
        unarmed += pieces[index].size();

      CAPTURE(seed, patterns, pieces, rules.min_tokens, rules.include_stop);
      if (const auto match = whole_text::first_match(patterns, text, unarmed)) {
        ++stopped;
        REQUIRE(result.stop_string == text.substr(match->start, match->length));
        REQUIRE(result.text ==
                text.substr(0, match->start + (rules.include_stop ? match->length : 0)));
      } else {
        REQUIRE(result.reason == Reason::Length);
        REQUIRE(result.text == text);
      }
    }
  }
  CHECK(stopped > rows / 4);
  CHECK(too_costly < rows / 100);
}

TEST_CASE("in a long text, each start is searched as if the text ended 1,024 bytes later") {
  std::size_t stopped = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomCases random(seed);
    const std::string pattern = random.far_reaching_pattern();
    if (!tokenstop::compile_regex({pattern})) continue;
    const std::string text = random.text() + repeat("-", 1000 + random.below(30)) + random.text();
    const auto result =
        run(rules_with({pattern}), cut_every(std::size_t{1} << random.below(12), text));
    if (result.reason == Reason::Error) continue;

    CAPTURE(seed, pattern);
    const auto match = whole_text::first_match_within(1024, pattern, text);
    REQUIRE(result.text == (match ? text.substr(0, match->start) : text));
    REQUIRE(result.stop_string == (match ? text.substr(match->start, match->length) : ""));
    if (match) ++stopped;
  }
  CHECK(stopped > 100);
}

TEST_CASE("threads share compiled patterns") {
  const tokenstop::Rules rules = rules_with({"\\b(\\d+)-\\1\\b"});
  std::vector<std::future<bool>> threads;
  for (const char* stop : {"1-1", "22-22", "333-333", "4444-4444"}) {
    threads.push_back(std::async(std::launch::async, [&rules, stop = std::string(stop)] {
      for (int row = 0; row < 200; ++row) {
        if (run(rules, cut_every(1, "5-6 " + stop + " x")).stop_string != stop) return false;
      }
      return true;
    }));
  }
  for (auto& thread : threads) CHECK(thread.get());
}
