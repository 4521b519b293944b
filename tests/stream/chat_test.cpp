#include "../support/chat.hpp"

#include "../support/catch.hpp"

using namespace tokenstop;

TEST_CASE("a chat stream is split into parts, and a stop ends only the answer") {
  Rules rules = qwen3_rules();
  rules.stop_strings = {"\n\n", "think", "<"};
  const auto result = result_of(rules, {"<think>", "I think.\n\nSo.", "</th", "ink>\n\nWait.",
                                        "<tool_call>", "{\n\n}", "</tool_call>", "Ok\n", "\nNo"});
  CHECK(parts_of(result) == Lines{R"(reasoning 0 "I think.\n\nSo." closed)",
                                  R"(answer 1 "Wait." closed)", R"(tool_call 2 "{\n\n}" closed)",
                                  R"(answer 3 "Ok")"});
  CHECK(result.parts[0].section == "thinking");
  CHECK(result.text == "<think>I think.\n\nSo.</think>\n\nWait.<tool_call>{\n\n}</tool_call>Ok");
  CHECK(result.stop_string == "\n\n");
}

TEST_CASE("half a marker is held, and is text if the row ends there") {
  Rules rules = qwen3_rules();
  rules.include_stop = GENERATE(false, true);
  Stream stream(rules);
  stream.push(10, "<think>");
  CHECK(parts_of(stream.push(10, "a</th")) == Lines{R"(reasoning 0 "a")"});
  CHECK(parts_of(stream.finish(Reason::Length)) == Lines{R"(reasoning 0 "</th")"});
}

TEST_CASE("a delta that only closes a part is not empty") {
  Rules rules = qwen3_rules();
  rules.hidden = {3};
  Stream stream(rules);
  stream.push(10, "<think>a");
  const auto delta = stream.push(3, "</think>");
  CHECK(parts_of(delta) == Lines{R"(reasoning 0 "" closed)"});
  CHECK(delta.text.empty());
  CHECK_FALSE(delta.empty());
}

TEST_CASE("an answer may quote a leading marker") {
  Rules rules = qwen3_rules();
  rules.stop_strings = {"."};
  const auto result = result_of(rules, {"Use ", "<think>", " tags. More"});
  CHECK(parts_of(result) == Lines{R"(answer 0 "Use <think> tags")"});
}

TEST_CASE("a first answer's blanks are dropped only on the way to a marker") {
  const auto parts = [](const std::string& text) {
    return parts_of(result_of(qwen3_rules(), {text.c_str()}));
  };
  CHECK(parts("\n <think>a") == Lines{R"(reasoning 0 "a")"});
  CHECK(parts("\n a") == Lines{R"(answer 0 "\n a")"});
  CHECK(parts(std::string(16, ' ') + "<think>a").size() == 1);
  CHECK(parts(std::string(17, ' ') + "<think>a").size() == 2);
}

TEST_CASE("a stop in undecided bytes fires when they are decided, and outranks the ending") {
  Rules rules = qwen3_rules();
  rules.stop_strings = {"<t"};
  Stream stream(rules);
  CHECK(stream.push(10, "a<to").text == "a");
  CHECK_FALSE(stream.finished());
  CHECK(Stream(stream).push(10, "ol_call>").reason == std::nullopt);
  CHECK(Stream(stream).push(2).reason == Reason::StopString);
  CHECK(Stream(stream).finish(Reason::Cancelled).reason == Reason::StopString);
}

TEST_CASE("each token has the channel of its first byte") {
  const auto result = result_of(qwen3_rules(), {"<think>", "\n", "a</", "think>", "b", ""});
  CHECK(result.channels == std::vector{Channel::Hidden, Channel::Hidden, Channel::Reasoning,
                                       Channel::Hidden, Channel::Answer, Channel::Answer});
  CHECK(result.reasoning_tokens == 3);
  CHECK(result_of({}, {"a"}).channels.empty());
}

TEST_CASE("a hidden token is never read, but in a tool call") {
  Rules rules = qwen3_rules();
  rules.hidden = {2, 3};
  rules.min_tokens = 99;
  const auto result =
      result_of(rules, {"a", {2, "<|im_end|>"}, {3, "<|x|>"}, {3, "<tool_call>"}, {3, "<|x|>"}});
  CHECK(parts_of(result) == Lines{R"(answer 0 "a" closed)", R"(tool_call 1 "<|x|>")"});
  CHECK(result.text == "a<|x|>");
  CHECK(result.tokens.size() == 5);
}

