#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "../../markup.hpp"
#include "../../tools.hpp"
#include "../family/record.hpp"
#include "call.hpp"

// What a request's tools make of its family: a more exact markup, and the readers' context.
namespace tokenstop::detail {

using Record = FamilyRecord<Markup::Section>;

/// Whether a call's text goes on there. A hidden section that is no header lies within a call.
inline bool is_inside_call(const Markup::Section& section) {
  return section.channel == Channel::ToolCall ||
         (section.channel == Channel::Hidden && section.otherwise.empty());
}

inline const Markup::Section& target_of(const Markup::Marker& marker, const Record& family) {
  return family.sections[find_section(family.sections, marker.to)];
}

/// Each text that has $name, once for each tool.
inline Texts for_each_tool(const Texts& texts, const Tools& tools) {
  Texts all;
  for (const std::string& text : texts) {
    const std::size_t at = text.find("$name");
    if (at == std::string::npos) all.push_back(text);
    for (std::size_t index = 0; at != std::string::npos && index < tools.offered.size(); ++index) {
      all.push_back(std::string(text).replace(at, 5, tools.offered[index].name));
    }
  }
  return all;
}

/// A call in the thinking goes back to it, and the thinking's own closers end the call too.
inline Markup::Section call_in(const Markup::Section& thinking, Markup::Section call,
                               const Record& family) {
  const std::string name = thinking.name + '_' + call.name;
  for (Markup::Marker& marker : call.markers)
    marker.to = marker.to == call.name ? name : thinking.name;
  for (const Markup::Marker& marker : thinking.markers) {
    if (target_of(marker, family).channel != Channel::ToolCall) call.markers.push_back(marker);
  }
  call.name = name;
  return call;
}

inline Expected<Markup> markup_with_tools(const Record& family, const Tools& tools) {
  const auto is_opener = [&](const Markup::Marker& marker) {
    return target_of(marker, family).channel == Channel::ToolCall;
  };
  std::vector<Markup::Section> sections = family.sections;
  for (std::size_t index = 0; index < family.sections.size(); ++index) {
    const Markup::Section& given = family.sections[index];
    const bool is_thinking = given.channel == Channel::Reasoning;
    const auto opener = std::find_if(given.markers.begin(), given.markers.end(), is_opener);
    if (opener == given.markers.end() || (!is_thinking && given.channel != Channel::Answer))
      continue;

    std::string call = opener->to;
    if (is_thinking) {
      sections.push_back(call_in(given, target_of(*opener, family), family));
      call = sections.back().name;
    }
    std::vector<Markup::Marker> markers;
    for (Markup::Marker marker : given.markers) {
      if (is_opener(marker) && tools.choice == ToolChoice::None) continue;
      if (is_opener(marker) && marker.followed_by.empty())
        marker.followed_by = for_each_tool(family.call_starts, tools);
      if (is_opener(marker) && is_thinking) marker.to = call;
      markers.push_back(std::move(marker));
    }
    for (const Markup::Marker& marker : family.unmarked_calls) {
      if (tools.choice == ToolChoice::None || (marker.leading && is_thinking)) continue;
      markers.push_back(
          {marker.text, call, marker.leading, for_each_tool(marker.followed_by, tools)});
    }
    sections[index].markers = std::move(markers);
  }
  return Markup::try_build(family.sections.front().name, std::move(sections));
}

inline CallContext call_context(const Record& family, Tools tools, std::size_t max_depth) {
  CallContext context{std::move(tools)};
  context.max_depth = (std::max<std::size_t>)(max_depth, 1);  // the arguments' own braces
  context.special_tokens = family.special_tokens;
  context.punctuation = family.punctuation;
  if (context.tools.choice != ToolChoice::None) context.forms = family.forms;
  for (const CallForm& form : family.forms) {
    context.punctuation.insert(context.punctuation.end(), form.end.begin(), form.end.end());
  }
  context.punctuation.insert(context.punctuation.end(), {"[", "]"});
  for (const Markup::Marker& marker : family.unmarked_calls)
    context.unmarked.push_back(marker.text);
  for (const Markup::Section& section : family.sections) {
    const bool is_call = section.channel == Channel::ToolCall;
    if (is_call && !section.quotes.empty()) context.quotes = section.quotes;
    for (const Markup::Marker& marker : section.markers) {
      const Markup::Section& target = target_of(marker, family);
      const bool opens = !is_inside_call(section) && target.channel == Channel::ToolCall;
      if (!opens && (!is_call || is_inside_call(target))) continue;
      Texts& texts = opens ? context.openers : context.closers;
      if (std::count(texts.begin(), texts.end(), marker.text) == 0) texts.push_back(marker.text);
    }
  }
  return context;
}

}  // namespace tokenstop::detail
