#include <fmt/format.h>

#include <map>
#include <tokenstop/json.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"

using namespace tokenstop;

namespace {

Rules<> server_defaults() {
  Rules rules;
  rules.eos = {2};
  rules.stop_strings = {"<end>"};
  rules.stop_tokens = {{7, 8}};
  rules.max_tokens = 100;
  return rules;
}

Rules<> laid_over(std::string_view body, const Rules<>& defaults = server_defaults()) {
  return rules_from_request(body, defaults).value();
}

}  // namespace

TEST_CASE("a request's stops are added to the defaults, which stay as they were") {
  const Rules defaults = server_defaults();
  const Rules rules =
      laid_over(R"({"stop": "a", "stop_sequences": ["", "b"], "stop_token_ids": [5, "6"],
                                    "options": {"stop": ["c"]}, "messages": [{"stop": 1}]})",
                defaults);
  CHECK(list_of(rules.stop_strings) == std::vector<std::string_view>{"<end>", "a", "b", "c"});
  CHECK(rules.stop_tokens.size() == 3);
  CHECK(rules.eos == Ids{2});
  CHECK(defaults.stop_strings.size() == 1);
  CHECK(laid_over(R"({"stop": [""]})", defaults).stop_strings.begin() ==
        defaults.stop_strings.begin());
}

TEST_CASE("the first cap that is present wins, and -1 is absent") {
  const std::vector<std::string> keys = {
      "n_predict",         "num_predict",    "max_completion_tokens", "max_tokens",
      "max_output_tokens", "max_new_tokens", "max_tokens_to_sample",  "maxOutputTokens",
      "maxTokens"};
  nlohmann::json body;
  for (std::size_t index = keys.size(); index-- > 0;) body[keys[index]] = index + 1;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    CHECK(rules_from_request(body).value().max_tokens == index + 1);
    body[keys[index]] = -1;
  }
  CHECK(laid_over(body.dump()).max_tokens == 100U);
  CHECK(laid_over(R"({"min_new_tokens": 3})").min_tokens == 3);
  CHECK(laid_over(R"({"min_new_tokens": 3, "min_tokens": 100})").min_tokens == 100);
}

TEST_CASE("a number may be spelled in any way") {
  const char* const spelling = GENERATE("64", "64.0", "6.4E1", R"("64")", R"("64.0")");
  CHECK(laid_over(fmt::format(R"({{"max_tokens": {}}})", spelling)).max_tokens == 64U);
}

TEST_CASE("a request's flags") {
  CHECK(rules_from_request<long>(
      nlohmann::json::parse(R"({"stop_regex": [], "options": {"stop_regex": ""}})")));
  CHECK(laid_over(R"({"ignore_eos": true})").eos.empty());
  CHECK(laid_over(R"({"ignore_eos": false})").eos == Ids{2});
  CHECK(laid_over(R"({"include_stop_str_in_output": true, "no_stop_trim": false})").include_stop);
  const Rules including = laid_over(R"({"no_stop_trim": true})");
  CHECK(laid_over(R"({"no_stop_trim": null})", including).include_stop);
  CHECK_FALSE(laid_over(R"({"no_stop_trim": false})", including).include_stop);
}

TEST_CASE("repetition_detection") {
  const Rules on =
      laid_over(R"({"repetition_detection": {"max_pattern_size": 512, "min_count": 2}})");
  CHECK(on.repetition.value().min_period == 1);
  CHECK(on.repetition.value().max_period == 512);
  CHECK(on.repetition.value().count == 2);
  CHECK(
      laid_over(
          R"({"repetition_detection": {"min_pattern_size": 3, "max_pattern_size": 3, "min_count": 2}})")
          .repetition.value()
          .min_period == 3);
  CHECK_FALSE(laid_over(R"({"repetition_detection": {"max_pattern_size": 0}})", on).repetition);
}

