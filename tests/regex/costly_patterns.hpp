#pragma once

#include <string>
#include <vector>

#include "run.hpp"

/// The worst found for each way in which PCRE2 can be made to work. tests/regex/worst_case.cpp
/// times them.
struct CostlyPattern {
  const char* name;
  std::string pattern;
  std::string character;

  std::string text() const { return repeat(character, 1000 / character.size()) + "!"; }
};

inline std::vector<CostlyPattern> costly_patterns() {
  const auto rescanning = [](const std::string& item) { return "(?:(?=" + item + "*+).)+[#%]"; };
  const std::string interpreted = "(?(?=z)z)";  // the JIT declines this, with callouts
  return {
      {"backtracking", "(?:\\w+)+[#%]", "a"},
      {"possessive look-ahead", "(?:(?=\\p{L}*+!)\\p{L}){1,900}+[#%]", "a"},
      {"slow escape", rescanning("\\H"), "a"},
      {"word boundaries", "(?:.+" + repeat("\\B", 100) + ")+[#%]", "я"},
      {"recursion", "(.(?1)?(?1)?)[#%]", "a"},
      {"many groups", repeat("()", 110) + "(?:.+)+[#%]", "a"},
      {"failing repeat", "(?:(?!\\w{990}).|.)+[#%]", "a"},
      {"quoted repeat", "(?:(?!\\Q[\\E{990}).|.)+[#%]", "["},
      {"caseless letter", "(?i)" + rescanning("s") + "|.+[#%]", "S"},
      {"back-reference", "(?i)(.{100})(?:.?(?!\\1{8}#)|.)+[#%]", "a"},
      {"look-behind", "(?:(?<!#.{250}).|.)+[#%]", "я"},
      {"long class", rescanning("[^" + repeat("\\pN", 70) + "]"), "a"},
      {"caseless class", "(?i)" + rescanning("[^" + repeat("ks", 105) + "]"), "я"},
      {"interpreted class", interpreted + rescanning("[^" + repeat("\\h", 105) + "]"), "я"},
      {"interpreted ranges", interpreted + "(?i)" + rescanning("[^" + repeat("ɐ-ʞ", 40) + "]"),
       "я"},
  };
}
