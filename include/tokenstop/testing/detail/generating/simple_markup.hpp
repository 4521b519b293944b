#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../../../detail/family/records.hpp"
#include "../../profile.hpp"

// A loop that does not declare Feature::FullMarkup knows only a marker's text, `to` and `leading`.
// Its scripts have such a simple markup: for a preset, the table that release 1.1 had.
namespace tokenstop::testing::detail {

using Sections = std::vector<PlainMarkup::Section>;

/// Of markers that share a text, the last has the fewest conditions.
inline Sections without_conditions(const Sections& sections) {
  Sections simple;
  for (const auto& section : sections) {
    simple.push_back({section.name, section.channel});
    for (auto marker = section.markers.begin(); marker != section.markers.end(); ++marker) {
      const auto is_twin = [&](const auto& other) { return other.text == marker->text; };
      if (marker->hidden_only || std::any_of(marker + 1, section.markers.end(), is_twin)) continue;
      simple.back().markers.push_back({marker->text, marker->to, marker->leading});
    }
  }
  return simple;
}

inline Sections simple_harmony() {
  const PlainMarkup::Marker to = {"to=", "recipient"};
  const PlainMarkup::Marker end = {"<|end|>", "header"};
  const PlainMarkup::Marker call = {"<|call|>", "header"};
  const PlainMarkup::Marker done = {"<|return|>", "header"};
  const auto body = [](const char* name) { return PlainMarkup::Marker{"<|message|>", name}; };
  return {{"header", Channel::Hidden, {to, {"<|channel|>", "channel"}, body("answer")}},
          {"channel", Channel::Hidden, {to, {"analysis", "analysis", true}, body("answer")}},
          {"analysis", Channel::Hidden, {to, body("thinking")}},
          {"recipient",
           Channel::ToolCall,
           {{"<|channel|>", "call_header"},
            {"<|constrain|>", "call_header"},
            body("arguments"),
            {"<|start|>", "header"},
            end,
            call,
            done}},
          {"call_header", Channel::Hidden, {body("arguments"), end, call}},
          {"thinking", Channel::Reasoning, {end, call, done}},
          {"answer", Channel::Answer, {end, call, done}},
          {"arguments", Channel::ToolCall, {end, call, done}}};
}

/// The order of markers counts too, as a seed picks among them.
inline Sections simple_preset(const std::string& name, const Sections& full) {
  if (name == "harmony") return simple_harmony();
  Sections simple = without_conditions(full);
  if (name == "granite") std::swap(simple[0].markers[3], simple[0].markers[4]);
  if (name == "gemma4") {
    simple[1].markers = {simple[1].markers[0], simple[2].markers[0], simple[2].markers[1]};
  }
  if (name != "deepseek") return simple;
  const auto is_later = [](const PlainMarkup::Marker& marker) {
    return marker.text.find(' ') != std::string::npos || marker.text == "</function_calls>" ||
           marker.text == "</tool_calls>";
  };
  for (auto& section : simple) {
    auto& markers = section.markers;
    markers.erase(std::remove_if(markers.begin(), markers.end(), is_later), markers.end());
  }
  return simple;
}

inline bool have_same_markers(const Sections& left, const Sections& right) {
  const auto same_marker = [](const auto& one, const auto& other) {
    return one.text == other.text && one.to == other.to && one.leading == other.leading;
  };
  const auto same_section = [&](const auto& one, const auto& other) {
    return one.name == other.name && one.channel == other.channel &&
           std::equal(one.markers.begin(), one.markers.end(), other.markers.begin(),
                      other.markers.end(), same_marker);
  };
  return std::is_permutation(left.begin(), left.end(), right.begin(), right.end(), same_section);
}

/// The markup that scripts have, and the one that a loop built on a preset reads them with.
struct Readings {
  PlainMarkup scripted;
  std::optional<PlainMarkup> full = {};
};

/// Throws Error for a bad markup.
inline Readings readings_of(const Profile& profile) {
  const PlainMarkup& given = profile.markup;
  if (!profile.supports(Feature::Markup) || profile.supports(Feature::FullMarkup)) return {given};
  for (const auto& preset : tokenstop::detail::family_records<PlainMarkup::Section>()) {
    const Sections simple = simple_preset(preset.name, preset.sections);
    const PlainMarkup full = {given.start, preset.sections};
    if (have_same_markers(given.sections, simple)) {
      return {{given.start, without_conditions(given.sections)}, full};
    }
    if (!have_same_markers(given.sections, preset.sections)) continue;
    const bool has_start = tokenstop::detail::find_section(simple, given.start) < simple.size();
    return {{has_start ? given.start : simple[0].name, simple}, full};
  }
  Markup::try_build(given.start, given.sections).value();  // dropping a repeat would hide it
  return {{given.start, without_conditions(given.sections)}, given};
}

}  // namespace tokenstop::testing::detail