TEST_CASE("with no markup, a stop may span a hidden token or be one") {
  Rules rules;
  rules.hidden = {3};
  rules.stop_strings = {"ab", "<|user|>"};
  CHECK(result_of(rules, {"xa", {3, "<|pad|>"}, "b"}).text == "x");
  const auto result = result_of(rules, {"xa", {3, "<|user|>"}});
  CHECK(result.text == "xa");
  CHECK(result.stop_string == "<|user|>");
  CHECK(result.tokens == Ids{10});
}

TEST_CASE("a withheld EOS is no marker, and a kept one may be") {
  Rules rules = qwen3_rules();
  const std::vector<Said> tokens = {"<tool_call>{}", {2, "</tool_call>"}};
  CHECK(parts_of(result_of(rules, tokens)) == Lines{R"(tool_call 0 "{}")"});
  rules.include_eos = true;
  CHECK(parts_of(result_of(rules, tokens)) == Lines{R"(tool_call 0 "{}" closed)"});
}

TEST_CASE("what a stop sequence leaves of a marker is in no part") {
  Rules rules = qwen3_rules();
  rules.stop_tokens = {{7, 8}};
  const auto result = result_of(rules, {"<think>a</th", {7, "ink>"}, {8, "b"}});
  CHECK(result.text == "<think>a</th");
  CHECK(parts_of(result) == Lines{R"(reasoning 0 "a" closed)"});
  CHECK(parts_of(result_of(rules, {"<think>a", {7, "</think>"}, {8, "b"}})) ==
        Lines{R"(reasoning 0 "a")"});
}

TEST_CASE("a row that called a tool and stopped says so in each API") {
  Rules rules = qwen3_rules();
  rules.stop_strings = {"</tool_call>"};
  Stream stream(rules);
  CHECK(stream.push(10, "<tool_call>{}").openai_finish_reason().empty());

  Stream stopped = stream;
  const auto delta = stopped.push(10, "</tool_call>");
  CHECK(parts_of(delta) == Lines{R"(tool_call 0 "" closed)"});
  CHECK(delta.openai_finish_reason() == "tool_calls");
  CHECK(delta.anthropic_stop_reason() == "tool_use");
  CHECK(Stream(stream).finish(Reason::Stop).openai_finish_reason() == "tool_calls");
  CHECK(stream.finish(Reason::Length).openai_finish_reason() == "length");

  CHECK(result_of(rules, {"<tool_call>{}", {2, ""}}).anthropic_stop_reason() == "tool_use");
  CHECK(result_of(rules, {"<tool_call>", {2, ""}}).openai_finish_reason() == "stop");
}

TEST_CASE("a stop sequence has no string, so Anthropic's API is told end_turn") {
  Rules rules;
  rules.stop_tokens = {{7}};
  CHECK(result_of(rules, {{7, "x"}}).anthropic_stop_reason() == "end_turn");
}

TEST_CASE("a spent budget gives the closing tokens that are still to come") {
  Rules rules = qwen3_rules();
  rules.max_reasoning_tokens = 2;
  rules.closing_tokens = {5, 6, 7};
  Stream stream(rules);
  stream.push(10, "<think>");
  CHECK(stream.channel() == Channel::Reasoning);
  CHECK(stream.reasoning_remaining() == 2);
  stream.push(10, "a");
  CHECK(stream.forced().empty());

  SECTION("in order") {
    stream.push(10, "b");
    CHECK(list_of(stream.forced()) == Ids{5, 6, 7});
    stream.push(5, "So.");
    CHECK(list_of(stream.forced()) == Ids{6, 7});
    CHECK(stream.reasoning_remaining() == 0);
    stream.push(6, "\n");
    stream.push(7, "</think>");
    CHECK(stream.reasoning_tokens() == 5);
    CHECK(stream.forced().empty());
  }
  SECTION("once a character is finished") {
    stream.push(10, "\xE2\x82");
    CHECK(stream.forced().empty());
    stream.push(10, "\xAC");
    CHECK(stream.forced().size() == 3);
  }
  SECTION("until the row ends") {
    stream.push(2);
    CHECK(stream.reasoning_tokens() == 2);
    CHECK(stream.forced().empty());
  }
}

