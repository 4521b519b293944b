// Random turns of every family, from writers that share nothing with the readers.

#include <nlohmann/json.hpp>

#include <set>

#include "../support/catch.hpp"
#include "../support/turns.hpp"

#if __has_include(<catch2/generators/catch_generators_range.hpp>)
#include <catch2/generators/catch_generators_range.hpp>
#endif

namespace round_trip {

using namespace written_turns;
using tokenstop::testing::detail::Random;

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

}  // namespace round_trip
