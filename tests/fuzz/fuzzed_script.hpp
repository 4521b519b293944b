#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <tokenstop/testing/detail/generating/fit.hpp>

#include "../support/differential.hpp"

inline void require_nothing(const std::string& difference) {
  if (difference.empty()) return;
  std::fprintf(stderr, "%s\n", difference.c_str());
  std::abort();
}

/// Any valid markup, with markers from so few characters that they overlap.
inline tokenstop::testing::PlainMarkup fuzzed_markup(FuzzedDataProvider& data) {
  const int sections = data.ConsumeIntegralInRange(1, 4);
  const auto any_section = [&] { return std::to_string(data.ConsumeIntegralInRange(1, sections)); };
  const auto word = [&] {
    std::string text = data.PickValueInArray({"<", "a", "\xC3\xA9"});
    for (int more = data.ConsumeIntegralInRange(0, 4); more > 0; --more) {
      text += data.PickValueInArray({"<", "a", "\xC3\xA9", ">", " ", "\n"});
    }
    return text;
  };
  tokenstop::testing::PlainMarkup markup;
  markup.start = any_section();
  for (int number = 1; number <= sections; ++number) {
    auto& section = markup.sections.emplace_back();
    section.name = std::to_string(number);
    section.channel = static_cast<tokenstop::Channel>(data.ConsumeIntegralInRange(0, 3));
    std::set<std::string> texts;
    for (int left = data.ConsumeIntegralInRange(0, 3); left > 0; --left) {
      tokenstop::Markup::Marker marker{word(), any_section(), data.ConsumeBool()};
      if (data.ConsumeBool()) marker.followed_by = {word(), word()};
      marker.hidden_only = data.ConsumeIntegralInRange(0, 7) == 7;
      if (texts.count(marker.text) != 0) continue;
      if (marker.followed_by.empty() && !marker.hidden_only) texts.insert(marker.text);
      section.markers.push_back(marker);
    }
    if (!data.ConsumeBool()) continue;
    if (section.channel == tokenstop::Channel::Hidden && number != 1) {
      section.otherwise = "1";
    } else {
      section.quotes = {{word(), word(), data.ConsumeBool()}};
    }
  }
  const std::string prefill = data.ConsumeBool() ? word() + word() : "";
  if (tokenstop::Markup(markup.start, markup.sections).with_prefill(prefill))
    markup.prefill = prefill;
  return markup;
}

inline std::vector<std::string> markers_of(const tokenstop::testing::PlainMarkup& markup) {
  std::vector<std::string> markers;
  for (const auto& section : markup.sections) {
    for (const auto& marker : section.markers) markers.push_back(marker.text);
  }
  return markers;
}

/// Any bytes, or a run of markers that may cross many sections, cut short at either end.
inline std::string fuzzed_piece(FuzzedDataProvider& data, const std::vector<std::string>& markers) {
  const auto up_to = [&](std::size_t most) {
    return data.ConsumeIntegralInRange<std::size_t>(0, most);
  };
  if (markers.empty() || data.ConsumeBool()) return data.ConsumeBytesAsString(up_to(20));
  std::string text;
  for (auto left = data.ConsumeBool() ? 1 + up_to(40) : 1; left > 0; --left) {
    text += markers[up_to(markers.size() - 1)];
    if (left % 2 == 0) text += data.ConsumeBytesAsString(up_to(2));
  }
  if (data.ConsumeBool()) text.erase(0, up_to(text.size()));
  if (data.ConsumeBool()) text.resize(up_to(text.size()));
  return text;
}

/// Any valid rules and any bytes. The harness's generator keeps to likely ones.
inline tokenstop::testing::Script fuzzed_script(FuzzedDataProvider& data) {
  const auto up_to = [&](std::size_t most) {
    return data.ConsumeIntegralInRange<std::size_t>(0, most);
  };
  const auto id = [&] { return static_cast<tokenstop::testing::Token>(up_to(7)); };
  const auto word = [&](std::size_t longest) {
    const std::string text = data.ConsumeBytesAsString(1 + up_to(longest - 1));
    return text.empty() ? "a" : text;
  };
  tokenstop::testing::Script script;
  for (auto left = up_to(2); left > 0; --left) script.eos.push_back(id());
  for (auto left = up_to(6); left > 0; --left) script.stop_strings.push_back(word(20));
  for (auto left = up_to(3); left > 0; --left) {
    for (auto& symbol : script.stop_tokens.emplace_back(1 + up_to(3))) symbol = id();
  }
  if (data.ConsumeBool()) script.max_tokens = up_to(30);
  script.min_tokens = up_to(15);
  script.include_eos = data.ConsumeBool();
  script.include_stop = data.ConsumeBool();
  script.raw_bytes = data.ConsumeBool();
  for (auto left = up_to(2); left > 0; --left) script.hidden.push_back(id());

  // Chance alone would seldom spell a marker, so stops and pieces may be taken from these.
  std::vector<std::string> markers;
  if (data.ConsumeBool()) {
    script.markup = fuzzed_markup(data);
    markers = markers_of(*script.markup);
    for (auto left = up_to(3); left > 0; --left) script.closing_tokens.push_back(id());
    if (!script.closing_tokens.empty()) script.max_reasoning_tokens = up_to(8);
    script.must_answer = data.ConsumeBool();
  }
  const auto marker = [&] { return markers[up_to(markers.size() - 1)]; };
  if (!markers.empty() && data.ConsumeBool()) script.stop_strings.push_back(marker());
  if (data.ConsumeBool())
    script.repetition = tokenstop::Repetition{1 + up_to(1), 2 + up_to(4), 2 + up_to(2)};
  for (auto left = up_to(30); left > 0; --left) {
    script.samples.push_back({id(), fuzzed_piece(data, markers)});
    script.steps.push_back(1 + up_to(3));
  }
  // The reference drops markers and hidden tokens before it looks for stops.
  while (tokenstop::testing::detail::has_joined_stop(script)) script.stop_strings.pop_back();
  return script;
}
