#pragma once

#include <string>
#include <vector>

#include "run.hpp"

/// The worst found for each way in which PCRE2 can be made to work. tests/regex/worst_case.cpp
/// times them.
struct CostlyPattern {
  std::string name;
  std::string pattern;
  std::string character;

  std::string text() const { return repeat(character, 1000 / character.size()) + "!\n"; }
};

/// Matches nothing, but makes a pattern too large to be given to the JIT.
inline const std::string interpreted = "(?:(?:bc){1700}){0}";

inline std::vector<CostlyPattern> costly_patterns() {
  const auto rescanning = [](const std::string& item) { return "(?:(?=" + item + "*+).)+[#%]"; };
  const auto retrying = [](const std::string& items) { return "(?:.+" + items + ")+[#%]"; };
  return {
      {"backtracking", "(?:\\w+)+[#%]", "a"},
      {"possessive look-ahead", "(?:(?=\\p{L}*+!)\\p{L}){1,600}+[#%]", "a"},
      {"optional items", "(.?)(?:.?)+[#%]", "a"},
      {"rescanning", rescanning("."), "a"},
      {"slow escape", rescanning("\\H"), "a"},
      {"word boundaries", retrying(repeat("\\B", 100)), "я"},
      {"recursion", "(.(?1)?(?1)?)[#%]", "a"},
      {"calls in recursion", "(a(?1)?(?:(?2)|(?2)|){20}[#%])(){0}", "a"},
      {"many groups", retrying(repeat("()", 100)), "a"},
      {"nested groups", retrying(repeat("(?:", 50) + repeat(")", 50)), "a"},
      {"saved groups", "(?:(?!(b){500}).|.)+[#%]", "a"},
      {"optional groups", "(?(?=a)|)(?:|){0,600}\\d", "a"},
      {"empty groups", "(?(?=a)|)(?:|a){0,600}(?:){0,300}\\x01", "a"},
      {"empty branches", "(?:|){12}(?!).", "a"},
      {"many branches", "(?:." + repeat("|", 200) + ")+[#%]", "a"},
      {"skipped branches", retrying("(?:" + repeat("|", 200) + "){0}"), "a"},
      {"failing repeat", "(?:(?!\\w{990}).|.)+[#%]", "a"},
      {"quoted repeat", "(?:(?!\\Q[\\E{990}).|.)+[#%]", "["},
      {"caseless letter", "(?i)" + rescanning("s") + "|.+[#%]", "S"},
      {"back-reference", "(?i)(.{100})(?:.?(?!\\1{8}#)|.)+[#%]", "a"},
      {"look-behind", "(?:(?<!#.{250}).|.)+[#%]", "я"},
      {"long class", rescanning("[^" + repeat("\\pN", 70) + "]"), "a"},
      {"caseless class", "(?i)" + rescanning("[^" + repeat("ks", 100) + "]"), "я"},
      {"class of lists", rescanning("[^" + repeat("\\h", 100) + "]"), "я"},
      {"caseless ranges", "(?i)" + rescanning("[^" + repeat("ɐ-ʞ", 38) + "]"), "я"},
  };
}

/// `items`, written out 2^depth times in a way that the JIT does not turn back into a loop.
inline std::string doubled(const std::string& items, std::size_t depth) {
  return repeat("(?:", depth) + items + repeat("){2}", depth);
}

/// Lists that are accepted, and as slow to compile as could be made.
inline std::vector<Strings> slow_lists() {
  const std::string calls = "(?1)(?2)(?3)(?4)(?5)(?6)(?7)(?8)";
  const std::string large = "(?:a?b?c?d?e?){900}" + repeat("(a)", 8);
  Strings mixed(32, calls + large);
  mixed[0] = "(?i)[ -\\x{10FFFF}][ -\\x{10FFFF}]";
  mixed[1] = doubled("\\w|\\w|\\w|\\w|\\w|\\w|\\w|\\w", 9);
  return {mixed,
          Strings(32, mixed[1]),
          Strings(32, doubled("\\R*?\\b", 9) + "a"),
          Strings(32, "(?i)" + repeat("k", 250)),
          Strings(32, "(?i)" + repeat("[!-߿]", 16)),
          Strings(32, "a(?R){8}")};
}
