#include <nlohmann/json.hpp>
#include <replay/replay.hpp>

#include <algorithm>
#include <sstream>

#include "../support/catch.hpp"
#include "../support/encodings.hpp"
#include "../support/folder.hpp"

namespace {

struct Replayed {
  explicit Replayed(const std::string& file) {
    std::istringstream in(file);
    std::ostringstream out;
    std::ostringstream err;
    passed = replay::run(in, out, err);
    output = out.str();
    complaints = err.str();
  }
  bool passed;
  std::string output;
  std::string complaints;
};

}  // namespace

TEST_CASE("a replayed row gives exactly the documented keys") {
  const Replayed run(
      R"({"name": "hi", "version": 1, "rules": {"eos": [2], "stop_strings": ["\nUser:"]}, )"
      R"("tokens": [10, 9223372036854775807, 2], "pieces": ["Hi.\n", [226, 130, 172], ""]})");
  CHECK(run.passed);
  CHECK(nlohmann::json::parse(run.output) == nlohmann::json::parse(R"(
    {"name": "hi", "text": "Hi.\n\u20ac", "tokens": [10, 9223372036854775807], "reason": "eos", "stop": [2], "sampled": 3,
     "deltas": [{"text": "Hi.", "tokens": [10]}, {"text": "\n\u20ac", "tokens": [9223372036854775807]}, {"text": "", "tokens": []}]})"));
}

TEST_CASE("a replayed batch cancels a row that runs out, before the next call") {
  const Replayed run(
      R"({"pad": 9, "rows": [{"tokens": []}, {"tokens": [5]}, {"tokens": [6, 7]}]})");
  const auto output = nlohmann::json::parse(run.output);
  CHECK(output["fed"].dump() == "[[9,null,null],[9,9,6]]");
  CHECK(output["rows"][1].dump() ==
        R"({"reason":"cancelled","sampled":1,"stop":null,"text":"","tokens":[5]})");
}

TEST_CASE("a broken line names its place and cause, and the others still run") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {R"({"tokens": [1)", "at column 14"},
      {R"([])", "the line is []"},
      {R"({})", "tokens is missing"},
      {R"({"tokens": [], "version": 2, "new": 1})", "version is 2"},
      {R"({"tokens": [], "token": 1})", "unknown key"},
      {R"({"rows": [], "rules": {}})", R"("rules"; the keys here are rows, layout, pad)"},
      {R"({"tokens": [], "rules": {"raw_bytes": true}})", "rules.raw_bytes"},
      {R"({"tokens": [], "rules": {"stop_strings": ["a", ""]}})",
       "rules.stop_strings: StopSet: the stop at index 1"},
      {R"({"tokens": [], "rules": {"max_tokens": -1}})", "rules.max_tokens is -1"},
      {R"({"tokens": [], "rules": {"include_eos": 1}})", "rules.include_eos is 1"},
      {R"({"tokens": [], "rules": {"reasoning": {"open": "a"}}})",
       "rules.reasoning.close is missing"},
      {R"({"tokens": [], "rules": {"repetition": {"max_period": 1, "count": 1}}})",
       "repetition.count is 1"},
      {R"({"tokens": [], "rules": {}, "request": {}})", "beside request"},
      {R"({"tokens": [], "config": {}})", "no EOS id"},
      {R"({"tokens": [], "expect": 1})", "expect is 1"},
      {R"({"tokens": [1.5]})", "tokens[0] is 1.5"},
      {R"({"tokens": [9223372036854775808]})", "tokens[0]"},
      {R"({"tokens": [1], "pieces": []})", "pieces is []"},
      {R"({"tokens": [1], "pieces": [[256]]})", "pieces[0][0] is 256"},
      {R"({"tokens": [1], "steps": [0, 1]})", "steps[0] is 0"},
      {R"({"tokens": [1], "steps": [2]})", "must sum"},
      {R"({"rows": [{"tokens": [1], "steps": [1]}]})", "rows[0].steps"},
      {R"({"rows": [], "layout": "dense"})", "layout is"},
      {R"({"tokens": [], "finish": "eos"})",
       "must be one of cancelled, error, length, stop, context_full"},
      {R"({"tokens": [], "prompt": 1})", "prompt is 1"},
      {R"({"tokens": [], "rules": {"markup": 1}})", "rules.markup is 1"},
      {R"({"tokens": [], "rules": {"markup": {"sections": {"a": {"channel": "b"}}}}})",
       "rules.markup.sections.a.channel is"},
      {R"({"tokens": [], "rules": {"max_reasoning_tokens": 1}})", "max_reasoning_tokens"},
      {R"({"tokens": [], "tokenizer_config": {}})", "no EOS id"},
      {R"({"tokens": [], "checkpoint": "no such folder"})", "is not a folder"},
      {R"({"tokens": [], "checkpoint": ".", "config": {}})", "beside config"},
      {R"({"tokens": [], "checkpoint": ".", "rules": {}})", "beside checkpoint"},
  }));
  const Replayed run("\n" + line + "\n" + R"({"tokens": [4]})");
  CHECK_FALSE(run.passed);
  CHECK_THAT(run.complaints, mentions("line 2: ") && mentions(cause));
  CHECK_THAT(run.output, mentions(R"("error":"line 2: )") && mentions(R"("tokens":[4])"));
}

