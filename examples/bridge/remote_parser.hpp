#pragma once

/// The messages of a parser's check. A whole turn goes out in one, and comes back in one.

#include <optional>
#include <stdexcept>
#include <string>
#include <tokenstop/testing/parser_check.hpp>

#include "connection.hpp"
#include "incoming.hpp"
#include "outgoing.hpp"

namespace bridge {

/// A list that may be absent.
template <class Read>
auto list_or_none(const Field& field, Read read) {
  return field ? field.list(read) : decltype(field.list(read))();
}

inline testing::ParserProfile read_parser_profile(const Field& field) {
  const auto read_text = [](const Field& text) { return std::string(text.text()); };
  const auto read_feature = read_enum<testing::TurnFeature>;
  field.allow_only({"family", "variants", "without", "trims_blanks", "waived", "samples",
                    "special_tokens", "also"});
  return {std::string(field.at("family").text("")),
          list_or_none(field.at("variants"), read_text),
          list_or_none(field.at("without"), read_feature),
          field.at("trims_blanks").flag(false),
          list_or_none(field.at("waived"), read_enum<testing::Fault>),
          list_or_none(field.at("samples"), read_text),
          list_or_none(field.at("special_tokens"), read_text),
          list_or_none(field.at("also"), read_feature)};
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

/// Stands in for the engine's parser on one turn. Throws what it threw.
inline void run_remote_parser(Connection& connection, testing::ParserTrial& trial) {
  connection.send(turn_message(trial));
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

}  // namespace bridge
