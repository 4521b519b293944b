#pragma once

#include <cstddef>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

/// Patterns and texts over a few characters, so that matches and near misses are common.
class RandomCases {
 public:
  explicit RandomCases(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string pattern() {
    const std::string flags = one_of({"", "", "", "", "(?i)", "(?m)", "(?s)"});
    return flags + alternatives(2);
  }

  /// It starts outside a run of dashes, and reads across one.
  std::string far_reaching_pattern() {
    std::string pattern = "(?!-)" + item(0);
    pattern += one_of({"(?s:.*)", "(?s:.*?)", "[^b]+", "-*", "(?:-|\\w)+"});
    return pattern + alternatives(1);
  }

  std::string text() {
    std::string text;
    for (auto left = below(24); left > 0; --left) {
      text += one_of({"a", "a", "a", "b", "b", "A", "1", "2", " ", "\n", ".", "é", "É", "中", "😀"});
    }
    return text;
  }

  /// Cut anywhere, even inside a character. Some pieces are empty.
  std::vector<std::string> pieces(const std::string& text) {
    std::vector<std::string> pieces;
    const std::size_t longest = 1 + below(8);
    for (std::size_t at = 0; at < text.size(); at += pieces.back().size()) {
      pieces.push_back(text.substr(at, below(longest + 1)));
    }
    return pieces;
  }

 private:
  const char* one_of(std::initializer_list<const char*> list) {
    return list.begin()[below(list.size())];
  }

  std::string character() {
    return one_of({"a", "a", "b", "1", " ", "\\n", "é", "中", ".", "\\w", "\\W", "\\d", "\\s",
                   "\\S", "[ab]", "[^a]", "[^\\n]", "[a-é]"});
  }

  std::string quantifier() {
    return one_of({"", "", "", "", "", "?", "*", "+", "+", "??", "*?", "+?", "++", "{2}", "{1,3}"});
  }

  std::string item(int depth) {
    std::string text;
    switch (below(depth == 0 ? 8 : 12)) {
      case 0: return one_of({"\\b", "\\b", "\\B", "^", "$", "\\A", "\\1"});
      case 1: text = one_of({"(?<=", "(?<!", "(?<=\\b", "(?<=a"}); return text + character() + ")";
      case 8: text = one_of({"(?=", "(?!"}); return text + alternatives(depth - 1) + ")";
      case 9:
      case 10:
      case 11:
        text = one_of({"(", "(", "(?:", "(?>"});
        text += alternatives(depth - 1) + ")";
        break;
      default: text = character();
    }
    return text + quantifier();
  }

  std::string alternatives(int depth) {
    std::string text;
    for (auto left = 1 + below(3); left > 0; --left) text += item(depth);
    return below(4) == 0 ? text + "|" + alternatives(depth) : text;
  }

  std::mt19937 random_;
};
