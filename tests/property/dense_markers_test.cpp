#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "../support/random_chat.hpp"

// One piece can cross many sections, and each crossing needs room that was reserved before.
using namespace differential;

namespace {

/// A walk through the markup: mostly markers of the section that it is in, and little else.
std::string dense_text(const Markup& markup, testing::detail::Random& random) {
  const PlainMarkup plain{markup.start().name, markup.sections()};
  const Markup::Section* section = &plain.section(plain.start);
  std::string text;
  for (auto left = 20 + random.below(150); left > 0; --left) {
    if (section->markers.empty() || random.below(10) == 0) {
      section = &plain.sections[random.below(plain.sections.size())];
      text += "\n";
      continue;
    }
    const Markup::Marker& marker = section->markers[random.below(section->markers.size())];
    text += marker.text + (marker.followed_by.empty() ? "" : marker.followed_by[0]) +
            (random.below(3) == 0 ? "x" : "");
    section = &plain.section(marker.to);
  }
  return text;
}

/// Every `release_every` pieces make one step, so that closed parts pile up.
std::string parts_in_pieces(const Markup& markup, std::string_view text, std::size_t width,
                            std::size_t release_every) {
  Rules rules;
  rules.markup = markup;
  Stream stream(rules);
  Result result;
  for (std::size_t at = 0; at < text.size(); at += width) {
    stream.offer(1, text.substr(at, width));
    if (stream.sampled() % release_every == 0) result.append(stream.release());
  }
  result.append(stream.finish(Reason::Stop));
  result.channels = {};
  result.reasoning_tokens = 0;
  return result.text + labels_of(result);
}

void check_every_width(const Markup& markup, const std::string& text) {
  INFO(quote(text));
  const std::string expected = parts_in_pieces(markup, text, 1, 1);
  for (std::size_t width = text.size(); width > 1; width = width * 2 / 3) {
    REQUIRE(parts_in_pieces(markup, text, width, 1 + width % 3) == expected);
  }
}

}  // namespace

TEST_CASE("in each preset, text that is dense with markers gives the same parts in any pieces") {
  testing::detail::Random random(5);
  for (const std::string_view name : Markup::preset_names()) {
    const Markup markup = Markup::preset(name);
    for (int count = 0; count < 6; ++count) check_every_width(markup, dense_text(markup, random));
  }
}

TEST_CASE("so it does in a random markup") {
  testing::detail::Random random(6);
  RandomChat chats(6);
  for (int count = 0; count < 300; ++count) {
    const std::optional<Markup> markup = chats.next().rules().markup;
    if (markup) check_every_width(*markup, dense_text(*markup, random));
  }
}

TEST_CASE("one piece may leave its section for one with other markers") {
  std::string thoughts;
  for (int count = 0; count < 12; ++count) thoughts += "<|channel>thought\nx<channel|>";
  check_every_width(Markup::preset("gemma4"), thoughts);

  Rules rules;
  rules.markup = Markup(
      "out", {{"out", Channel::Answer, {{"[", "in"}}}, {"in", Channel::Reasoning, {{"]", "out"}}}});
  Stream stream(rules);
  for (int count = 0; count < 13; ++count) CHECK(stream.push(1, "[a]").parts.size() == 1);
  CHECK(stream.push(1, "[][][][]").text == "[][][][]");
}
