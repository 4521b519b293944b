#include <set>

#include "../support/catch.hpp"
#include "../support/differential.hpp"

using namespace differential;

TEMPLATE_TEST_CASE("Stream equals the reference, delta by delta", "", std::int32_t, std::uint32_t,
                   std::int64_t, std::uint64_t, std::uint8_t) {
  // One stream for all rows, so that `reset` is compared too.
  Stream<TestType, std::size_t> stream{Rules<TestType>()};
  Profile profile = everything();
  if (sizeof(TestType) == 1) profile.max_sizes.id = 255;
  ScenarioGenerator generator(profile, sizeof(TestType) + std::is_signed_v<TestType>);
  for (int count = 0; count < 3000; ++count) {
    for (Script& script : generator.next().rows) {
      script.raw_bytes = count % 7 == 0;
      if (count % 5 == 0) script.eos.clear();  // so that some rows run out
      stream.reset(disguised_rules<TestType>(script));
      REQUIRE(stream_differs(stream, script) == "");
    }
  }
}

TEST_CASE("long rows, which outgrow and reuse every buffer, equal the reference") {
  testing::detail::Random random(1);
  const std::vector<std::string> pieces = {"a",        "a",    "aaaa", "",
                                           "\xE2\x82", "\xAC", "ab",   std::string(70, 'a')};
  for (int count = 0; count < 20; ++count) {
    Script script;
    script.raw_bytes = count % 4 != 0;
    script.stop_strings = {std::string(random.between(2, 700), 'a') + "c"};
    script.stop_tokens = {Ids(random.between(2, 150), 0)};
    script.stop_tokens[0].push_back(9);
    while (script.samples.size() < 400) {
      const std::size_t id = random.below(pieces.size());
      script.samples.insert(script.samples.end(), random.one_in(9) && id < 4 ? 150 : 1,
                            {static_cast<Token>(id), pieces[id]});
    }
    script.samples.push_back({9, "c"});
    REQUIRE(stream_differs(script) == "");
  }
}

TEST_CASE("pieces of every length, with bytes that differ by one bit, equal the reference") {
  testing::detail::Random random(4);
  // \xE1 is `a` with its high bit set.
  const std::string bytes("abcdefgh\x7F\0\xE1", 11);
  const auto draw = [&](std::size_t shortest, std::size_t longest) {
    std::string text(random.between(shortest, longest), ' ');
    for (char& byte : text) byte = bytes[random.below(random.one_in(8) ? 11 : 8)];
    return text;
  };
  for (int count = 0; count < 6000; ++count) {
    Script script;
    script.raw_bytes = count % 2 == 0;
    for (auto left = random.below(7); left > 0; --left)
      script.stop_strings.push_back(draw(count % 9 == 0 ? 1 : 2, 4));
    while (script.samples.size() < 8)
      script.samples.push_back({5, draw(0, count % 3 == 0 ? 26 : 11)});
    REQUIRE(stream_differs(script) == "");
  }
}

TEST_CASE("long holds equal the reference, with few stops and with many") {
  testing::detail::Random random(4);
  Script script;
  script.stop_strings.resize(GENERATE(2U, 40U));
  script.stop_tokens = {{1, 1, 1, 1}};
  for (std::string& stop : script.stop_strings) {
    while (stop.size() < 24) stop += "abc"[random.below(3)];
  }
  Stream<Token, std::size_t> stream(disguised_rules<Token>(script));
  for (int count = 0; count < 200; ++count) {
    std::string text;
    while (text.size() < 60)
      text += random.pick(script.stop_strings).substr(0, random.below(25)) + "x";
    script.samples.clear();
    for (std::size_t at = 0; at < text.size(); at += script.samples.back().piece.size()) {
      const std::size_t length = count % 4 == 0 ? 1 : random.below(random.one_in(6) ? 19 : 5);
      script.samples.push_back({random.one_in(4) ? 1 : 5, text.substr(at, length)});
    }
    stream.reset();
    REQUIRE(stream_differs(stream, script) == "");
  }
}

TEST_CASE("sets that outgrow the transition table equal the reference") {
  testing::detail::Random random(2);
  PlainRules rules;
  for (int count = 0; count < 5000; ++count) {
    std::string& text = rules.stop_strings.emplace_back();
    while (text.size() < 28) text += "ab"[random.below(2)];
    Ids& sequence = rules.stop_tokens.emplace_back();
    while (sequence.size() < 4)
      sequence.push_back(static_cast<Token>(random.below(count % 2 == 0 ? 5000 : 40)));
  }
  Script script;
  static_cast<PlainRules&>(script) = rules;
  Stream<Token, std::size_t> stream(disguised_rules<Token>(script));
  std::set<std::optional<Reason>> reasons;
  for (int count = 0; count < 12; ++count) {
    const std::string text =
        random.pick(rules.stop_strings).substr(0, 27) + "x" + random.pick(rules.stop_strings);
    script.samples.clear();
    for (std::size_t at = 0; at < text.size();) {
      const Ids sequence = random.pick(rules.stop_tokens);
      for (std::size_t k = 0; k < (count % 2 == 0 || at < 20 ? 3 : 4) && at < text.size();
           ++k, at += 3) {
        script.samples.push_back({sequence[k], text.substr(at, 3)});
      }
    }
    stream.reset();
    REQUIRE(stream_differs(stream, script) == "");
    reasons.insert(stream.reason());
  }
  CHECK(reasons == std::set<std::optional<Reason>>{Reason::StopTokens, Reason::StopString});
}

TEST_CASE("every id of a large set is told from its neighbours") {
  testing::detail::Random random(3);
  // The first size fits the transition table, and the second does not.
  std::vector<std::vector<std::uint64_t>> stops(GENERATE(250U, 20000U));
  for (auto& stop : stops) stop = {random.below(SIZE_MAX) | 1U, 1};
  const StopSet<std::uint64_t> set = stops;
  std::size_t right = 0;
  for (const auto& stop : stops) {
    const bool found = set.match(set.step(set.step({}, stop[0]), 1)) == stop;
    right += found && set.hold_length(set.step({}, stop[0] - 1)) == 0 ? 1U : 0U;
  }
  CHECK(right == stops.size());
}
