// Work is counted by callouts that are written into a pattern, so it must be read as PCRE2 reads
// it.
#include <random>
#include <set>

#include "../support/catch.hpp"
#include "run.hpp"
#include "whole_text.hpp"

namespace {

namespace regex = tokenstop::detail::regex;

std::string odd_pattern(unsigned seed) {
  static const Strings parts = {
      // clang-format off
      "a", "a", "b", "é", "1", " ", "#", "\n", "-", "^", ",", "{", "}", "]", ":", "<", ">", "'",
      "(", "(", ")", ")", ")", "(?:", "(?|", "(?>", "(?=", "(?!", "(?<=", "(?<n>", "(?'m'", "(?#",
      "(?x)", "(?-x)", "(?x:", "(?^)", "(?i)", "(?(1)", "(?(?=a)", "(?1)", "(?C7)", "|", "[", "[",
      "[^", "[:alpha:]", "[[:<:]]", "\\", "\\Q", "\\E", "\\c", "\\x", "\\x{61}", "\\o{141}", "\\0",
      "\\N", "\\N{U+61}", "\\pL", "\\p{Ll}", "\\1", "\\g1", "\\g{1}", "\\k<n>", "\\b", "\\w", ".",
      "*", "+", "?", "{2}", "{1,}", "{0,2}", "{ 1, 2 }", "\xE2\x80\xA8"
      // clang-format on
  };
  std::mt19937 random(seed);
  std::string pattern;
  for (auto left = 2 + random() % 7; left > 0; --left) pattern += parts[random() % parts.size()];
  return pattern;
}

/// Where PCRE2 finds an item, other than an option or the end.
std::set<std::size_t> positions_in(const std::string& pattern) {
  std::set<std::size_t> positions;
  const auto record = [](pcre2_callout_enumerate_block* block, void* data) {
    static_cast<std::set<std::size_t>*>(data)->insert(block->pattern_position);
    return 0;
  };
  const auto code = regex::compile(pattern, regex::options_for(pattern) | PCRE2_AUTO_CALLOUT).code;
  pcre2_callout_enumerate(code.get(), record, &positions);
  for (const std::string option : {"(?x)", "(?-x)", "(?^)", "(?i)", "(?)", "(?-)"}) {
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern.compare(at, option.size(), option) == 0) positions.erase(at);
    }
  }
  positions.erase(pattern.size());
  return positions;
}

}  // namespace

TEST_CASE("odd syntax is read as PCRE2 reads it, and keeps its meaning") {
  const bool can_enumerate = PCRE2_MINOR != 45 && PCRE2_MINOR != 46;
  const std::string text = "b aab#1-a{2}\n]é aaA:ab,<a> 1a^bb";
  std::size_t accepted = 0;
  for (unsigned seed = 0; seed < 10000; ++seed) {
    const std::string pattern = odd_pattern(seed);
    CAPTURE(pattern);
    const std::string error = error_of(tokenstop::compile_regex({pattern}));
    REQUIRE_THAT(error, !mentions("cannot be used"));
    if (error != "no error") continue;
    ++accepted;

    if (can_enumerate && !regex::contains(pattern, "(?C")) {
      std::set<std::size_t> missed = positions_in(pattern);
      for (const auto& item : regex::ItemReader().read(pattern)) missed.erase(item.position);
      REQUIRE(missed.empty());
    }
    const auto result = run(rules_with({pattern}), {text});
    if (result.reason == tokenstop::Reason::Error) continue;  // a call that never ends
    const auto match = whole_text::first_match({pattern}, text);
    REQUIRE(result.text == (match ? text.substr(0, match->start) : text));
    REQUIRE(result.stop_string == (match ? text.substr(match->start, match->length) : ""));
  }
  CHECK(accepted > 1000);
}
