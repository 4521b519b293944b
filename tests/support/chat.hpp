#pragma once

#include <string>
#include <tokenstop/format.hpp>
#include <tokenstop/tokenstop.hpp>
#include <vector>

#include "loops.hpp"

inline tokenstop::Rules<> qwen3_rules() {
  tokenstop::Rules rules;
  rules.eos = {2};
  rules.markup = tokenstop::Markup::preset("qwen3");
  return rules;
}

/// A piece, and its id if that matters.
struct Said {
  Said(const char* text) : piece(text) {}
  Said(std::int32_t token, std::string text) : id(token), piece(std::move(text)) {}
  std::int32_t id = 10;
  std::string piece;
};

/// The result of these tokens. If no rule ends the row, it is finished as Length.
inline tokenstop::Result<> result_of(const tokenstop::Rules<>& rules,
                                     const std::vector<Said>& tokens) {
  tokenstop::Stream stream(rules);
  tokenstop::Result result;
  for (const auto& [id, piece] : tokens) result.append(stream.push(id, piece));
  result.append(stream.finish(tokenstop::Reason::Length));
  return result;
}

template <class Output>
Lines parts_of(const Output& output) {
  Lines lines;
  for (const auto& part : output.parts) lines.push_back(fmt::format("{}", part));
  return lines;
}
