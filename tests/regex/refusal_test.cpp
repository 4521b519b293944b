#include "../support/catch.hpp"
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

TEST_CASE("ranges that are slow to compile are limited across all the patterns") {
  using tokenstop::compile_regex;
  CHECK(error_of(compile_regex(Strings(16, "(?i)[一-龥]"))) == "no error");
  CHECK(error_of(compile_regex(Strings(32, "[ -\\x{10FFFF}]"))) == "no error");
  CHECK(error_of(compile_regex(Strings(32, "(?i)[a-zа-я]"))) == "no error");
  CHECK_THAT(error_of(compile_regex(Strings(17, "(?si:[一-龥])"))), mentions("ranges"));
  CHECK_THAT(error_of(compile_regex({"(?i)[" + repeat(" -\\x{10FFFF}", 17) + "]"})),
             mentions("ranges"));
}

TEST_CASE("a refusal prints a client's pattern safely") {
  CHECK_THAT(error_of(tokenstop::compile_regex({"\x1B\xFF"})), mentions("\"\\x1b\\xff\""));
}
