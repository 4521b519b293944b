#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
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

/// Makes a family's sections more exact, for the tools of one request.
class ToolMarkup {
 public:
  ToolMarkup(const Record& family, const Tools& tools) : family_(family), tools_(tools) {}

  Expected<Markup> build() && {
    for (const Section& section : family_.sections) {
      const auto opener = std::find_if(section.markers.begin(), section.markers.end(),
                                       [this](const Marker& marker) { return is_opener(marker); });
      const bool is_text =
          section.channel == Channel::Answer || section.channel == Channel::Reasoning;
      if (is_text && opener != section.markers.end()) {
        add_with_calls(section, target_of(*opener, family_));
      } else {
        sections_.push_back(section);
      }
    }
    return Markup::try_build(family_.sections.front().name, std::move(sections_));
  }

 private:
  using Marker = Markup::Marker;
  using Section = Markup::Section;

  bool is_opener(const Marker& marker) const {
    return target_of(marker, family_).channel == Channel::ToolCall;
  }

  void add_with_calls(Section section, const Section& usual_call) {
    const std::vector<Marker> given = std::exchange(section.markers, {});
    const bool is_thinking = section.channel == Channel::Reasoning;
    Section call = usual_call;
    if (is_thinking) {
      // A call goes back to the thinking, and the thinking's own closers end it too.
      call.name = section.name + '_' + call.name;
      for (Marker& marker : call.markers)
        marker.to = marker.to == usual_call.name ? call.name : section.name;
      std::copy_if(given.begin(), given.end(), std::back_inserter(call.markers),
                   [this](const Marker& marker) { return !is_opener(marker); });
      sections_.push_back(call);
    }
    for (Marker marker : given) {
      if (is_opener(marker)) {
        if (tools_.choice == ToolChoice::None) continue;
        if (marker.followed_by.empty())
          marker.followed_by = for_each_tool(family_.call_starts, tools_);
        if (is_thinking) marker.to = call.name;
      }
      section.markers.push_back(std::move(marker));
    }
    if (tools_.choice != ToolChoice::None && !family_.unmarked_calls.empty())
      add_unmarked(section, std::move(call));
    sections_.push_back(std::move(section));
  }

  /// A call that had no opening marker may have no closing one, so its own last tag ends it.
  /// Straight after that, a closing marker is dropped.
  void add_unmarked(Section& section, Section call) {
    call.name = section.name + "_unmarked_call";
    const std::string after_name = section.name + "_after_call";
    std::vector<Marker> closers;
    for (const Marker& marker : call.markers) {
      if (marker.to == section.name) closers.push_back({marker.text, marker.to, true});
    }
    for (const CallForm& form : family_.forms) {
      const auto begins_form = [&](const Marker& marker) {
        return begins_with(form.begin[0], marker.text);
      };
      if (std::none_of(family_.unmarked_calls.begin(), family_.unmarked_calls.end(), begins_form))
        continue;
      for (const std::string& end : form.end) call.markers.push_back({end, after_name});
    }
    for (const Marker& marker : family_.unmarked_calls) {
      if (marker.leading && section.channel == Channel::Reasoning) continue;
      section.markers.push_back(
          {marker.text, call.name, marker.leading, for_each_tool(marker.followed_by, tools_)});
    }
    Section after = section;
    after.name = after_name;
    after.markers.insert(after.markers.end(), closers.begin(), closers.end());
    sections_.push_back(std::move(call));
    sections_.push_back(std::move(after));
  }

  const Record& family_;
  const Tools& tools_;
  std::vector<Section> sections_;
};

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