TEST_CASE("expect compares an object on its keys and a list in full") {
  const auto complaints = [](const std::string& expect) {
    const Replayed run(R"({"tokens": [1, 2], "expect": )" + expect + "}");
    CHECK(run.passed == run.complaints.empty());
    return run.complaints;
  };
  CHECK(complaints(R"({"stop": null, "deltas": [{}, {"tokens": [2]}, {}]})").empty());
  CHECK(complaints(R"({"tokens": [1]})") == "line 1: tokens: expected [1], got [1,2]\n");
  CHECK_THAT(complaints(R"({"deltas": [{}, {"text": "x"}, {}], "sampled": 3})"),
             mentions("deltas[1].text") && mentions("sampled"));
  CHECK_THAT(complaints(R"({"error": "tokens"})"), mentions("there is none"));
  CHECK(Replayed(R"({"expect": {"error": "tokens"}})").passed);
  CHECK_FALSE(Replayed(R"({"expect": {"error": "pieces"}})").passed);
}

TEST_CASE("a replay file is read however it was saved") {
  const std::string line =
      "{\"tokens\": [1], \"pieces\": [\"\xE0\xA8\x8A\xE0\xB4\x80\"], \"config\": "
      "{\"eos_token_id\": 2, \"a\": NaN}}";
  const Replayed clean(line + "\n" + line + "\n");
  REQUIRE(clean.passed);
  const std::vector<std::string> files = {line + "\r\n \t\r\n" + line, line + "\r" + line,
                                          "\xEF\xBB\xBF\n" + line + "\n\xEF\xBB\xBF" + line};
  for (const std::string& file : files) CHECK(Replayed(file).output == clean.output);
  CHECK_THAT(Replayed("\r\n\r\n?").complaints, mentions("line 3"));
  CHECK_THAT(Replayed(utf16(u"\uFEFF{}\r\n")).complaints, mentions("JSON must be UTF-8"));
}

TEST_CASE("replay prints no control character from a model") {
  const Replayed run(
      R"({"name": "\u009b", "tokens": [1], "pieces": ["\u001b\u007f\u009b"], "expect": {"text": "", "\u001b": 1}})");
  CHECK_THAT(run.output, mentions(R"("text":"\u001b\u007f\u009b")"));
  CHECK((run.output + run.complaints).find_first_of("\x1B\x7F\x9B") == std::string::npos);
}

