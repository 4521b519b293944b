#include <fmt/format.h>

#include <tokenstop/json.hpp>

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
  const std::vector<std::string> keys = {"n_predict",  "num_predict",       "max_completion_tokens",
                                         "max_tokens", "max_output_tokens", "max_new_tokens"};
  nlohmann::ordered_json body;
  for (std::size_t index = keys.size(); index-- > 0;) body[keys[index]] = index;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    CHECK(rules_from_request(body).value().max_tokens == index);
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
      laid_over(R"({"repetition_detection": {"max_pattern_size": 4096, "min_count": 2}})");
  CHECK(on.repetition.value().min_period == 1);
  CHECK(on.repetition.value().max_period == 4096);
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
      {R"({"stop": ["a", null]})", "stop[1] is null"},
      {R"({"options": {"stop": 3}})", "options.stop is 3"},
      {R"({"options": 3})", "options is 3"},
      {R"({"stop_token_ids": 3})", "stop_token_ids is 3"},
      {R"({"stop_token_ids": [1, -1]})", "stop_token_ids[1] is -1"},
      {R"({"stop_token_ids": [2147483648]})", "stop_token_ids[0] is 2147483648"},
      {R"({"ignore_eos": 1})", "ignore_eos is 1"},
      {R"({"stop_regex": "\u001b+"})", R"(stop_regex is "\x1b+")"},
      {R"({"repetition_detection": 3})", "repetition_detection is 3"},
      {R"({"repetition_detection": {"max_pattern_size": 2, "min_count": 1}})", "min_count is 1"},
      {R"({"repetition_detection": {"max_pattern_size": 4097, "min_count": 2}})", "limit of 4096"},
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
  CHECK_THAT(error_of(rules_from_request(body, server_defaults())),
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
  CHECK_THAT(error(flood + "]"), mentions("the text is past the limit"));
}
