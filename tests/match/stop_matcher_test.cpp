#include <tokenstop/stop_matcher.hpp>

#include "../support/catch.hpp"

using namespace tokenstop;

TEMPLATE_TEST_CASE("a mismatch may begin the next match", "", std::int8_t, std::uint16_t,
                   std::int32_t, std::uint64_t) {
  using List = std::vector<TestType>;
  StopMatcher<TestType> matcher({{1, 2}});
  CHECK(matcher.push(1).released.empty());
  CHECK(list_of(matcher.push(1).released) == List{1});
  const auto last = matcher.push(2);
  CHECK(last.released.empty());
  CHECK(list_of(last.stop) == List{1, 2});
}

TEST_CASE("the stop that ends first wins, and then the longest, in any order") {
  const auto [first, second, input, released, stop] =
      GENERATE(table<std::string, std::string, std::string, std::string, std::string>(
          {{"END", "N", " END", " E", "N"},
           {"bc", "abc", "xabc", "x", "abc"},
           {"13", "2", "12", "1", "2"}}));
  for (const auto& stops : {StopSet<char>{first, second}, StopSet<char>{second, first, second}}) {
    StopMatcher matcher(stops);
    const auto output = matcher.push(input);
    CHECK(output.released == released);
    CHECK(output.stop == stop);
  }
}

TEST_CASE("the matcher holds just the longest suffix that may begin a stop") {
  StopMatcher<char> matcher({"aab", "ac"});
  CHECK(matcher.push("xaaa").released == "xa");
  CHECK(matcher.held() == "aa");
  CHECK(matcher.push("").released.empty());
  CHECK(matcher.push('x').released == "aax");
}

TEST_CASE("after a match the matcher takes nothing until it is reset") {
  StopMatcher<char> matcher({"ab"});
  CHECK(matcher.push("xabyz").consumed == 3);
  CHECK(matcher.matched());
  CHECK(matcher.push("more").consumed == 0);
  CHECK(matcher.push_unarmed("more").consumed == 0);
  CHECK(matcher.flush().empty());
  matcher.reset();
  CHECK(matcher.push("ya").released == "y");
  matcher.reset();
  CHECK(matcher.push("b").released == "b");
}

TEST_CASE("flush releases what is held, and no match begins in it") {
  StopMatcher<char> matcher({"ab"});
  matcher.push("a");
  CHECK(matcher.flush() == "a");
  CHECK(matcher.push("b").released == "b");
  CHECK_FALSE(matcher.matched());
}

TEST_CASE("a match in unarmed input is passed over, and may overlap the next") {
  StopMatcher<char> matcher({"aa"});
  const auto unarmed = matcher.push_unarmed("aa");
  CHECK(unarmed.released == "a");
  CHECK(unarmed.consumed == 2);
  CHECK_FALSE(unarmed.matched());
  CHECK_FALSE(matcher.push("").matched());
  CHECK(matcher.push_unarmed('a').released == "a");
  CHECK(matcher.push('a').matched());
}
