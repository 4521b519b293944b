#pragma once

#include <string>
#include <tokenstop/regex.hpp>
#include <tokenstop/tokenstop.hpp>
#include <vector>

using Strings = std::vector<std::string>;

inline tokenstop::Rules<> rules_with(const Strings& patterns) {
  tokenstop::Rules rules;
  rules.finders.push_back(tokenstop::compile_regex(patterns).value());
  return rules;
}

/// A row that is given these pieces, and ends as Length if nothing stops it.
inline tokenstop::Result<> run(const tokenstop::Rules<>& rules, const Strings& pieces) {
  tokenstop::Stream stream(rules);
  tokenstop::Result<> result;
  for (const std::string& piece : pieces) {
    if (!stream.reason()) result.append(stream.push(1, piece));
  }
  if (!stream.reason()) result.append(stream.finish(tokenstop::Reason::Length));
  return result;
}

inline Strings cut_every(std::size_t bytes, const std::string& text) {
  Strings pieces;
  for (std::size_t at = 0; at < text.size(); at += bytes) pieces.push_back(text.substr(at, bytes));
  return pieces;
}

inline std::string repeat(const std::string& text, std::size_t times) {
  std::string repeated;
  for (; times > 0; --times) repeated += text;
  return repeated;
}
