#pragma once

// The `rules` key of a replay file.

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <tokenstop/json/detail/field.hpp>
#include <tokenstop/model/detail/read_family.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/tokenstop.hpp>
#include <utility>
#include <vector>

#include "recording.hpp"

namespace replay {

using Field = tokenstop::detail::JsonField<nlohmann::json>;
using Rules = tokenstop::Rules<Token>;

inline std::vector<Token> read_ids(const Field& field) {
  return field.list([](const Field& id) { return id.integer(); });
}

/// A string, or a list of byte values for what is not UTF-8.
inline std::string read_bytes(const Field& field) {
  if (field.is_string()) return std::string(field.text());
  if (!field.is_list()) field.refuse("must be a string or a list of byte values");
  const auto bytes =
      field.list([](const Field& byte) { return static_cast<char>(byte.integer(0, 255)); });
  return {bytes.begin(), bytes.end()};
}

template <class Symbol, class Read>
tokenstop::StopSet<Symbol> read_stops(const Field& field, Read read) {
  // Counted first, so that a list past the limit is not copied.
  const std::size_t max_stops = tokenstop::Limits::most().max_stops;
  if (field.json().size() > max_stops)
    field.refuse(fmt::format("that is past the limit of {} stops", max_stops));
  return *field.require(tokenstop::StopSet<Symbol>::try_build(field.list(read)));
}

inline tokenstop::Markup read_markup(const Field& field) {
  return *tokenstop::detail::read_markup(field);
}

/// The `reasoning` key names two markers, between which stop strings sleep.
inline tokenstop::Markup read_reasoning(const Field& rule) {
  using tokenstop::Channel;
  rule.allow_only({"open", "close", "starts_open"});
  const std::string open(tokenstop::detail::skip_blanks(rule.at("open").text()));
  const std::string close(tokenstop::detail::skip_blanks(rule.at("close").text()));
  return *rule.require(
      tokenstop::Markup::try_build(rule.at("starts_open").flag(false) ? "thinking" : "answer",
                                   {{"answer", Channel::Answer, {{open, "thinking"}}},
                                    {"thinking", Channel::Reasoning, {{close, "answer"}}}}));
}

inline Rules read_rules(const Field& field) {
  field.allow_only({"eos", "stop_tokens", "stop_strings", "max_tokens", "min_tokens", "include_eos",
                    "include_stop", "reasoning", "repetition", "markup", "hidden",
                    "max_reasoning_tokens", "closing_tokens", "stop_regex", "must_answer"});
  Rules rules;
  if (const auto eos = field.at("eos")) rules.eos = read_ids(eos);
  if (const auto stops = field.at("stop_tokens"))
    rules.stop_tokens = read_stops<Token>(stops, read_ids);
  if (const auto stops = field.at("stop_strings")) {
    rules.stop_strings = read_stops<char>(stops, [](const Field& stop) { return stop.text(); });
  }
  if (const auto cap = field.at("max_tokens")) rules.max_tokens = cap.count();
  if (const auto minimum = field.at("min_tokens")) rules.min_tokens = minimum.count();
  if (const auto flag = field.at("include_eos")) rules.include_eos = flag.flag();
  if (const auto flag = field.at("include_stop")) rules.include_stop = flag.flag();
  if (const auto rule = field.at("reasoning")) {
    if (field.at("markup")) rule.refuse("markup and reasoning exclude each other");
    rules.markup = read_reasoning(rule);
  }
  if (const auto rule = field.at("repetition")) {
    rule.allow_only({"min_period", "max_period", "count"});
    const auto min_period = rule.at("min_period");
    rules.repetition =
        tokenstop::Repetition{min_period ? min_period.count() : 1, rule.at("max_period").count(),
                              rule.at("count").count()};
  }
  if (const auto markup = field.at("markup")) rules.markup = replay::read_markup(markup);
  if (const auto ids = field.at("hidden")) rules.hidden = read_ids(ids);
  if (const auto cap = field.at("max_reasoning_tokens")) rules.max_reasoning_tokens = cap.count();
  if (const auto ids = field.at("closing_tokens")) rules.closing_tokens = read_ids(ids);
  rules.must_answer = field.at("must_answer").flag(false);
  if (const auto regex = field.at("stop_regex")) {
    const auto patterns =
        regex.list([](const Field& pattern) { return std::string(pattern.text()); });
    if (!patterns.empty())
      rules.finders.push_back(*regex.require(tokenstop::compile_regex(patterns)));
  }
  if (const auto error = rules.check()) field.blame(*error);
  return rules;
}

}  // namespace replay
