// Random turns of every family, from writers that share nothing with the readers.

#include <nlohmann/json.hpp>

#include <cstdlib>
#include <map>
#include <set>
#include <tokenstop/message_reader.hpp>
#include <tokenstop/stream.hpp>
#include <tokenstop/testing/catch2.hpp>
#include <tokenstop/testing/parser_check.hpp>

#include "../support/catch.hpp"

#if __has_include(<catch2/generators/catch_generators_range.hpp>)
#include <catch2/generators/catch_generators_range.hpp>
#endif

namespace round_trip {

using namespace tokenstop;
using namespace tokenstop::testing;
namespace turns = tokenstop::testing::detail::turns;
using tokenstop::testing::detail::Random;

constexpr std::int32_t plain_id = 5;
constexpr std::int32_t hidden_id = 6;
using Tokens = std::vector<std::pair<std::int32_t, std::string>>;

ChatRequest<> request_for(std::string_view family, std::string_view prompt, bool has_tools,
                          bool hides) {
  static std::map<std::string, ChatRequest<>> built;
  const std::string key = fmt::format("{} {} {} {}", family, prompt, has_tools, hides);
  if (built.count(key) == 0) {
    Tools tools;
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
std::size_t turn_count() {
  const char* count = std::getenv("TOKENSTOP_TURNS");  // NOLINT(concurrency-mt-unsafe)
  return count != nullptr ? std::stoul(count) : 10;
}

struct Reading {
  ParsedMessage streamed;  // as a client joins the events
  ParsedMessage message;
};

Reading read(const ChatRequest<>& request, const Tokens& tokens, bool is_cut) {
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

/// Cuts anywhere, even inside a character. A marker in backticks is spelled out, and never hidden.
Tokens tokenize(const std::string& text, const turns::Format& format, bool hides, Random& random) {
  const std::size_t one_in = random.pick(std::array<std::size_t, 4>{1, 3, 10, 1000});
  Tokens tokens;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view unit = turns::unit_at(text, at, format);
    const bool is_quoted = at != 0 && text[at - 1] == '`' && text[at + unit.size()] == '`';
    at += unit.size();
    if (hides && !is_quoted && testing::detail::contains(format.tokens, unit)) {
      tokens.emplace_back(hidden_id, unit);
      continue;
    }
    for (const char byte : unit) {
      if (tokens.empty() || tokens.back().first == hidden_id || random.one_in(one_in))
        tokens.emplace_back(plain_id, "");
      tokens.back().second += byte;
    }
  }
  return tokens;
}

/// The message's calls are the turn's first ones, as another JSON reader sees them, and each is
/// what its fragments join to.
bool has_first_calls(const Reading& reading, const turns::Turn& turn) {
  const std::vector<ParsedCall>& calls = reading.message.calls;
  if (calls.size() > turn.calls.size() || calls.size() > reading.streamed.calls.size())
    return false;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const std::string meant = spell(turn.calls[index].arguments, turns::spaced_json);
    if (calls[index].name != turn.calls[index].name ||
        nlohmann::json::parse(calls[index].arguments).dump() !=
            nlohmann::json::parse(meant).dump() ||
        calls[index].arguments != reading.streamed.calls[index].arguments)
      return false;
  }
  return true;
}

void check_turn(const turns::Turn& turn, bool has_tools, Random& random) {
  const turns::Format& format = *turn.format;
  const turns::WrittenTurn written(turn);
  CAPTURE(format.family, format.variant, has_tools, written.prompt, written.text);
  std::set<std::string> messages;
  // Hidden tokens are left out of text, and a sketch is text.
  const bool may_hide = turn.slip != turns::Slip::Sketch;
  for (const bool hides : {false, may_hide, false, may_hide}) {
    const ChatRequest<> request = request_for(format.family, written.prompt, has_tools, hides);
    Tokens tokens = tokenize(written.text, format, hides, random);
    const Reading reading = read(request, tokens, written.is_cut);
    const std::string shown = turns::line("message", reading.message);
    messages.insert(shown);
    INFO(shown << "  hidden " << hides);
    REQUIRE(!turns::judge_text(written, reading.message, Channel::Reasoning, false));
    REQUIRE(!turns::judge_text(written, reading.message, Channel::Answer, false));
    REQUIRE(reading.message.calls.size() >= written.whole_calls);
    REQUIRE(has_first_calls(reading, turn));
    REQUIRE(reading.streamed.reasoning == reading.message.reasoning);
    REQUIRE(reading.streamed.answer == reading.message.answer);
    REQUIRE(messages.size() == 1);

    tokens.resize(random.below(tokens.size() + 1));
    const Reading prefix = read(request, tokens, true);
    INFO(turns::line("a prefix", prefix.message));
    REQUIRE(has_first_calls(prefix, turn));
  }
}

TEST_CASE("There is a writer for every family") {
  std::set<std::string_view> written;
  for (const turns::Format& format : turns::formats()) written.insert(format.family);
  const std::vector<std::string_view> names = Markup::preset_names();
  CHECK(written == std::set(names.begin(), names.end()));
}

TEST_CASE("A random message reads back, and any prefix of it gives only whole calls") {
  const std::size_t index = GENERATE(range(std::size_t{0}, turns::formats().size()));
  const bool has_tools = GENERATE(true, false);
  const turns::Format& format = turns::formats()[index];
  // Only the tools tell a mention or a sketch from a call, "1" from 1, and a bare call from an
  // answer.
  std::vector<TurnFeature> without;
  if (!has_tools)
    without = {TurnFeature::MarkersInText, TurnFeature::AmbiguousStrings,
               TurnFeature::CallsInThinking};
  if (!has_tools && format.variant == "bare") without.push_back(TurnFeature::Calls);
  Random random(index);
  for (std::size_t count = 0; count < turn_count(); ++count)
    check_turn(turns::TurnGenerator(format, without, random).turn(), has_tools, random);
}

TEST_CASE("MessageReader passes the check of parsers") {
  const std::size_t index = GENERATE(range(std::size_t{0}, Markup::preset_names().size()));
  const std::string_view family = Markup::preset_names()[index];
  const auto adapter = [&](ParserTrial& trial) {
    const ChatRequest<> request = request_for(family, trial.prompt, true, false);
    Tokens tokens;
    for (const std::string& piece : trial.pieces) tokens.emplace_back(plain_id, piece);
    trial.streamed = read(request, tokens, trial.is_cut).streamed;
    trial.whole = read(request, {{plain_id, trial.text}}, trial.is_cut).message;
  };
  CHECK_THAT(check_parser({std::string(family)}, adapter, {1, turn_count()}), ParserPasses());
}

TEST_CASE("A parser that reads nothing fails, on the smallest turns") {
  const auto adapter = [](ParserTrial& trial) { trial.streamed = ParsedMessage{"", trial.text}; };
  const ParserReport report = check_parser({"qwen3", {"json"}}, adapter, {1, 20});
  CHECK_THAT(report, !ParserPasses() && !ParserFinds(ParserFault::Threw));
  REQUIRE_THAT(report,
               ParserFinds(ParserFault::MissingCall) && ParserFinds(ParserFault::LeakedMarker));
  CHECK_THAT(report.find(ParserFault::MissingCall)->trial.text, mentions(R"("arguments": {}})"));
  CHECK_THAT(to_string(report), mentions("leaked_marker, in "));
}

TEST_CASE("The check reads arguments as a client does") {
  const turns::ReadArguments meant(R"({"a": [2.5, 7], "b": "\u00fc"})");
  const auto verdict_on = [&](std::string_view text) -> turns::Verdict {
    const turns::ReadArguments got(text);
    return got ? turns::compare(meant, got) : ParserFault::InvalidArguments;
  };
  CHECK(!verdict_on(" {\"b\":\"\xC3\xBC\",\"a\":[25e-1,7]}\n"));
  CHECK(verdict_on(R"({"a": [2.5, 7.0], "b": "\u00fc"})") == ParserFault::WrongType);
  CHECK(verdict_on(R"({"a": [2.5, "7"], "b": "\u00fc"})") == ParserFault::WrongType);
  CHECK(verdict_on(R"({"a": [2.5, -7], "b": "\u00fc"})") == ParserFault::WrongArguments);
  CHECK(verdict_on(R"({"a": [2.5, 7], "c": 1})") == ParserFault::WrongArguments);
  CHECK(verdict_on(R"({"a": 1, "a": [2.5, 7], "b": "\u00fc"})") == ParserFault::WrongArguments);
  using namespace std::string_view_literals;
  for (const auto text : {""sv, "[]"sv, "{}{}"sv, "{}\0x"sv, "\xEF\xBB\xBF{}"sv, "{\"\xFF\": 1}"sv})
    CHECK(verdict_on(text) == ParserFault::InvalidArguments);
  const std::string deep = std::string(1000, '[') + std::string(1000, ']');
  CHECK(verdict_on(R"({"a": )" + deep + "}") == ParserFault::InvalidArguments);
}

}  // namespace round_trip
