#pragma once

#include <nlohmann/json.hpp>

#include <cstdlib>
#include <map>
#include <tokenstop/message_reader.hpp>
#include <tokenstop/testing/parser_check.hpp>
#include <tokenstop/tokenstop.hpp>

// The library's own reading of the turns that the harness writes.
namespace written_turns {

using namespace tokenstop;
using namespace tokenstop::testing;
namespace turns = tokenstop::testing::detail::turns;

constexpr std::int32_t plain_id = 5;
constexpr std::int32_t hidden_id = 6;
using Tokens = std::vector<std::pair<std::int32_t, std::string>>;

inline ChatRequest<> request_for(std::string_view family, std::string_view prompt, bool has_tools,
                                 bool hides) {
  static std::map<std::string, ChatRequest<>> built;
  const std::string key = fmt::format("{} {} {} {}", family, prompt, has_tools, hides);
  if (built.count(key) == 0) {
    Tools tools = has_tools ? Tools() : Tools::any();
    for (const OfferedTool& tool : turns::offered_tools()) {
      if (has_tools) tools.offered.push_back({tool.name, nlohmann::json::parse(tool.parameters)});
    }
    Rules<> rules;
    if (hides) rules.hidden = {hidden_id};
    built.emplace(
        key, ChatRequest<>::try_build(rules, ModelFamily::preset(family), tools, {prompt}).value());
  }
  return built.at(key);
}

/// For each format. Set TOKENSTOP_TURNS for a longer run.
inline std::size_t turn_count() {
  const char* count = std::getenv("TOKENSTOP_TURNS");  // NOLINT(concurrency-mt-unsafe)
  return count != nullptr ? std::stoul(count) : 10;
}

struct Reading {
  ParsedMessage streamed;  // as a client joins the events
  ParsedMessage message;
};

inline Reading read(const ChatRequest<>& request, const Tokens& tokens, bool is_cut) {
  using Kind = MessageEvent::Kind;
  Stream<> stream(request.rules);
  MessageReader reader(request);
  Reading reading;
  const auto send = [&](const std::vector<MessageEvent>& events) {
    for (const MessageEvent& event : events) {
      if (!tokenstop::detail::is_utf8(event.text)) throw Error("an event is not UTF-8");
      if (event.kind == Kind::Reasoning) reading.streamed.reasoning += event.text;
      if (event.kind == Kind::Answer) reading.streamed.answer += event.text;
      if (event.kind == Kind::CallBegin) reading.streamed.add_to_call(event.index, event.text, "");
      if (event.kind == Kind::CallArguments)
        reading.streamed.add_to_call(event.index, "", event.text);
    }
  };
  for (const auto& [id, piece] : tokens) send(reader.read(stream.push(id, piece)));
  send(reader.read(stream.finish(is_cut ? Reason::Length : Reason::Stop)));
  reading.message = {reader.message().reasoning, reader.message().answer};
  for (const ToolCall& call : reader.message().calls)
    reading.message.calls.push_back({call.name, call.arguments});
  return reading;
}

}  // namespace written_turns
