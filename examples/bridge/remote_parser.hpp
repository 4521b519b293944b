#pragma once

/// The messages of a parser's check. A whole turn goes out in one, and comes back in one.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tokenstop/testing/parser_check.hpp>
#include <utility>
#include <vector>

#include "../replay/read_rules.hpp"
#include "connection.hpp"

namespace bridge {

namespace testing = tokenstop::testing;

/// A list that may be absent.
template <class Read>
auto list_or_none(const Field& field, Read read) {
  return field ? field.list(read) : decltype(field.list(read))();
}

/// The enumerator whose name a field has, of the first `count`.
template <class Enum, class Name>
Enum read_enum(const Field& field, std::size_t count, Name name_of) {
  std::vector<std::pair<std::string_view, Enum>> choices;
  choices.reserve(count);
  for (std::size_t index = 0; index < count; ++index)
    choices.emplace_back(name_of(index), static_cast<Enum>(index));
  return field.one_of(choices);
}

inline testing::ParserProfile read_parser_profile(const Field& field) {
  const auto read_text = [](const Field& text) { return std::string(text.text()); };
  const auto read_feature = [](const Field& name) {
    return read_enum<testing::TurnFeature>(
        name, testing::turn_feature_names.size(),
        [](std::size_t index) { return testing::turn_feature_names.at(index); });
  };
  const auto read_fault = [](const Field& name) {
    return read_enum<testing::ParserFault>(
        name, testing::parser_rules.size(),
        [](std::size_t index) { return testing::parser_rules.at(index).name; });
  };
  field.allow_only(
      {"family", "variants", "without", "trims_blanks", "waived", "samples", "special_tokens"});
  return {std::string(field.at("family").text("")),
          list_or_none(field.at("variants"), read_text),
          list_or_none(field.at("without"), read_feature),
          field.at("trims_blanks").flag(false),
          list_or_none(field.at("waived"), read_fault),
          list_or_none(field.at("samples"), read_text),
          list_or_none(field.at("special_tokens"), read_text)};
}

inline std::optional<testing::ParsedMessage> read_parsed(const Field& field) {
  const auto read_text = [](const Field& text) { return text ? replay::read_bytes(text) : ""; };
  const auto read_call = [&](const Field& call) {
    call.allow_only({"name", "arguments"});
    return testing::ParsedCall{read_text(call.at("name")), read_text(call.at("arguments"))};
  };
  if (!field) return std::nullopt;
  field.allow_only({"reasoning", "answer", "calls"});
  return testing::ParsedMessage{read_text(field.at("reasoning")), read_text(field.at("answer")),
                                list_or_none(field.at("calls"), read_call)};
}

inline Json turn_message(const testing::ParserTrial& trial) {
  Json tools = Json::array();
  for (const testing::OfferedTool& tool : trial.tools) {
    const Json function = {{"name", tool.name}, {"parameters", Json::parse(tool.parameters)}};
    tools.push_back({{"type", "function"}, {"function", function}});
  }
  return {{"type", "turn"},
          {"prompt", trial.prompt},
          {"starts_in_thinking", trial.starts_in_thinking},
          {"tools", tools},
          {"text", trial.text},
          {"pieces", trial.pieces},
          {"is_cut", trial.is_cut}};
}

inline Json parser_report_message(const testing::ParserReport& report) {
  Json failures = Json::array();
  for (const testing::ParserFailure& failure : report.failures) {
    failures.push_back({{"fault", fault_name(failure.fault)},
                        {"rule", broken_rule(failure.fault)},
                        {"count", failure.count},
                        {"turn", turn_message(failure.trial)},
                        {"account", failure.account}});
  }
  Json waived = Json::object();
  for (const auto& [fault, count] : report.waived) waived[std::string(fault_name(fault))] = count;
  return {{"type", "report"},     {"passed", report.passed()}, {"text", to_string(report)},
          {"failures", failures}, {"checked", report.checked}, {"waived", waived}};
}

/// Stands in for the engine's parser on one turn. Throws what it threw.
inline void run_remote_parser(Connection& connection, testing::ParserTrial& trial) {
  Connection::send(turn_message(trial));
  const auto thrown = connection.receive([&](const Field& reply) -> std::optional<std::string> {
    if (reply.at("type").one_of<bool>({{"done", false}, {"threw", true}})) {
      reply.allow_only({"type", "message"});
      return replay::read_bytes(reply.at("message"));
    }
    reply.allow_only({"type", "streamed", "whole"});
    trial.streamed = read_parsed(reply.at("streamed"));
    trial.whole = read_parsed(reply.at("whole"));
    return std::nullopt;
  });
  if (thrown) throw std::runtime_error(*thrown);
}

/// The whole check that a first message of the type "check_parser" asks for.
inline bool check_remote_parser(Connection& connection, const Field& message) {
  message.allow_only({"type", "version", "profile", "seed", "turns", "shrink_budget"});
  testing::ParserCheckOptions options;
  if (const auto seed = message.at("seed"))
    options.seed = static_cast<std::uint64_t>(seed.integer(0));
  if (const auto turns = message.at("turns")) options.turns = turns.count();
  if (const auto budget = message.at("shrink_budget")) options.shrink_budget = budget.count();
  const testing::ParserReport report = testing::check_parser(
      read_parser_profile(message.at("profile")),
      [&](testing::ParserTrial& trial) { run_remote_parser(connection, trial); }, options);
  Connection::send(parser_report_message(report));
  return report.passed();
}

}  // namespace bridge