TEST_CASE("a bad request is refused with its key and value") {
  const auto [body, message] = GENERATE(table<std::string, std::string>({
      {R"({"max_tokens": 1.5})", "max_tokens is 1.5"},
      {R"({"max_tokens": -2})", "max_tokens is -2"},
      {R"({"max_tokens": 1e30})", "max_tokens is 1e+30"},
      {R"({"max_tokens": 18446744073709551615})", "max_tokens is 18446744073709551615"},
      {R"({"max_tokens": 1e999})", R"('1e999', at or after the key "max_tokens")"},
      {R"({"max_tokens": NaN})", "max_tokens is NaN"},
      {R"({"max_tokens": Infinity})", "max_tokens is Infinity"},
      {R"({"max_tokens": -Infinity})", "max_tokens is -Infinity"},
      {R"({"max_tokens": "many"})", R"(max_tokens is "many")"},
      {R"({"max_tokens": ""})", R"(max_tokens is "")"},
      {R"({"max_tokens": true})", "max_tokens is true"},
      {R"({"n_predict": 1, "max_tokens": [[1], {"a": 2}]})", "max_tokens is [[...], {...}]"},
      {R"({"min_tokens": -1})", "min_tokens is -1"},
      {R"({"min_tokens": 101})",
       "min_tokens is 101, but must not be above the server's max_tokens"},
      {R"({"min_new_tokens": 3, "n_predict": 2})",
       "min_new_tokens is 3, but must not be above n_predict, which is 2"},
      {R"({"stop": {"a": 1}})", R"(stop is {"a": 1})"},
      {R"({"stop": [null, [1]]})", "stop[1] is [1]"},
      {R"({"stop_sequences": [7]})", "stop_sequences[0] is 7"},
      {R"({"stop_sequences": [[7, "a"]]})", R"(stop_sequences[0][1] is "a")"},
      {R"({"parameters": {"max_new_tokens": -2}})", "parameters.max_new_tokens is -2"},
      {R"({"generationConfig": {"thinkingConfig": {"thinkingBudget": -2}}})",
       "generationConfig.thinkingConfig.thinkingBudget is -2"},
      {R"({"num_predict": 1.5})", "num_predict is 1.5"},
      {R"({"skip_special_tokens": 0})", "skip_special_tokens is 0"},
      {R"({"options": {"stop": 3}})", "options.stop is 3"},
      {R"({"options": 3})", "options is 3"},
      {R"({"stop_token_ids": 3})", "stop_token_ids is 3"},
      {R"({"stop_token_ids": [1, -1]})", "stop_token_ids[1] is -1"},
      {R"({"stop_token_ids": [2147483648]})", "stop_token_ids[0] is 2147483648"},
      {R"({"ignore_eos": 1})", "ignore_eos is 1"},
      {R"({"stop_regex": "\u001b+"})", R"(stop_regex is "\x1b+")"},
      {R"({"repetition_detection": 3})", "repetition_detection is 3"},
      {R"({"repetition_detection": {"max_pattern_size": 2, "min_count": 1}})", "min_count is 1"},
      {R"({"repetition_detection": {"max_pattern_size": 4097, "min_count": 2}})", "limit of 512"},
      {R"({"repetition_detection": {"min_pattern_size": 3, "max_pattern_size": 2}})",
       "min_pattern_size is 3"},
      {R"({"repetition_detection": {"max_pattern_size": 2}})", "min_count is missing"},
      {R"([1])", "the body is [1]"},
      {R"({"prompt": [1,, "stop": "a"})", "request: parse error"},
  }));
  CHECK_THAT(error_of(rules_from_request(body, server_defaults())), mentions(message));
}

TEST_CASE("only a request is blamed for a minimum above the cap") {
  Rules defaults = server_defaults();
  defaults.min_tokens = 200;
  CHECK(rules_from_request("{}", defaults));
  CHECK_THAT(error_of(rules_from_request(R"({"max_tokens": 5})", defaults)),
             mentions("max_tokens is 5"));
}

TEST_CASE("an error is short and is UTF-8, whatever the value") {
  const nlohmann::json body = {
      {"max_tokens", std::vector<std::string>(1000, std::string(1000, '\xFF'))}};
  const std::string message = error_of(rules_from_request(body));
  CHECK(message.size() < 300);
  CHECK_NOTHROW(nlohmann::json(message).dump());
  CHECK_THAT(error_of(rules_from_request(nlohmann::json{{"stop", nlohmann::json::binary({1})}})),
             mentions("binary"));
}

TEST_CASE("a server's lower limits bound what the request brings") {
  const Limits limits{2, 4, 8, 80, 3};
  const auto error = [&](const std::string& body) {
    return error_of(rules_from_request(body, server_defaults(), limits));
  };
  CHECK(error(R"({"stop": ["ab", "cd"], "stop_token_ids": [1, 2], "a": [[]]})") == "no error");
  CHECK_THAT(error(R"({"stop": ["a", "b"], "stop_sequences": "c"})"), mentions("limit of 2 stops"));
  CHECK_THAT(error(R"({"stop_token_ids": [1, 2, 3]})"), mentions("limit of 2 stops"));
  CHECK_THAT(error(R"({"stop": ["abc", "de"]})"), mentions("limit of 4 symbols"));
  CHECK_THAT(error(R"({"repetition_detection": {"max_pattern_size": 9}})"), mentions("limit of 8"));
  CHECK_THAT(error(std::string(79, ' ') + "{}"), mentions("limit of 80 bytes"));
  CHECK_THAT(error(R"({"a": [[[]]]})"), mentions("limit of 3 levels"));
}

