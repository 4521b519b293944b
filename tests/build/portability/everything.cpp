#include <cstdio>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/format.hpp>
#include <tokenstop/json.hpp>
#include <tokenstop/regex.hpp>
#include <tokenstop/reply.hpp>
#include <tokenstop/testing/harness.hpp>

#include "../../support/differential.hpp"
#include "core.hpp"

bool works_in_a_second_unit();

namespace {

/// FNV-1a over a seed's scenarios.
std::uint64_t fingerprint() {
  const auto profile = differential::everything();
  tokenstop::testing::ScenarioGenerator generator(profile, 1);
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (int count = 0; count < 500; ++count) {
    for (const char byte :
         tokenstop::testing::detail::replay_line(generator.next().rows, profile)) {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
    }
  }
  return hash;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc > 1) return tokenstop::StopSet<char>{""}.empty() ? 0 : 1;

  int failures = 0;
  const auto expect = [&](bool holds, const std::string& what) {
    if (!holds) std::printf("failed: %s\n", what.c_str());
    failures += holds ? 0 : 1;
  };
  expect(core_works<std::int32_t>() && core_works<std::uint64_t>(), "the core");
  expect(works_in_a_second_unit(), "a second unit");
  expect(tokenstop::rules_from_request(R"({"max_tokens": "64"})").value().max_tokens == 64U,
         "a request");
  expect(!tokenstop::rules_from_request(R"({"stop": [)") &&
             !tokenstop::rules_from_request(R"({"stop": 1})"),
         "bad requests");
  expect(!tokenstop::Checkpoint<>::load("no such folder"), "a missing checkpoint");
  expect(chat_works<std::int32_t>(), "markup, hidden tokens and a finder");
  const auto model =
      tokenstop::Checkpoint<>::from_vocabulary({"</s>"}, {0}, {0}, "<function_calls>");
  const auto request = tokenstop::Request::read(
      *model, R"({"input": "Hi", "tools": [{"name": "f", "strict": true}]})",
      tokenstop::Api::Responses);
  auto reply = request->reply("");
  expect(reply->constraint() && !reply->push(9), "a constraint, and a bad id");
  expect(reply->push("<function_calls>f(\xC3\xA9='\\x01')</s>") &&
             reply->message().calls.size() == 1 &&
             reply->message().calls[0].arguments == "{\"\xC3\xA9\":\"\\u0001\"}",
         "a call");
  const auto profile = differential::everything();
  const auto report = check(profile, differential::loop_adapter(profile), {1, 300});
  expect(report.passed(), fmt::format("{}", report));
  // g++ with libstdc++ and clang++ with libc++ must both arrive at this figure.
  expect(fingerprint() == 0X19BFB72F1488CBU,
         fmt::format("the scenarios of seed 1 hash to {:#X}", fingerprint()));
  return failures;
}
