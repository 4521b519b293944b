#include "../support/catch.hpp"
#include "costly_patterns.hpp"
#include "run.hpp"

TEST_CASE("a costly pattern ends its row as an error") {
  for (const CostlyPattern& costly : costly_patterns()) {
    CAPTURE(costly.name);
    tokenstop::Stream stream(rules_with({costly.pattern}));
    stream.push(1, costly.text());
    stream.finish(tokenstop::Reason::Length);
    CHECK(stream.reason() == tokenstop::Reason::Error);
    CHECK_THAT(std::string(stream.message()), mentions("stop_regex"));
  }
}

TEST_CASE("the budget is one token's, for all the patterns together") {
  const std::string quadratic = "(\\d+):";
  const std::string line = repeat("1", 500) + "\n";
  CHECK(run(rules_with({quadratic}), Strings(32, line)).reason == tokenstop::Reason::Length);
  CHECK(run(rules_with(Strings(32, quadratic)), {line}).reason == tokenstop::Reason::Error);
}

TEST_CASE("matches that are passed over do not refill the budget") {
  tokenstop::Rules rules = rules_with({"(?:\\d(?=\\d*+))+"});
  const std::string line = repeat("1", 500) + "\n";
  CHECK(run(rules, {line}).reason == tokenstop::Reason::StopString);
  rules.min_tokens = 1;
  CHECK(run(rules, {line}).reason == tokenstop::Reason::Error);
}

TEST_CASE("ordinary patterns stay within budget on long lines") {
  const tokenstop::Rules rules =
      rules_with({"[^\\n]*Answer:", ".+END", "(.*)END", ".*?END", "(?i)[a-z ]+:", "\\n[A-Z]\\w+:"});
  const std::string text = repeat("some words ", 90) + "\n" + repeat("more words ", 300) + "\n";
  const auto result = run(rules, cut_every(4, text));
  CHECK(result.reason == tokenstop::Reason::Length);
  CHECK(result.text == text);
}

TEST_CASE("a huge piece has a budget to match") {
  tokenstop::Rules rules = rules_with({"\\bword\\b"});
  rules.min_tokens = 1;
  const std::string text = repeat("word ", 40000);
  CHECK(run(rules, {text, "word."}).text == text);
}
