// The check of parsers, from C++. tests/bridge has whole faulty parsers, in Python.

#include <functional>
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
ParserReport report_on(const Slip& slip, const ParserProfile& profile = {"qwen3", {"json"}}) {
  const auto adapter = [&](ParserTrial& trial) {
    parse("qwen3", trial);
    slip(*trial.streamed, trial);
  };
  return check_parser(profile, adapter, {1, 40, 200});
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
  CHECK_THAT(check_parser({std::string(family)}, adapter, {1, turn_count()}), ParserPasses());
}

TEST_CASE("Each slip of a parser is found under its own rule") {
  const std::map<ParserFault, Slip> slips = {
      {ParserFault::Threw, [](auto& message, auto&) { message.add_to_call(1001, "f", ""); }},
      {ParserFault::MissingCall, [](auto& message, auto&) { message.calls.clear(); }},
      {ParserFault::ExtraCall, [](auto& message, auto&) { message.add_to_call(9, "f", "{}"); }},
      {ParserFault::WrongName, in_each_call([](auto& call) { call.name += call.name; })},
      {ParserFault::InvalidArguments, in_each_call([](auto& call) { call.arguments += '}'; })},
      {ParserFault::WrongArguments, in_each_call([](auto& call) { call.arguments = "{}"; })},
      {ParserFault::CompletedCutCall, in_each_call([](auto& call) {
         if (!nlohmann::json::accept(call.arguments)) call.arguments = R"({"cut": 1})";
       })},
      {ParserFault::WrongChannel,
       [](auto& message, auto&) { std::swap(message.reasoning, message.answer); }},
      {ParserFault::LostText, [](auto& message, auto&) { message.answer.clear(); }},
      {ParserFault::WrongText, [](auto& message, auto&) { message.answer += '\x01'; }},
      {ParserFault::WrongBlanks, [](auto& message, auto&) { message.answer += "  "; }}};
  for (const auto& [fault, slip] : slips) CHECK_THAT(report_on(slip), ParserFinds(fault));
}

TEST_CASE("With no family, a parser is compared with itself") {
  const auto report_with = [](const Slip& slip) { return report_on(slip, with_no_family()); };
  CHECK_THAT(report_with([](auto&, auto&) {}), ParserPasses());
  CHECK_THAT(report_with([](auto& message, auto& trial) {
               if (trial.pieces.size() > 1) message.answer += '!';
             }),
             ParserFinds(ParserFault::DependsOnCutting));
  for (const Slip& slip : {Slip([](auto&message, auto&) { message.reasoning += '!'; }),
                           Slip([](auto&message, auto&) { message.add_to_call(1, "g", "{}"); }),
                           in_each_call([](auto&call) { call.name = "g"; }),
                           in_each_call([](auto&call) { call.arguments = "{"; })}) {
    CHECK_THAT(report_with(slip), ParserFinds(ParserFault::StreamedDiffers));
  }
}

TEST_CASE("Blanks at the ends of a text pass if the profile trims them, or waives the rule") {
  const Slip pads = [](auto& message, auto&) { message.answer += '\n'; };
  ParserProfile profile = with_no_family();
  CHECK_THAT(report_on(pads, profile), ParserFinds(ParserFault::WrongBlanks));
  profile.trims_blanks = true;
  CHECK_THAT(report_on(pads, profile), ParserPasses());

  profile.trims_blanks = false;
  profile.waived = {ParserFault::WrongBlanks};
  const ParserReport report = report_on(pads, profile);
  CHECK_THAT(report, ParserPasses());
  CHECK_THAT(to_string(report), mentions("Waived, and broken in 40 turns"));
}

TEST_CASE("A check that checked nothing has not passed") {
  const ParserReport report = check_parser({"qwen3"}, [](ParserTrial&) {}, {1, 2});
  CHECK_THAT(report, !ParserPasses());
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

}  // namespace parser_check_test
