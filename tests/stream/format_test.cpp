#include <tokenstop/format.hpp>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"

using namespace tokenstop;

TEST_CASE("reasons, deltas, results and errors are formatted") {
  Rules<std::int8_t> rules;
  rules.eos = {2};
  rules.stop_strings = {"\n"};
  Stream stream(rules);
  Result<std::int8_t> result;
  result.append(stream.push(65, "caf\xC3\xA9"));
  CHECK(fmt::format("{}", result) == "\"caf\xC3\xA9\" [65]");
  CHECK(fmt::format("{}", Stream(stream).push(2)) == R"("" [], ended by eos [2] at token 2)");
  CHECK(fmt::format("{}", stream.push(7, "!\n")) ==
        R"("!" [7], ended by stop_string "\n" at token 2)");
  CHECK(fmt::format("{:>5}", Reason::Eos) == "  eos");
  CHECK(fmt::format("{}", Error("bad\x1B")) == R"(bad\x1b)");
}

TEST_CASE("control characters and broken bytes are escaped") {
  Result result;
  result.text = std::string("\x1B[2J\r\t\x7F\xC2\x9B\xC2\xA0\"\\\xFF\xE2\x82") + '\0';
  CHECK(fmt::format("{}", result) ==
        "\"\\x1b[2J\\r\\t\\x7f\\xc2\\x9b\xC2\xA0\\\"\\\\\\xff\\xe2\\x82\\x00\" []");
}

TEST_CASE("parts and channels are formatted, and their text is escaped") {
  Rules rules;
  rules.markup = Markup::preset("qwen3");
  Result result;
  Stream stream(rules);
  result.append(stream.push(1, "<tool_call>\x1B</tool_call>"));
  CHECK(fmt::format("{}", result.parts.at(0)) == R"(tool_call 0 "\x1b" closed)");
  CHECK(fmt::format("{:>7}", result.channels.at(0)) == " hidden");
}
