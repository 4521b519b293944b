#include <algorithm>
#include <string>
#include <vector>

#include "../support/catch.hpp"
#include "../support/chat.hpp"

// Stops that have a marker and more.
using namespace tokenstop;

namespace {

// Every second one is a marker. The closer in the call's string is none.
const std::vector<std::string> joined_turn = {"",
                                              "<think>",
                                              "\nHm.\n",
                                              "</think>",
                                              "\n\nOk.",
                                              "<tool_call>",
                                              "\n{\"a\": \"\n</tool_call>\nB\"}\n",
                                              "</tool_call>",
                                              "\nBye."};

struct CutTurn {
  CutTurn(std::size_t piece_size, bool hides) {
    std::string run;
    const auto flush = [&] {
      for (std::size_t at = 0; at < run.size(); at += piece_size)
        tokens.emplace_back(10, run.substr(at, piece_size));
      run.clear();
    };
    for (std::size_t index = 0; index < joined_turn.size(); ++index) {
      const bool is_hidden = hides && index % 2 == 1;
      if (is_hidden) {
        flush();
        tokens.emplace_back(9, joined_turn[index]);
      } else {
        run += joined_turn[index];
      }
      written += joined_turn[index];
      shown += is_hidden ? std::string(joined_turn[index].size(), '\0') : joined_turn[index];
      ends.push_back(written.size());
    }
    flush();
  }

  std::string shown_before(std::size_t end) const {
    std::string text = shown.substr(0, end);
    text.erase(std::remove(text.begin(), text.end(), '\0'), text.end());
    return text;
  }

  std::vector<Said> tokens;
  std::string written;
  std::string shown;  // with a zero for each hidden byte
  std::vector<std::size_t> ends;
};

}  // namespace

TEST_CASE("a stop that has a marker in it cuts at its own first byte, however the text is cut") {
  const bool hides = GENERATE(false, true);
  const std::size_t marker = GENERATE(1U, 3U, 5U, 7U);
  Rules rules = qwen3_rules();
  rules.hidden = {9};
  rules.include_stop = GENERATE(false, true);
  const CutTurn whole(1000, hides);
  for (const std::size_t before : {0U, 1U, 2U, 5U, 9U, 14U}) {
    for (const std::size_t after : {0U, 1U, 2U, 5U, 8U, 16U}) {
      const std::size_t begin = whole.ends[marker - 1] - (std::min)(before, whole.ends[marker - 1]);
      const std::string stop = whole.written.substr(begin, whole.ends[marker] + after - begin);
      if (stop == joined_turn[marker]) continue;
      CAPTURE(hides, rules.include_stop, stop);
      rules.stop_strings = {stop};
      const Result first = result_of(rules, whole.tokens);
      CHECK(first.stop_string == stop);
      CHECK(first.text == whole.shown_before(rules.include_stop ? begin + stop.size() : begin));
      for (const std::size_t piece_size : {1U, 2U, 3U, 7U, 13U}) {
        const Result result = result_of(rules, CutTurn(piece_size, hides).tokens);
        CHECK(result.stop_string == stop);
        CHECK(result.text == first.text);
        CHECK(parts_of(result) == parts_of(first));
      }
    }
  }
}

TEST_CASE("what may begin such a stop is held, and is released when it does not") {
  Rules rules = qwen3_rules();
  rules.stop_strings = {"\n</think>\n\nNo"};
  Stream stream(rules);
  CHECK(stream.push(10, "<think>Hm.\n").text == "<think>Hm.");
  CHECK(stream.push(10, "</think>\n\nN").text.empty());
  auto capped = stream;
  CHECK(capped.finish(Reason::Length).text == "\n</think>\n\nN");
  CHECK(parts_of(stream.push(10, "ice")) ==
        Lines{R"(reasoning 0 "\n" closed)", R"(answer 1 "Nice")"});
}

TEST_CASE("of such a stop and another, the one that ends first wins, and then the longer") {
  Rules rules = qwen3_rules();
  const auto stop_among = [&](const char* other) {
    rules.stop_strings = {"</think>abc", other};
    return result_of(rules, {"<think>Hm</think>abcd"}).stop_string;
  };
  CHECK(stop_among("b") == "b");
  CHECK(stop_among("bc") == "</think>abc");
  CHECK(stop_among("abcd") == "</think>abc");
}

TEST_CASE("such a stop does not fire within min_tokens, or on a header's word") {
  Rules rules = qwen3_rules();
  rules.hidden = {9};
  rules.stop_strings = {"m</think>"};
  const Said closer = GENERATE(Said("</think>"), Said(9, "</think>"));
  rules.min_tokens = 1;
  CHECK(result_of(rules, {"<think>Hm", closer, "a"}).reason == Reason::StopString);
  rules.min_tokens = 2;
  CHECK(result_of(rules, {"<think>Hm", closer, "a"}).reason == Reason::Length);

  Rules harmony;
  harmony.markup = Markup::preset("harmony");
  harmony.stop_strings = {"assistant<"};
  CHECK(result_of(harmony, {"<|channel|>analysis<|message|>Hm<|end|><|start|>assistant",
                            "<|channel|>final<|message|>Yes"})
            .parts.at(1)
            .text == "Yes");
}
