#include <algorithm>

#include "../support/catch.hpp"
#include "../support/differential.hpp"

// These hold without the reference, so they would catch a mistake that it shared with the core.
using namespace differential;

namespace {

template <class Property>
void for_random_rows(const Profile& profile, Property property) {
  ScenarioGenerator generator(profile, 7);
  for (int count = 0; count < 1500; ++count) {
    for (const Script& script : generator.next().rows) property(script);
  }
}

}  // namespace

TEST_CASE("the text does not depend on how it is cut into tokens") {
  Profile profile = everything();
  profile.features = Feature::StopStrings | Feature::InvalidUtf8;
  for_random_rows(profile, [](const Script& script) {
    Script whole = script;
    Script bytes = script;
    whole.samples = {{1, ""}};
    bytes.samples.clear();
    for (const Sample& sample : script.samples) whole.samples[0].piece += sample.piece;
    for (const char byte : whole.samples[0].piece) bytes.samples.push_back({1, {byte}});
    const Result<> expected = alone(script);
    for (const Result<>& result : {alone(whole), alone(bytes)}) {
      REQUIRE(result.text == expected.text);
      REQUIRE(result.stop_string == expected.stop_string);
    }
  });
}

TEST_CASE("the result does not depend on the order of the stops, or on duplicates") {
  for_random_rows(everything(), [](const Script& script) {
    Script other = script;
    other.stop_strings.insert(other.stop_strings.begin(), script.stop_strings.rbegin(),
                              script.stop_strings.rend());
    other.stop_tokens.insert(other.stop_tokens.begin(), script.stop_tokens.rbegin(),
                             script.stop_tokens.rend());
    std::reverse(other.eos.begin(), other.eos.end());
    REQUIRE(printed(alone(other)) == printed(alone(script)));
  });
}

TEST_CASE("a fork continues as its original would, and takes back nothing that was released") {
  for_random_rows(short_rows(), [](const Script& script) {
    const Result<> whole = alone(script);
    Stream stream(script.rules());
    Result<> so_far;
    for (std::size_t k = 0; k < script.samples.size(); ++k) {
      REQUIRE(printed(carry_on(stream, script, k, so_far)) == printed(whole));
      so_far.append(stream.push(script.samples[k].id, script.samples[k].piece));
      // What has been released must also stand if the row goes another way from here.
      Script other = script;
      std::reverse(other.samples.begin() + static_cast<std::ptrdiff_t>(k) + 1, other.samples.end());
      REQUIRE(reference(other).text.substr(0, so_far.text.size()) == so_far.text);
    }
  });
}

TEST_CASE("a row's result does not depend on its neighbours, or on the width of its steps") {
  ScenarioGenerator generator(everything(), 8);
  for (std::size_t count = 0; count < 1000; ++count) {
    std::vector<Script> scripts = generator.next().rows;
    for (const Script& script : generator.next().rows) scripts.push_back(script);
    BatchDecodeLoop loop(ScriptedModel(scripts),
                         {count % 2 == 0 ? Layout::Padded : Layout::Compact, 1 + count % 5});
    for (const Script& script : scripts) loop.add(script.rules());
    for (const auto& result : loop.run())
      REQUIRE(printed(result) == printed(alone(scripts[result.id])));
  }
}