TEST_CASE("until a row is armed, its EOS ids and one-token sequences are masked") {
  Rules rules;
  rules.eos = {9, 2};
  rules.stop_tokens = {{5}, {2}, {6, 7}};
  CHECK(Stream(rules).masked().empty());
  rules.min_tokens = 2;
  Stream stream(rules);
  stream.push(1);
  CHECK(list_of(stream.masked()) == Ids{2, 5, 9});
  CHECK(stream.masked(1).empty());
  stream.push(1);
  CHECK(stream.masked().empty());
}

TEST_CASE("a row of a batch tells its model all that a Stream would") {
  Rules rules = qwen3_rules();
  rules.markup = rules.markup->after("<think>");
  rules.min_tokens = 1;
  rules.max_reasoning_tokens = 1;
  rules.closing_tokens = {7};
  Lines calls;
  BatchDecodeLoop loop([&](auto& batch) {
    auto& row = batch[0];
    calls.push_back(fmt::format("{} spent={} left={} forced={} masked={}", row.channel(),
                                row.reasoning_tokens(), row.reasoning_remaining(),
                                row.forced().size(), row.masked().size()));
    if (!row.forced().empty()) return row.emit(7, "</think>");
    row.emit(10, "a");
    if (row.channel() == Channel::Answer) row.finish(Reason::Stop);
  });
  loop.add(rules);
  Lines deltas;
  const auto result = loop.run(log_to(deltas)).at(0);
  CHECK(calls == Lines{"reasoning spent=0 left=1 forced=0 masked=1",
                       "reasoning spent=1 left=0 forced=1 masked=0",
                       "answer spent=2 left=0 forced=0 masked=0"});
  CHECK(deltas == Lines{R"(row 0: "a" [10] (reasoning 0 "a"))",
                        R"(row 0: "</think>" [7] (reasoning 0 "" closed))",
                        R"(row 0: "a" [10] (answer 1 "a"), ended by stop at token 3)"});
  CHECK(parts_of(result) == Lines{R"(reasoning 0 "a" closed)", R"(answer 1 "a")"});
  CHECK(result.reasoning_tokens == 2);
}

TEST_CASE("a stop may span a hidden token, or spell all of one") {
  Rules rules = GENERATE(Rules<>(), qwen3_rules());
  rules.hidden = {3};
  const auto stopped = [&](const char* stop, const std::vector<Said>& tokens) {
    rules.stop_strings = {stop};
    const auto result = result_of(rules, tokens);
    return result.text + '|' + result.stop_string;
  };
  const Said start{3, "<|s|>"};
  CHECK(stopped("<|s|>user", {"Hi.", start, "us", "er\nNo"}) == "Hi.|<|s|>user");
  CHECK(stopped("\n<|s|>", {"Hi.\n", start, "No"}) == "Hi.|\n<|s|>");
  CHECK(stopped("a<|s|>b<|s|>c", {"xa", start, "b", start, "c"}) == "x|a<|s|>b<|s|>c");
  CHECK(stopped("<|s|>user", {start, "us", start, "user"}) == "us|<|s|>user");
  CHECK(stopped("<|s|><t", {"Hi", start, "<", "t", "ag>"}) == "Hi|<|s|><t");
  CHECK(stopped("ab", {"xa", start, "b"}) == "x|ab");
  CHECK(stopped("<|s|>user", {"Hi", start, "use", "s"}) == "Hiuses|");
  CHECK(stopped("|>user", {start, "user"}) == "user|");
  CHECK(stopped("s", {start, "a"}) == "a|");

  rules.include_stop = true;
  CHECK(stopped("<|s|>user", {"Hi.", start, "user\nNo"}) == "Hi.user|<|s|>user");
  rules.min_tokens = 3;
  CHECK(stopped("<|s|>user", {"Hi.", start, "user", "!"}) == "Hi.user!|");
}

TEST_CASE("text after a hidden token is held while it may be a stop that spells the token") {
  Rules rules;
  rules.hidden = {3};
  rules.stop_strings = {"<|s|>user"};
  Stream stream(rules);
  stream.push(3, "<|s|>");
  CHECK(stream.push(10, "us").text.empty());
  CHECK(stream.push(10, "ual").text == "usual");
}