TEST_CASE("the library's limits bound the request's stops and the server's together") {
  const nlohmann::json body = {{"stop", std::string(1048576, 'a')}};
  CHECK_THAT(error_of(rules_from_request(body, server_defaults(), Limits::most())),
             mentions("stop is") && mentions("limit of 1048576"));
}

TEST_CASE("a flood of values is refused under a key that is read, and passes under any other") {
  std::string flood = "[0";
  for (int count = 0; count < 1000; ++count) flood += ",0";
  Limits limits;
  limits.max_stops = 4;
  const auto error = [&](const std::string& body) {
    return error_of(rules_from_request(body, Rules{}, limits));
  };
  CHECK(error(R"({"prompt": )" + flood + "]}") == "no error");
  CHECK_THAT(error(R"({"stop": )" + flood + "]}"),
             mentions(R"("stop" is past the limit of 4 stops)"));
  CHECK(error(R"({"options": {"other": )" + flood + R"(], "stop": "a"}})") == "no error");
  CHECK(error(R"({"parameters": )" + flood + "]}") == "no error");
  CHECK_THAT(error(flood + "]"), mentions("the body is [0, 0"));
  CHECK(error(R"({"stop_sequences": [)" + flood + "]]}") == "no error");
  limits.max_symbols = 8;
  CHECK_THAT(error(R"({"stop_sequences": [)" + flood + "]]}"), mentions("limit of 8 symbols"));
}

TEST_CASE("each API's stop and cap are read, from text and from JSON") {
  const std::string body = GENERATE(
      R"({"inputs": "", "parameters": {"stop": ["x"], "max_new_tokens": 5}})",
      R"({"text": "", "sampling_params": {"stop": "x", "max_new_tokens": 5}})",
      R"({"generationConfig": {"stopSequences": ["x"], "maxOutputTokens": 5}})",
      R"({"generation_config": {"stop_sequences": ["x"], "max_output_tokens": 5}})",
      R"({"inferenceConfig": {"stopSequences": ["x"], "maxTokens": 5}})",
      R"({"stop_sequence": ["x"], "max_tokens_to_sample": 5})",
      R"({"stop_words": [null, "x"], "max_tokens": 5, "stop_token_ids": [null]})",
      R"({"stop": "x", "max_tokens": 5, "parameters": 3, "sampling_params": [{"stop": "y"}],
          "generationConfig": "", "inferenceConfig": true, "thinking": false})",
      R"({"options": {"stop": "x", "num_predict": 5, "parameters": {"stop": "y"}}})");
  for (const Rules<>& rules :
       {laid_over(body, {}), rules_from_request(parse_json(body).value()).value()}) {
    CHECK(list_of(rules.stop_strings) == std::vector<std::string_view>{"x"});
    CHECK(rules.max_tokens == 5U);
  }
}

TEST_CASE("stop_sequences may hold lists of ids") {
  const Rules rules = laid_over(R"({"stop_sequences": ["x", [7, 8], []]})", {});
  CHECK(rules.stop_strings.size() == 1);
  REQUIRE(rules.stop_tokens.size() == 1);
  CHECK(list_of(*rules.stop_tokens.begin()) == Ids{7, 8});
}

TEST_CASE("ollama's num_predict of 0 or less is absent, and any other cap of 0 is a cap") {
  for (const int number : {0, -1, -2, -100})
    CHECK(laid_over(fmt::format(R"({{"options": {{"num_predict": {}}}}})", number)).max_tokens ==
          100U);
  CHECK(laid_over(R"({"n_predict": 0})").max_tokens == 0U);
}

TEST_CASE("a thinking budget needs the defaults' markup and closing tokens") {
  const std::string body = GENERATE(
      R"({"thinking_token_budget": 3, "max_thinking_tokens": 9})",
      R"({"reasoning_budget_tokens": 3})", R"({"thinking_budget_tokens": 3})",
      R"({"thinking_token_budget": -1, "max_thinking_tokens": 3, "budget_tokens": "other"})",
      R"({"thinking": {"type": "enabled", "budget_tokens": 3}})",
      R"({"thinkingConfig": {"thinkingBudget": 3}})",
      R"({"generationConfig": {"thinkingConfig": {"thinkingBudget": 3}}})",
      R"({"generationConfig": {"thinkingConfig": {"thinking_budget": 3}}})",
      R"({"generation_config": {"thinking_config": {"thinking_budget": 3}}})");
  Rules defaults;
  defaults.closing_tokens = {9};
  CHECK_FALSE(laid_over(body, defaults).max_reasoning_tokens);
  defaults.markup = Markup::preset("qwen3");
  defaults.max_reasoning_tokens = 50;
  CHECK(laid_over(body, defaults).max_reasoning_tokens == 3U);
  CHECK(laid_over(R"({"thinking_token_budget": -1})", defaults).max_reasoning_tokens == 50U);
  defaults.max_reasoning_tokens.reset();
  defaults.closing_tokens.clear();
  CHECK_THAT(error_of(rules_from_request(body, defaults)), mentions("cannot keep"));
}

