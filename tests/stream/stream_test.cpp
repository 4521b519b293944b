#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"

// tests/cases holds the rules that a replay file can state. These are the others.
using namespace tokenstop;

TEST_CASE("the first rule that applies to a token is the reason") {
  Rules rules;
  rules.eos = {7};
  rules.stop_tokens = {{7}};
  rules.stop_strings = {"x"};
  rules.repetition = Repetition{1, 1, 2};
  rules.max_tokens = 2;
  rules.min_tokens = 1;
  const auto reason = [&] {
    Stream stream(rules);
    stream.push(7, "x");
    return stream.push(7, "x").reason;
  };
  CHECK(reason() == Reason::Eos);
  rules.eos = {};
  CHECK(reason() == Reason::StopTokens);
  rules.stop_tokens = {};
  CHECK(reason() == Reason::StopString);
  rules.stop_strings = {};
  CHECK(reason() == Reason::Repetition);
  rules.repetition.reset();
  CHECK(reason() == Reason::Length);
}

TEST_CASE("finish keeps everything, and exactly one delta carries the reason") {
  const Reason reason =
      GENERATE(Reason::Cancelled, Reason::Error, Reason::Length, Reason::Stop, Reason::ContextFull);
  Rules rules;
  rules.stop_tokens = {{1, 2}};
  Stream stream(rules);
  CHECK(stream.push(1, "held").empty());
  const auto last = stream.finish(reason);
  CHECK(last.text == "held");
  CHECK(last.reason == reason);
  CHECK(stream.push(5, "late").empty());
  CHECK(stream.finish(Reason::Eos).empty());
  CHECK(stream.reason() == reason);
  CHECK(stream.sampled() == 1);
}

TEST_CASE("a delta is empty only with no text, no token and no reason") {
  Rules rules;
  rules.eos = {2};
  rules.stop_tokens = {{3, 4}};
  CHECK(Stream(rules).push(3, "held").empty());
  CHECK_FALSE(Stream(rules).push(1, "text").empty());
  CHECK_FALSE(Stream(rules).push(1).empty());
  CHECK_FALSE(Stream(rules).push(2).empty());
}

TEST_CASE("finish refuses a reason that only the rules can give") {
  Stream stream{Rules{}};
  CHECK_THROWS_WITH(stream.finish(Reason::Eos), mentions("Stream::finish") && mentions("not eos"));
  CHECK_FALSE(stream.finished());
}

TEST_CASE("a cap of 0 has ended the row from the start") {
  Rules rules;
  rules.max_tokens = 0;
  Stream pushed(rules);
  Stream finished(rules);
  CHECK(pushed.finished());
  CHECK(pushed.push(1, "a").reason == Reason::Length);
  CHECK(pushed.sampled() == 0);
  CHECK(finished.finish(Reason::Cancelled).reason == Reason::Length);
  CHECK_FALSE(finished.push(1, "a").reason);
}

TEST_CASE("a row tells its budget and whether its next tokens are armed") {
  Rules rules;
  rules.min_tokens = 2;
  CHECK(Stream(rules).remaining() == SIZE_MAX);
  rules.max_tokens = 5;
  Stream stream(rules);
  stream.push(1);
  CHECK(stream.remaining() == 4U);
  CHECK_FALSE(stream.armed());
  CHECK(stream.armed(1));
  stream.push(1);
  CHECK(stream.armed());
  stream.finish(Reason::Cancelled);
  CHECK(stream.remaining() == 0U);
}

TEST_CASE("a minimum above the cap ends the row as Length") {
  Rules rules;
  rules.eos = {2};
  rules.min_tokens = 9;
  rules.max_tokens = 1;
  CHECK(Stream(rules).push(2).reason == Reason::Length);
}

TEST_CASE("a row reports its stop, and counts withheld tokens as sampled only") {
  Rules rules;
  rules.eos = {9, 2};
  rules.stop_tokens = {{3, 4}};
  rules.stop_strings = {"!"};
  Stream stream(rules);
  for (const int id : {1, 3, 4}) stream.push(id);
  CHECK(list_of(stream.stop_tokens()) == Ids{3, 4});
  CHECK(stream.sampled() == 3);
  CHECK(stream.emitted() == 1);
  stream.reset();
  stream.push(1, "a!");
  CHECK(stream.stop_string() == "!");
  CHECK(stream.stop_tokens().empty());
  stream.reset();
  stream.push(2);
  CHECK(list_of(stream.stop_tokens()) == Ids{2});
  CHECK(stream.stop_string().empty());
  CHECK(stream.emitted() == 0);
}

