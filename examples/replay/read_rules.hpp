#pragma once

// The `rules` key of a replay file.

#include <string>
#include <string_view>
#include <tokenstop/regex.hpp>
#include <tokenstop/rules.hpp>
#include <utility>
#include <vector>

#include "field.hpp"
#include "recording.hpp"

namespace replay {

using Rules = tokenstop::Rules<Token>;

inline std::vector<Token> read_ids(const Field& field) {
  return field.list([](const Field& id) { return id.integer(); });
}

template <class Symbol, class Read>
tokenstop::StopSet<Symbol> read_stops(const Field& field, Read read) {
  // Counted first, so that a list past the limit is not copied.
  const std::size_t max_stops = tokenstop::Limits().max_stops;
  if (field.json().size() > max_stops)
    field.refuse(fmt::format("that is past the limit of {} stops", max_stops));
  return field.require(tokenstop::StopSet<Symbol>::try_build(field.list(read)));
}

inline tokenstop::Markup::Marker read_marker(const Field& field) {
  field.allow_only({"text", "to", "leading"});
  const std::string& text = field.at("text").text();
  const std::string& to = field.at("to").text();
  const auto leading = field.find("leading");
  const bool is_leading = leading && leading->flag();
  return {text, to, is_leading};
}

inline tokenstop::Markup read_markup(const Field& field) {
  using tokenstop::Channel;
  using tokenstop::Markup;
  if (field.json().is_string()) return field.require(Markup::try_preset(field.text()));
  if (!field.json().is_object()) field.refuse("must be a preset's name or an object");
  field.allow_only({"start", "sections"});
  std::vector<Markup::Section> sections;
  field.at("sections").for_each_member([&](const std::string& name, const Field& given) {
    given.allow_only({"channel", "markers"});
    Markup::Section& section = sections.emplace_back();
    section.name = name;
    section.channel = given.at("channel").one_of(
        {Channel::Answer, Channel::Reasoning, Channel::ToolCall, Channel::Hidden},
        tokenstop::channel_name);
    if (const auto markers = given.find("markers")) section.markers = markers->list(read_marker);
  });
  return field.require(Markup::try_build(field.at("start").text(), std::move(sections)));
}

inline Rules read_rules(const Field& field) {
  field.allow_only({"eos", "stop_tokens", "stop_strings", "max_tokens", "min_tokens", "include_eos",
                    "include_stop", "reasoning", "repetition", "markup", "hidden",
                    "max_reasoning_tokens", "closing_tokens", "stop_regex"});
  Rules rules;
  if (const auto eos = field.find("eos")) rules.eos = read_ids(*eos);
  if (const auto stops = field.find("stop_tokens"))
    rules.stop_tokens = read_stops<Token>(*stops, read_ids);
  if (const auto stops = field.find("stop_strings")) {
    rules.stop_strings =
        read_stops<char>(*stops, [](const Field& stop) { return std::string_view(stop.text()); });
  }
  if (const auto cap = field.find("max_tokens")) rules.max_tokens = cap->count();
  if (const auto minimum = field.find("min_tokens")) rules.min_tokens = minimum->count();
  if (const auto flag = field.find("include_eos")) rules.include_eos = flag->flag();
  if (const auto flag = field.find("include_stop")) rules.include_stop = flag->flag();
  if (const auto rule = field.find("reasoning")) {
    rule->allow_only({"open", "close", "starts_open"});
    const auto starts_open = rule->find("starts_open");
    const std::string& open = rule->at("open").text();
    const std::string& close = rule->at("close").text();
    const bool is_open = starts_open && starts_open->flag();
    rules.reasoning = tokenstop::Reasoning{open, close, is_open};
  }
  if (const auto rule = field.find("repetition")) {
    rule->allow_only({"min_period", "max_period", "count"});
    const auto min_period = rule->find("min_period");
    rules.repetition =
        tokenstop::Repetition{min_period ? min_period->count() : 1, rule->at("max_period").count(),
                              rule->at("count").count()};
  }
  if (const auto markup = field.find("markup")) rules.markup = read_markup(*markup);
  if (const auto ids = field.find("hidden")) rules.hidden = read_ids(*ids);
  if (const auto cap = field.find("max_reasoning_tokens"))
    rules.max_reasoning_tokens = cap->count();
  if (const auto ids = field.find("closing_tokens")) rules.closing_tokens = read_ids(*ids);
  if (const auto regex = field.find("stop_regex")) {
    const auto patterns = regex->list([](const Field& pattern) { return pattern.text(); });
    if (!patterns.empty())
      rules.finders.push_back(regex->require(tokenstop::compile_regex(patterns)));
  }
  if (const auto error = rules.check()) field.blame(*error);
  return rules;
}

}  // namespace replay
