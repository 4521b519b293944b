#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "../support/random_chat.hpp"

using namespace differential;

namespace {

template <class Property>
void for_random_chats(std::uint64_t seed, int count, Property property) {
  RandomChat chats(seed);
  while (count-- > 0) {
    const Script script = chats.next();
    INFO(testing::detail::json_row(script, true));
    property(script);
  }
}

/// What must not depend on where tokens begin and end.
std::string text_and_parts(Result<> result) {
  result.tokens = {};
  result.channels = {};
  result.sampled = result.reasoning_tokens = 0;
  return printed(result);
}

void require_same_however_cut(Script script) {
  // These rules are about the tokens themselves.
  script.eos = script.hidden = {};
  script.stop_tokens = {};
  script.max_tokens = std::nullopt;
  script.min_tokens = 0;
  script.repetition = std::nullopt;
  const std::string expected = text_and_parts(alone(script));

  const std::string text = testing::detail::text_of(script.samples);
  script.samples = {{1, text}};
  REQUIRE(text_and_parts(alone(script)) == expected);
  script.samples.clear();
  for (const char byte : text) script.samples.push_back({1, {byte}});
  REQUIRE(text_and_parts(alone(script)) == expected);
}

/// The stop strings again, as a finder that insists on being shown what it held.
Finder finder_for(const std::vector<std::string>& stops) {
  return [set = StopSet<char>(stops), held = std::string()](std::string_view text, bool) mutable {
    if (text.substr(0, held.size()) != held) return Finding::error("held text was lost");
    StopMatcher matcher(set);
    const auto output = matcher.push(text);
    held = matcher.held();
    return output.matched() ? Finding::match(output.released.size(), output.stop.size())
                            : Finding::hold(held.size());
  };
}

}  // namespace

TEST_CASE("with a random markup, Stream equals the reference, delta by delta") {
  std::size_t parts = 0;
  for_random_chats(1, 20000, [&](const Script& script) {
    REQUIRE(stream_differs(script) == "");
    parts += alone(script).parts.size();
  });
  CHECK(parts > 10000);
}

TEST_CASE("parts do not depend on how the text is cut into tokens") {
  for_random_chats(2, 5000, require_same_however_cut);
}

TEST_CASE(
    "a stop that has a marker and more only cuts the text, and changes nothing if it is absent") {
  testing::detail::Random random(5);
  std::size_t matches = 0;
  for_random_chats(5, 10000, [&](Script script) {
    const std::string text = testing::detail::text_of(script.samples);
    const std::size_t begin = random.below(text.size() + 1);
    const std::string stop = text.substr(begin, random.between(2, 8));
    if (!script.markup || !tokenstop::detail::joins_marker(stop, script.markup->sections)) return;
    CAPTURE(stop);
    script.raw_bytes = true;
    const Result<> without = alone(script);
    script.stop_strings.push_back(stop);
    const Result<> with = alone(script);
    if (with.stop_string != stop) {
      REQUIRE(printed(with) == printed(without));
    } else if (without.reason == Reason::Cancelled) {
      REQUIRE(with.text == without.text.substr(0, with.text.size()));
      ++matches;
    }
    require_same_however_cut(script);
  });
  CHECK(matches > 300);
}

TEST_CASE("a fork of a chat row continues as its original would") {
  for_random_chats(3, 1000, [](const Script& script) {
    const std::string whole = printed(alone(script));
    Stream stream(script.rules());
    Result<> so_far;
    for (std::size_t k = 0; k < script.samples.size(); ++k) {
      REQUIRE(printed(carry_on(stream, script, k, so_far)) == whole);
      so_far.append(stream.push(script.samples[k].id, script.samples[k].piece));
    }
  });
}

TEST_CASE("a finder that looks for some strings gives the result that those stop strings give") {
  std::size_t matches = 0;
  for_random_chats(4, 10000, [&](Script script) {
    script.raw_bytes = false;
    script.min_tokens = 0;  // a finder passes over an unarmed match's first character alone
    Rules rules = script.rules();
    const Markup markup = rules.markup.value_or(Markup());
    // Only a stop string can be a marker or a hidden token.
    for (const std::string& stop : script.stop_strings) {
      for (const auto& section : markup.sections()) {
        for (const auto& marker : section.markers) {
          if (marker.text == stop) return;
        }
      }
      for (const Sample& sample : script.samples) {
        if (rules.hidden.contains(sample.id) && sample.piece == stop) return;
      }
    }
    rules.stop_strings = {};
    rules.finders = {finder_for(script.stop_strings)};
    const Result<> result = carry_on(Stream(rules), script);
    REQUIRE(printed(result) == printed(alone(script)));
    matches += result.reason == Reason::StopString ? 1U : 0U;
  });
  CHECK(matches > 100);
}
