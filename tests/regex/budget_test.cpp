#include "../support/catch.hpp"
#include "costly_patterns.hpp"
#include "run.hpp"

namespace {

using tokenstop::Reason;

/// One line, in words so long that 1,024 bytes hold fewer than 200.
std::string prose(std::size_t bytes) {
  return repeat("Delegates from nineteen countries, the Dean says, postponed it ", bytes / 60 + 1)
      .substr(0, bytes);
}

void check_never_stops(const tokenstop::Rules<>& rules, const std::string& text) {
  for (const std::size_t bytes : {std::size_t{1}, std::size_t{4}, std::size_t{64}, text.size()}) {
    CAPTURE(bytes);
    const auto result = run(rules, cut_every(bytes, text));
    CHECK(result.reason == Reason::Length);
    CHECK(result.text == text);
  }
}

/// How many of `pieces` a row takes without an error.
std::size_t pieces_taken(const tokenstop::Rules<>& rules, const Strings& pieces) {
  tokenstop::Stream stream(rules);
  std::size_t taken = 0;
  while (taken < pieces.size() && stream.push(1, pieces[taken]).reason != Reason::Error) ++taken;
  return taken;
}

}  // namespace

TEST_CASE("a costly pattern ends its row as an error") {
  for (const CostlyPattern& costly : costly_patterns()) {
    for (const std::string& pattern : {costly.pattern, interpreted + costly.pattern}) {
      CAPTURE(costly.name, pattern);
      tokenstop::Stream stream(rules_with({pattern}));
      stream.push(1, costly.text());
      stream.finish(Reason::Length);
      CHECK(stream.reason() == Reason::Error);
      CHECK_THAT(std::string(stream.message()), mentions("stop_regex"));
    }
  }
}

TEST_CASE("a pattern that is costly at every token ends its row at the first") {
  for (const char* pattern :
       {"(?(?=a)|)(?:|){0,1900}\\d", "(?(?=a)|)(?:){0,1800}\\x01", "(?:|){12}(?!)."}) {
    CAPTURE(pattern);
    CHECK(pieces_taken(rules_with({pattern}), cut_every(4, "Hello 1")) == 0);
  }
}

TEST_CASE("a row saves its budget for a costly token, up to a cap") {
  const auto is_paid_for = [](std::size_t quiet_bytes, const char* pattern) {
    return run(rules_with({pattern}), {repeat(" ", quiet_bytes), "a"}).reason != Reason::Error;
  };
  CHECK_FALSE(is_paid_for(1, "a(?:|){16}(?!)"));
  CHECK(is_paid_for(1000, "a(?:|){16}(?!)"));
  CHECK_FALSE(is_paid_for(100000, "a(?:|){21}(?!)"));
}

TEST_CASE("the budget is for all the patterns together") {
  const std::string quadratic = "(?:\\d)+[:;]";
  const std::string line = repeat("1", 500) + "\n";
  CHECK(run(rules_with({quadratic}), Strings(8, line)).reason == Reason::Length);
  CHECK(run(rules_with(Strings(32, quadratic)), {line}).reason == Reason::Error);
}

TEST_CASE("matches that are passed over earn nothing") {
  tokenstop::Rules rules = rules_with({"(?:\\d(?=\\d*+))+"});
  const std::string line = repeat("1", 500) + "\n";
  CHECK(run(rules, {line}).reason == Reason::StopString);
  rules.min_tokens = 1;
  CHECK(run(rules, {line}).reason == Reason::Error);
}

TEST_CASE("an ordinary pattern stays within budget on long lines, in pieces of any size") {
  const std::string pattern =
      GENERATE(R"((?:\S+\s+){200})", R"(END|.*\n\n)", R"(([\s\S]*?)END)", "(.+)END",
               R"((?:\w+\W+){1,300}END)", R"(([\s\S]*?)(?:END|STOP|DONE))", R"(((?:.|\n)*?)END)",
               R"(((?:.|\n)*?)(?:END|STOP))", R"((.|\s)*?END)", "(?:(?!END).)*END",
               R"((?i)(?P<answer>.*?)\s*(stop|end):)", ".*the.*END", ".*?the.*?END",
               R"((.+)\s(.+)END)", ".{0,900}END", R"((?:[^.!?]*[.!?]){3})");
  CAPTURE(pattern);
  check_never_stops(rules_with({pattern}), prose(380) + "\n" + prose(670) + "\n" + prose(1300));
}

TEST_CASE("a candidate that stays open costs no more than each token earns") {
  const tokenstop::Rules rules = rules_with({R"(([\s\S]*?)(?:END|STOP))"});
  CHECK(run(rules, cut_every(4, prose(16384))).reason == Reason::Length);
}

TEST_CASE("ordinary patterns stay within budget together") {
  const tokenstop::Rules rules =
      rules_with({"[^\\n]*Answer:", ".+END", "(.*)END", ".*?END", "(?i)[a-z ]+:", "\\n[A-Z]\\w+:"});
  const std::string text = repeat("some words ", 90) + "\n" + repeat("more words ", 300) + "\n";
  CHECK(run(rules, cut_every(4, text)).text == text);
}

TEST_CASE("a paragraph that ends before min_tokens is passed over") {
  tokenstop::Rules rules = rules_with({".*?\\n\\n"});
  rules.min_tokens = 2000;
  check_never_stops(rules, prose(360) + "\n\n" + prose(1200) + "\n\n");
}

TEST_CASE("a huge piece has a budget to match") {
  tokenstop::Rules rules = rules_with({"\\bword\\b"});
  rules.min_tokens = 1;
  const std::string text = repeat("word ", 40000);
  CHECK(run(rules, {text, "word."}).text == text);
}
