#include <tokenstop/testing/catch2.hpp>

#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "text_loop.hpp"

using namespace loops;

namespace {

Sizes reached_with(const Profile& profile, std::size_t scenarios = 2000) {
  const Report report = check(profile, differential::loop_adapter(profile), {1, scenarios});
  REQUIRE_THAT(report, Passes());
  return report.reached;
}

Vocabulary letters() { return {{{5, "a"}, {6, "b"}, {7, "c"}, {8, "ab"}}, {{2, "</s>"}}}; }

}  // namespace

TEST_CASE("by default, scenarios pass the sizes of bytes and masks, and the report says so") {
  const Profile profile = differential::everything();
  const Report report = check(profile, differential::loop_adapter(profile));
  const Sizes& reached = report.reached;
  for (const auto size : {reached.stop_length, reached.stops, reached.prompt_tokens}) {
    CHECK(size > 256U);
  }
  for (const auto size : {reached.rows, reached.step_width, reached.period}) CHECK(size > 128U);
  CHECK(reached.piece_length > 512U);
  CHECK(reached.tokens > 512U);
  CHECK(reached.tokens <= 600U);
  CHECK(reached.id > 65536U);
  CHECK_THAT(to_string(report),
             mentions(fmt::format("Reached: stop_length {}, ", *reached.stop_length)));
}

TEST_CASE("each bound is reached, and never passed") {
  const std::size_t bound = GENERATE(1U, 4U, 17U);
  for (const SizeField& field : size_fields) {
    if (field.member == &Sizes::id || field.member == &Sizes::closing_tokens) continue;
    CAPTURE(field.name, bound);
    Profile profile = differential::everything();
    profile.max_sizes = {17, 17, 17, 40, 17, 17, 17, 17, 17, 999};
    profile.max_sizes.*field.member = bound;
    const Sizes reached = reached_with(profile, 1000);
    CHECK((reached.*field.member).value_or(1) <= bound);
    CHECK((reached.*field.member).value_or(1) >= bound - bound / 8);
    CHECK(reached.id <= 999U);
  }
}

TEST_CASE("a bound that leaves no scenario is refused") {
  Profile profile = differential::everything();
  profile.max_sizes.prompt_tokens = 0;
  CHECK_FALSE(reached_with(profile, 200).prompt_tokens);
  profile.max_sizes.id = 15;
  CHECK_THROWS_WITH(reached_with(profile), mentions("max_sizes.id must be at least 16"));
  profile.max_sizes.stop_length = 0;
  CHECK_THROWS_WITH(reached_with(profile), mentions("max_sizes.stop_length must be at least 1"));
}

TEST_CASE("a loop with room for 32 stops passes, if it says so") {
  Profile profile = text_profile;
  const auto adapter = [](Trial& trial) { text_loop(trial, Bug::Only32Stops); };
  profile.max_sizes.stops = 32;
  CHECK_THAT(check(profile, adapter), Passes());
  profile.max_sizes.stops = 33;
  CHECK_THAT(check(profile, adapter), Finds(Fault::MissedStopString));
}

TEST_CASE("with a vocabulary, scenarios are small unless the profile asks for more") {
  Profile profile(Feature::Eos | Feature::StopStrings | Feature::MaxTokens | Feature::Batch);
  profile.vocabulary = letters();
  const Sizes small = reached_with(profile);
  CHECK(small.stops == 3U);
  CHECK(small.rows == 4U);
  CHECK(small.tokens < 40U);
  CHECK_FALSE(small.prompt_tokens);

  profile.max_sizes.tokens = 200;
  const Sizes longer = reached_with(profile);
  CHECK(longer.tokens == 200U);
  CHECK(longer.stops == 3U);
  CHECK(longer.id == 8U);
}

TEST_CASE("the poison is the one that the vocabulary names, and no script has it") {
  Profile profile = text_profile;
  profile.vocabulary = letters();
  profile.vocabulary->poison = Sample{7, "c"};
  const auto adapter = [](Trial& trial) {
    REQUIRE(trial.model().poison().id == 7);
    REQUIRE(trial.model().piece(7) == "c");
    REQUIRE(trial.model().vocabulary_size() == 9);
    REQUIRE_FALSE(contains(testing::detail::ids_of(trial.script().samples), 7));
    text_loop(trial, Bug::MissedAcrossTokens);
  };
  CHECK_THAT(check(profile, adapter, {1, 200}), Finds(Fault::MissedStopString));

  profile.pad = 7;
  CHECK_THROWS_WITH(check(profile, adapter), mentions("poison id 7 is also the pad"));
}

TEST_CASE("a poison that is not named is past the vocabulary, and is not the pad") {
  Profile profile(Feature::Eos);
  profile.vocabulary = letters();
  CHECK(ScriptedModel({Script()}, profile).poison().id == 9);
  profile.pad = 9;
  CHECK(ScriptedModel({Script()}, profile).poison().id == 10);
}