TEST_CASE("a stop inside a speculative step says how many tokens were taken") {
  Rules rules;
  rules.stop_strings = {"."};
  Stream stream(rules);
  stream.push(1, "a");
  for (const char* piece : {"b", "c.", "d", "e"}) stream.offer(5, std::string(piece));
  const auto delta = stream.release();
  CHECK(delta.text == "bc");
  CHECK(delta.consumed == 2);
  CHECK(delta.sampled == 3);
}

TEST_CASE("overlong forms, surrogates and what lies past U+10FFFF are replaced byte by byte") {
  const std::string bytes = GENERATE("\xC1\xBF", "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xED\xA0\x80",
                                     "\xF4\x90\x80\x80", "\xF5\x80");
  std::string replaced;
  while (replaced.size() < 3 * bytes.size()) replaced += "\xEF\xBF\xBD";
  CHECK(Stream(Rules{}).push(1, bytes).text == replaced);
}

TEST_CASE("raw_bytes passes text as it is") {
  Rules rules;
  rules.raw_bytes = true;
  CHECK(Stream(rules).push(1, "\xFF\xE2\x82").text == "\xFF\xE2\x82");
}

TEST_CASE("rules that make no sense are named") {
  const auto fault = [](Repetition repetition) {
    Rules rules;
    rules.repetition = repetition;
    const auto error = rules.check();
    if (error) CHECK_THROWS_WITH(Stream(rules), error->what());
    return std::string(error ? error->what() : "none");
  };
  CHECK_THAT(fault(Repetition{1, 1, 1}), mentions("count is 1"));
  CHECK_THAT(fault(Repetition{0, 1, 2}), mentions("min_period is 0"));
  CHECK_THAT(fault(Repetition{3, 2, 2}), mentions("min_period is 3"));
  CHECK_THAT(fault(Repetition{1, 4097, 2}), mentions("limit of 4096"));
  CHECK(fault(Repetition{4096, 4096, SIZE_MAX}) == "none");
}

TEST_CASE("rules can be checked against lower limits") {
  Rules rules;
  rules.stop_strings = {"ab", "cd"};
  rules.stop_tokens = {{1}, {2}, {3}};
  CHECK_FALSE(rules.check({3, 4}));
  CHECK_THAT(rules.check({2, 4}).value().what(),
             mentions("stop_tokens is past the limit of 2 stops"));
  CHECK_THAT(rules.check({3, 3}).value().what(),
             mentions("stop_strings is past the limit of 3 symbols"));
}

TEST_CASE("a huge repetition count does not wrap around") {
  Rules rules;
  rules.repetition = Repetition{2, 2, SIZE_MAX / 2 + 2};
  Stream stream(rules);
  for (int count = 0; count < 8; ++count) stream.push(1);
  CHECK_FALSE(stream.finished());
}

TEST_CASE("each reason has its name in each API") {
  const auto [reason, own, openai, anthropic] =
      GENERATE(table<Reason, std::string, std::string, std::string>({
          {Reason::Eos, "eos", "stop", "end_turn"},
          {Reason::StopTokens, "stop_tokens", "stop", "end_turn"},
          {Reason::StopString, "stop_string", "stop", "stop_sequence"},
          {Reason::Repetition, "repetition", "length", "max_tokens"},
          {Reason::Length, "length", "length", "max_tokens"},
          {Reason::Cancelled, "cancelled", "", ""},
          {Reason::Error, "error", "", ""},
          {Reason::Stop, "stop", "stop", "end_turn"},
          {Reason::ContextFull, "context_full", "length", "model_context_window_exceeded"},
      }));
  CHECK(name(reason) == own);
  Result result;
  result.reason = reason;
  CHECK(result.openai_finish_reason() == openai);
  CHECK(result.anthropic_stop_reason() == anthropic);
}
