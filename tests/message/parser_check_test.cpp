// The check of parsers, from C++. tests/bridge has whole faulty parsers, in Python.

#include <functional>
#include <map>
#include <set>
#include <tokenstop/testing/catch2.hpp>

#include "../support/catch.hpp"
#include "../support/turns.hpp"

#if __has_include(<catch2/generators/catch_generators_range.hpp>)
#include <catch2/generators/catch_generators_range.hpp>
#endif

namespace parser_check_test {

using namespace written_turns;
using Slip = std::function<void(ParsedMessage&, const ParserTrial&)>;

void parse(std::string_view family, ParserTrial& trial) {
  const ChatRequest<> request = request_for(family, trial.prompt, true, false);
  Tokens tokens;
  for (const std::string& piece : trial.pieces) tokens.emplace_back(plain_id, piece);
  trial.streamed = read(request, tokens, trial.is_cut).streamed;
  trial.whole = read(request, {{plain_id, trial.text}}, trial.is_cut).message;
}

/// The report on a parser that is right, but for what `slip` does to its streamed message.
Report report_on(const Slip& slip, const ParserProfile& profile = {"qwen3", {"json"}}) {
  const auto adapter = [&](ParserTrial& trial) {
    parse("qwen3", trial);
    slip(*trial.streamed, trial);
  };
  return check_parser(profile, adapter, {1, 40, 10000});
}

Slip in_each_call(const std::function<void(ParsedCall&)>& change) {
  return [change](ParsedMessage& message, const ParserTrial&) {
    for (ParsedCall& call : message.calls) change(call);
  };
}

ParserProfile with_no_family() {
  ParserProfile profile;
  profile.samples = {R"(<think>Hm.</think>So: <tool_call>{"name": "f"}</tool_call>)"};
  profile.special_tokens = {"<think>", "</think>"};
  return profile;
}

TEST_CASE("MessageReader passes the check of parsers") {
  const std::size_t index = GENERATE(range(std::size_t{0}, Markup::preset_names().size()));
  const std::string_view family = Markup::preset_names()[index];
  const auto adapter = [&](ParserTrial& trial) { parse(family, trial); };
  CHECK_THAT(check_parser({std::string(family)}, adapter, {1, turn_count()}), Passes());
}

TEST_CASE("MessageReader passes on the turns that are in doubt") {
  const std::size_t index = GENERATE(range(std::size_t{0}, Markup::preset_names().size()));
  const std::string_view family = Markup::preset_names()[index];
  ParserProfile profile{std::string(family)};
  profile.also = {TurnFeature::Examples,    TurnFeature::Sketches,        TurnFeature::TagsInValues,
                  TurnFeature::BrokenCalls, TurnFeature::RepeatedHeaders, TurnFeature::OddSchemas};
  std::map<std::string, ChatRequest<>> requests;  // by prompt
  const auto adapter = [&](ParserTrial& trial) {
    if (requests.count(trial.prompt) == 0) {
      Tools tools;
      for (const OfferedTool& tool : trial.tools)
        tools.offered.push_back({tool.name, nlohmann::json::parse(tool.parameters)});
      requests.emplace(
          trial.prompt,
          ChatRequest<>::try_build({}, ModelFamily::preset(family), tools, {trial.prompt}).value());
    }
    Tokens tokens;
    for (const std::string& piece : trial.pieces) tokens.emplace_back(plain_id, piece);
    // As a writer sends it: with the calls that were whole.
    trial.streamed = read(requests.at(trial.prompt), tokens, trial.is_cut).message;
  };
  CHECK_THAT(check_parser(profile, adapter, {1, 4 * turn_count()}), Passes());
}

TEST_CASE("A loop that takes its finish reason from MessageReader passes the harness") {
  const std::size_t index = GENERATE(range(std::size_t{0}, Markup::preset_names().size()));
  const std::string_view family = Markup::preset_names()[index];
  CAPTURE(family);
  const auto request =
      ChatRequest<>::try_build({}, ModelFamily::preset(family), Tools::any(), "").value();
  Profile profile(Feature::Eos | Feature::Utf8 | Feature::FullMarkup);
  profile.markup = {request.rules.markup->start().name, request.rules.markup->sections()};
  profile.max_sizes.piece_length = 64;
  std::set<std::string> reasons;  // of rows that had a call's part
  const auto adapter = [&](Trial& trial) {
    Rules<> rules = request.rules;
    rules.eos = trial.script().eos;
    Stream stream(rules);
    MessageReader reader(request);
    while (!stream.finished()) {
      const Sample token = trial.model().next();
      reader.read(stream.push(token.id, token.piece));
    }
    trial.returned().finish_reason = reader.message().openai_finish_reason();
    if (reference(trial.script()).has_tool_call) reasons.insert(*trial.returned().finish_reason);
  };
  CHECK_THAT(check(profile, adapter, {1, 5 * turn_count()}), Passes());
  if (family == "qwen3") CHECK(reasons == std::set<std::string>{"stop", "tool_calls"});
}

TEST_CASE("Each slip of a parser is found under its own rule") {
  const std::map<Fault, Slip> slips = {
      {Fault::Threw, [](auto& message, auto&) { message.add_to_call(1001, "f", ""); }},
      {Fault::MissingCall, [](auto& message, auto&) { message.calls.clear(); }},
      {Fault::ExtraCall, [](auto& message, auto&) { message.add_to_call(9, "f", "{}"); }},
      {Fault::WrongName, in_each_call([](auto& call) { call.name += call.name; })},
      {Fault::InvalidArguments, in_each_call([](auto& call) { call.arguments += '}'; })},
      {Fault::WrongArguments, in_each_call([](auto& call) { call.arguments = "{}"; })},
      {Fault::CompletedCutCall, in_each_call([](auto& call) {
         if (!nlohmann::json::accept(call.arguments)) call.arguments = R"({"cut": 1})";
       })},
      {Fault::WrongChannel,
       [](auto& message, auto&) { std::swap(message.reasoning, message.answer); }},
      {Fault::TextLost, [](auto& message, auto&) { message.answer.clear(); }},
      {Fault::TextAdded, [](auto& message, auto&) { message.answer += '\x01'; }},
      {Fault::WrongBlanks, [](auto& message, auto&) { message.answer += "  "; }}};
  for (const auto& [fault, slip] : slips) CHECK_THAT(report_on(slip), Finds(fault));
}

TEST_CASE("With no family, a parser is compared with itself") {
  const auto report_with = [](const Slip& slip) { return report_on(slip, with_no_family()); };
  CHECK_THAT(report_with([](auto&, auto&) {}), Passes());
  CHECK_THAT(report_with([](auto& message, auto& trial) {
               if (trial.pieces.size() > 1) message.answer += '!';
             }),
             Finds(Fault::DependsOnCutting));
  for (const Slip& slip : {Slip([](auto&message, auto&) { message.reasoning += '!'; }),
                           Slip([](auto&message, auto&) { message.add_to_call(1, "g", "{}"); }),
                           in_each_call([](auto&call) { call.name = "g"; }),
                           in_each_call([](auto&call) { call.arguments = "{"; })}) {
    CHECK_THAT(report_with(slip), Finds(Fault::StreamedDiffers));
  }
}

TEST_CASE("Blanks at the ends of a text pass if the profile trims them, or waives the rule") {
  const Slip pads = [](auto& message, auto&) { message.answer += '\n'; };
  ParserProfile profile = with_no_family();
  CHECK_THAT(report_on(pads, profile), Finds(Fault::WrongBlanks));
  profile.trims_blanks = true;
  CHECK_THAT(report_on(pads, profile), Passes());

  profile.trims_blanks = false;
  profile.waived = {Fault::WrongBlanks};
  const Report report = report_on(pads, profile);
  CHECK_THAT(report, Passes());
  CHECK_THAT(to_string(report), mentions("Waived, and broken in 40 scenarios"));
}

TEST_CASE("A check that checked nothing has not passed") {
  const Report report = check_parser({"qwen3"}, [](ParserTrial&) {}, {1, 2});
  CHECK_THAT(report, !Passes());
  CHECK_THAT(to_string(report), mentions("nothing to check"));
  const auto only_whole = [](ParserTrial& trial) { trial.whole = ParsedMessage{"", trial.text}; };
  CHECK(check_parser({}, only_whole, {1, 2}).checked.empty());
}

TEST_CASE("A profile that makes no sense is refused by its cause") {
  for (const auto& [profile, cause] : std::vector<std::pair<ParserProfile, std::string>>{
           {{"qwen4"}, R"(no family "qwen4")"},
           {{"qwen3", {"yaml"}}, R"(no variant "yaml")"},
           {{"", {"json"}}, "variants need a family"},
           {{"qwen3", {}, {}, false, {}, {"a"}}, "samples are for no family"},
           {{"", {}, {}, false, {}, {}, {"a"}}, "special_tokens need samples"},
           {{"", {}, {}, false, {}, {""}}, "is empty"},
           {{"", {}, {}, false, {}, {"\xFF"}}, "not UTF-8"}}) {
    CHECK_THROWS_WITH(report_on({}, profile), mentions(cause));
  }
}

TEST_CASE("A parser that reads nothing fails, on the smallest turns") {
  const auto adapter = [](ParserTrial& trial) { trial.streamed = ParsedMessage{"", trial.text}; };
  const Report report = check_parser({"qwen3", {"json"}}, adapter, {1, 20});
  CHECK_THAT(report, !Passes() && !Finds(Fault::Threw));
  REQUIRE_THAT(report, Finds(Fault::MissingCall) && Finds(Fault::MarkerLeaked));
  CHECK_THAT(report.find(Fault::MissingCall)->trial->text, mentions(R"("arguments": {}})"));
  CHECK_THAT(to_string(report), mentions("marker_leaked, in "));
}

TEST_CASE("The check reads arguments as a client does") {
  const turns::ReadArguments meant(R"({"a": [2.5, 7], "b": "\u00fc"})");
  const auto verdict_on = [&](std::string_view text) -> turns::Verdict {
    const turns::ReadArguments got(text);
    return got ? turns::compare(meant, got) : Fault::InvalidArguments;
  };
  CHECK(!verdict_on(" {\"b\":\"\xC3\xBC\",\"a\":[25e-1,7]}\n"));
  CHECK(verdict_on(R"({"a": [2.5, 7.0], "b": "\u00fc"})") == Fault::WrongType);
  CHECK(verdict_on(R"({"a": [2.5, "7"], "b": "\u00fc"})") == Fault::WrongType);
  CHECK(verdict_on(R"({"a": [2.5, -7], "b": "\u00fc"})") == Fault::WrongArguments);
  CHECK(verdict_on(R"({"a": [2.5, 7], "c": 1})") == Fault::WrongArguments);
  CHECK(verdict_on(R"({"a": 1, "a": [2.5, 7], "b": "\u00fc"})") == Fault::WrongArguments);
  const turns::ReadArguments exact(
      R"({"n": 18446744073709551617, "s": "\" 18446744073709551617"})");
  CHECK(!turns::compare(
      exact, turns::ReadArguments(R"({"s":"\" 18446744073709551617","n":18446744073709551617})")));
  CHECK(turns::compare(exact, turns::ReadArguments(
                                  R"({"s":"\" 18446744073709551617","n":18446744073709551616})")) ==
        Fault::WrongArguments);
  using namespace std::string_view_literals;
  for (const auto text : {""sv, "[]"sv, "{}{}"sv, "{}\0x"sv, "\xEF\xBB\xBF{}"sv, "{\"\xFF\": 1}"sv})
    CHECK(verdict_on(text) == Fault::InvalidArguments);
  const std::string deep = std::string(1000, '[') + std::string(1000, ']');
  CHECK(verdict_on(R"({"a": )" + deep + "}") == Fault::InvalidArguments);
}

}  // namespace parser_check_test