TEST_CASE("a row with a markup has more keys, alone and in a batch") {
  const std::string row =
      R"({"rules": {"markup": "qwen3", "max_reasoning_tokens": 1, "closing_tokens": [9]}, )"
      R"("prompt": "<think>", "tokens": [5], "pieces": ["Hm"], "finish": "context_full"})";
  auto expected = nlohmann::json::parse(R"(
    {"text": "Hm", "tokens": [5], "reason": "context_full", "stop": null, "sampled": 1,
     "parts": [{"channel": "reasoning", "section": "thinking", "index": 0, "text": "Hm", "closed": false}],
     "channels": ["reasoning"], "reasoning_tokens": 1, "finish_reason": "length",
     "assistant": {"reasoning": "Hm", "answer": "", "calls": [], "finish_reason": "length"}})");
  CHECK(nlohmann::json::parse(Replayed(R"({"rows": [)" + row + "]}").output)["rows"][0] ==
        expected);

  expected["name"] = nullptr;
  expected["deltas"] = nlohmann::json::parse(R"([
    {"text": "Hm", "tokens": [5], "calls": [], "forced": [9], "masked": []},
    {"text": "", "tokens": [], "calls": [], "parts": [], "forced": [], "masked": []}])");
  expected["deltas"][0]["parts"] = expected["parts"];
  CHECK(nlohmann::json::parse(Replayed(row).output) == expected);
}

TEST_CASE("a batch's row with no tokens ends as it says") {
  CHECK_THAT(Replayed(R"({"rows": [{"tokens": [], "finish": "stop"}]})").output,
             mentions(R"("reason":"stop")"));
}

TEST_CASE("a row's pieces may come from its checkpoint") {
  const Folder folder;
  folder.write("config.json", R"({"eos_token_id": 1})");
  nlohmann::json line = {{"checkpoint", folder.path.string()}, {"tokens", {0, 7, 0, 1}}};
  CHECK_THAT(Replayed(line.dump()).complaints, mentions("no tokenizer.json"));
  folder.write("tokenizer.json", R"({"model": {"vocab": {"a": 0}}})");
  CHECK_THAT(Replayed(line.dump()).output,
             mentions(R"("text":" a a","tokens":[0,7,0],"reason":"eos")"));
  line["pieces"] = {"x", "y", "z", ""};
  CHECK_THAT(Replayed(line.dump()).output, mentions(R"("text":"xyz")"));
}

TEST_CASE("a pretty-printed file is told, once, to have one object a line") {
  const auto batch = nlohmann::json::parse(R"({"rows": [{"tokens": [1]}, {"tokens": []}]})");
  const std::vector<std::string> files = {batch.dump(2),
                                          batch.dump(0),
                                          batch.dump(1, '\t') + "\n\n" + batch.dump(4),
                                          nlohmann::json{batch, batch}.dump(2),
                                          "{\"tokens\": [1],\r\n \"pieces\": [\"a\"]}",
                                          "{\"rows\": [\n  {\"tokens\": [1]}\n]}",
                                          "[\n{\"tokens\": [1]},\n{\"tokens\": [2]}\n]"};
  for (const std::string& file : files) {
    const Replayed run(file + "\n" + R"({"tokens": [4]})");
    CHECK_FALSE(run.passed);
    CHECK_THAT(run.complaints, mentions("line 1: ") && mentions("one object a line"));
    CHECK(std::count(run.complaints.begin(), run.complaints.end(), '\n') == 1);
    CHECK_THAT(run.output, mentions(R"("tokens":[4])"));
  }
}

TEST_CASE("lines that are only broken are each reported") {
  const Replayed run("{\"tokens\": [1\n[]\n{\"tokens\": [\n{\"tokens\": [4]}\n{\"tokens\":");
  CHECK_THAT(run.complaints, mentions("line 1") && mentions("line 2") && mentions("line 3") &&
                                 mentions("line 5") && !mentions("one object a line"));
}
