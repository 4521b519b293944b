#include <tokenstop/testing/catch2.hpp>

#include "../support/catch.hpp"
#include "../support/differential.hpp"

using namespace tokenstop;
using namespace tokenstop::testing;

namespace {

/// A hash of the first scenarios that a check with this profile runs.
std::string fingerprint(const Profile& profile) {
  std::vector<Scenario> scenarios = named_scenarios(profile);
  ScenarioGenerator generator(profile, 1);
  for (int count = 0; count < 100; ++count) scenarios.push_back(generator.next());
  std::uint32_t hash = 2166136261U;  // FNV-1a
  for (const Scenario& scenario : scenarios) {
    for (const Script& row : scenario.rows) {
      const std::string text = testing::detail::json_row(row, true) +
                               testing::detail::text_of(row.prompt) +
                               std::to_string(row.hang_up_at.value_or(0));
      for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
    }
  }
  return fmt::format("{:08x}", hash);
}

Profile profile_with(const Markup& markup) {
  Profile profile(Feature::Markup | ~(Feature::Batch | Feature::Reasoning));
  profile.markup = {markup.start().name, markup.sections()};
  profile.max_sizes = {20, 20, 40, 40, 20, 1, 8, 8, 4, 999};
  return profile;
}

/// The loop reads with this markup, or with the script's.
auto reading_with(const std::optional<Markup>& markup) {
  return [markup](Trial& trial) {
    Rules<> rules = trial.script().rules();
    if (markup) rules.markup = markup;
    differential::run_stream(trial, rules);
  };
}

}  // namespace

// The numbers are from release 1.1's headers. They cover each script's markup, so a loop that
// reads it, or that has 1.1's table built in, meets what it met then.
TEST_CASE("a profile of 1.1's gets the scenarios that it got") {
  CHECK(fingerprint(Feature::All) == "6e5563a8");
  CHECK(fingerprint(Feature::All | Feature::Markup) == "bedf13ec");
  const std::pair<const char*, const char*> presets[] = {
      {"qwen3", "bedf13ec"},    {"deepseek", "33d9f6b6"}, {"kimi", "0ee79430"},
      {"seed-oss", "68c18388"}, {"mistral", "c6150171"},  {"gemma4", "0ce07efd"},
      {"granite", "4128a285"},  {"cohere", "420c4e97"},   {"llama3", "8952ed68"},
      {"harmony", "8ebacd25"}};
  for (const auto& [name, expected] : presets) {
    CAPTURE(name);
    const Markup markup = Markup::preset(name);
    Profile profile(Feature::All | Feature::Markup);
    profile.markup = {markup.start().name, markup.sections()};
    CHECK(fingerprint(profile) == expected);
  }
}

TEST_CASE("without FullMarkup, a loop may read a preset simply or in full") {
  const std::string name = GENERATE("qwen3", "deepseek", "kimi", "seed-oss", "mistral", "gemma4",
                                    "granite", "cohere", "llama3", "harmony");
  CAPTURE(name);
  const Profile profile = profile_with(Markup::preset(name));
  const CheckOptions options{1, SCENARIOS / 8};
  CHECK_THAT(check(profile, reading_with({}), options), Passes());
  CHECK_THAT(check(profile, reading_with(Markup::preset(name)), options), Passes());
  CHECK_THAT(check(profile, reading_with(Markup()), {1, 50, 0}), !Passes());
}

TEST_CASE("the default markup, and a preset that was edited, may be read in full too") {
  Profile profile(Feature::Eos | Feature::StopStrings | Feature::Markup);
  CHECK_THAT(check(profile, reading_with(Markup::preset("qwen3")), {1, SCENARIOS}), Passes());

  auto sections = Markup::preset("gemma4").sections();
  sections[0].markers.push_back({"<plan>", "thinking"});
  const Markup edited("answer", sections);
  CHECK_THAT(check(profile_with(edited), reading_with(edited), {1, 300}), Passes());
  CHECK_THAT(check(profile_with(edited), reading_with({}), {1, 300}), Passes());
}
