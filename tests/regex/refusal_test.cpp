#include "../support/catch.hpp"
#include "costly_patterns.hpp"
#include "run.hpp"

namespace {

void check_refused(const std::string& why, const Strings& patterns) {
  for (const std::string& pattern : patterns) {
    CAPTURE(pattern);
    const std::string error = error_of(tokenstop::compile_regex({"fine", pattern}));
    CHECK_THAT(error, mentions("stop_regex[1]") && mentions(why));
  }
}

}  // namespace

TEST_CASE("a pattern that cannot be a stop is refused, with its place and the cause") {
  check_refused("is invalid at byte", {"(", "a{2,1}", "a\\", "\xFF", "(?<=a+)b"});
  check_refused("empty string", {"", "a*", "a|", "\\b", "(?=a)", "(?<=a)", "^", "(a?)\\1"});
  check_refused("ends in the anchor",
                {"a$", "a\\Z", "a\\z", "(a$)", "a$|b", "a(?:$|\\n)", "((a$|b)|c)+", "a(?=$)",
                 "(?m)a$", "a$(?#note)", "(?x) a $ # note", "\\\\$", "\\Qa\\E$", "a$(?i)"});
  check_refused("uses \\C", {"a\\C"});
  check_refused("uses \\K", {"a\\Kb", "(?#\\Q)a\\Kb", "a(?C1)\\Kb"});
  check_refused("uses \\G", {"\\Ga"});
  check_refused("uses \\X", {"a\\X"});
  check_refused("uses (*", {"(*UTF)a", "(*LIMIT_MATCH=1)a", "a(*SKIP)b", "(*plb:a)b"});
  check_refused("not supported", {"(?xx)[ ]a]", "a(?C'text')"});
  if (PCRE2_MINOR < 43) check_refused("write {0,n}", {"ab{,3}"});
  check_refused("inside a look-behind", {"(?<=(?<=a)b)c", "(?<!(?:x(?<!a)))c", "((?<=a)b)(?<=(?1))",
                                         "(?<=\\Q)\\E(?<=a))b"});
  check_refused("more than 255 characters", {"(?<=a{256})b"});
}

TEST_CASE("text that only looks like something refused is accepted") {
  for (const char* pattern :
       {"a\\$", "a[$]", "\\Qa$", "\\Q\\K(*F)\\E", "\\\\K", "[(*]a", "\\(*a", "a(?#\\K$)",
        "(?m)a$\\n", "(a$|b)\\n", "(?<=a)(?<!b)c", "(?<=\\Q(\\E)a(?<=a)", "(?<=a{255})b", "a\\{,3}",
        "\\{(?:[^{}]|(?R))*\\}"}) {
    CAPTURE(pattern);
    CHECK(error_of(tokenstop::compile_regex({pattern})) == "no error");
  }
}

TEST_CASE("the number and length of patterns are limited") {
  using tokenstop::compile_regex;
  CHECK(error_of(compile_regex(Strings(32, std::string(256, 'a')))) == "no error");

  tokenstop::Limits limits;
  limits.max_patterns = limits.max_pattern_bytes = 1000;
  CHECK_THAT(error_of(compile_regex(Strings(33, "a"), limits)), mentions("the limit is 32"));
  CHECK_THAT(error_of(compile_regex({std::string(257, 'a')}, limits)), mentions("limit is 256"));

  limits.max_patterns = limits.max_pattern_bytes = 1;
  CHECK_THAT(error_of(compile_regex({"a", "b"}, limits)), mentions("2 patterns"));
  CHECK_THAT(error_of(compile_regex({"ab"}, limits)), mentions("2 bytes"));
}

TEST_CASE("what is slow to compile is limited across all the patterns") {
  using tokenstop::compile_regex;
  for (const Strings& list : slow_lists()) CHECK(error_of(compile_regex(list)) == "no error");
  CHECK(error_of(compile_regex(Strings(16, "(?i)[一-龥]"))) == "no error");
  CHECK(error_of(compile_regex(Strings(16, "(?i)[\\x{1F600}-\\x{1F64F}]"))) == "no error");
  CHECK(error_of(compile_regex(Strings(32, "(?i:a)[ -\\x{10FFFF}]"))) == "no error");
  CHECK(error_of(compile_regex(Strings(32, "(?i)[a-zа-я]"))) == "no error");
  for (const std::string last : {"\\x{10FFFF}", "\xF4\x8F\xBF\xBF", "\\\xF4\x8F\xBF\xBF",
                                 "\\o{4177777}", "\\E\\x{10FFFF}"}) {
    CHECK_THAT(error_of(compile_regex(Strings(3, "(?si:[ -" + last + "])"))), mentions("ranges"));
  }
  check_refused("256 group calls", {"a(?R){20000}", "(a)(?1){8000}", "(a)(?:(?:\\g<1>){20}){20}"});
  CHECK_THAT(error_of(compile_regex(Strings(32, "(a)(?1){9}"))), mentions("256 group calls"));
}

TEST_CASE("a refusal prints a client's pattern safely") {
  CHECK_THAT(error_of(tokenstop::compile_regex({"\x1B\xFF"})), mentions("\"\\x1b\\xff\""));
}