TEST_CASE("the EOS is shown only if special tokens and stops both are") {
  Rules defaults;
  defaults.hidden = {2};
  for (const bool skips : {true, false}) {
    for (const bool keeps_stop : {true, false}) {
      const nlohmann::json body = {{"skip_special_tokens", skips}, {"no_stop_trim", keeps_stop}};
      const Rules rules = rules_from_request(body, defaults).value();
      CHECK(rules.hidden.contains(2) == skips);
      CHECK(rules.include_eos == (keeps_stop && !skips));
    }
  }
  CHECK(laid_over(R"({"skip_special_tokens": true, "parameters": {"skip_special_tokens": false}})",
                  defaults)
            .hidden.empty());
}

TEST_CASE("a server's ceiling clamps the cap, whoever set it") {
  Limits limits;
  limits.max_tokens_ceiling = 50;
  CHECK(rules_from_request(R"({"max_tokens": 51})", {}, limits).value().max_tokens == 50U);
  CHECK(rules_from_request(R"({"max_tokens": 49})", {}, limits).value().max_tokens == 49U);
  CHECK(rules_from_request("{}", {}, limits).value().max_tokens == 50U);
  CHECK(rules_from_request("{}", server_defaults(), limits).value().max_tokens == 50U);
  CHECK_FALSE(rules_from_request("{}").value().max_tokens);
  CHECK_THAT(error_of(rules_from_request(R"({"min_tokens": 60, "max_tokens": 70})", {}, limits)),
             mentions("the server's max_tokens, which is 50"));
}

TEST_CASE("a stop id past the vocabulary is refused") {
  Limits limits;
  limits.vocabulary_size = 10;
  const auto error = [&](const char* body) {
    return error_of(rules_from_request(body, {}, limits));
  };
  CHECK(error(R"({"stop_token_ids": [9]})") == "no error");
  CHECK_THAT(error(R"({"stop_token_ids": [10]})"), mentions("[0] is 10") && mentions("vocabulary"));
  CHECK_THAT(error(R"({"stop_sequences": [[1, 10]]})"), mentions("stop_sequences[0][1] is 10"));
}

TEST_CASE("stop_regex is a finder after the server's own, if the server opts in") {
  Rules defaults;
  defaults.finders.emplace_back([](std::string_view, bool) { return Finding::hold(0); });
  Limits limits;
  limits.max_patterns = 2;
  const auto read = [&](const auto& body) {
    return rules_from_request(body, defaults, limits, compile_regex);
  };

  const Rules rules =
      read(R"({"stop_regex": ["", null, "x"], "sampling_params": {"stop_regex": "\\d:"}})").value();
  CHECK(rules.finders.size() == 2);
  Stream stream(rules);
  CHECK(stream.push(1, "step 1: ").text == "step ");
  CHECK(stream.stop_string() == "1:");

  CHECK(read(nlohmann::json{{"stop_regex", ""}}).value().finders.size() == 1);
  CHECK_THAT(error_of(read(R"({"stop_regex": "("})")), mentions(R"(stop_regex is "(")"));
  CHECK_THAT(error_of(read(R"({"stop_regex": [1]})")), mentions("stop_regex[0] is 1"));
  CHECK_THAT(error_of(read(R"({"stop_regex": ["a", "b", "c"]})")), mentions("limit of 2 patterns"));
  defaults.raw_bytes = true;
  CHECK_THAT(error_of(read(R"({"stop_regex": "a"})")), mentions("not supported"));
}

TEST_CASE("a body may be a basic_json with a string type of its own") {
  struct Text : std::string {
    using std::string::string;
  };
  using Json = nlohmann::basic_json<std::map, std::vector, Text>;
  Json body;
  body["stop"] = "x";
  body["max_tokens"] = "5";
  const Rules rules = rules_from_request(body).value();
  CHECK(list_of(rules.stop_strings) == std::vector<std::string_view>{"x"});
  CHECK(rules.max_tokens == 5U);
  body["min_tokens"]["a"] = 1;
  CHECK_THAT(error_of(rules_from_request(body)), mentions(R"(min_tokens is {"a": 1})"));
}

TEST_CASE("the address of either three-argument rules_from_request can be taken") {
  const auto from_text = &rules_from_request<std::int32_t>;
  const auto from_json = &rules_from_request<std::int32_t, nlohmann::json>;
  CHECK(from_text(R"({"max_tokens": 1})", {}, {}).value().max_tokens == 1U);
  CHECK(from_json({{"max_tokens", 2}}, {}, {}).value().max_tokens == 2U);
}
