#pragma once

#include "../reference/row.hpp"
#include "../turns/writer.hpp"

namespace tokenstop::testing::detail {

/// A turn in which any parser for the markup finds a call, since it has one in each syntax of the
/// markup's family. It is empty if the markup is of no known family.
inline std::string whole_calls_for(const PlainMarkup& markup) {
  const auto gives_only = [&](Channel channel, const std::string& text) {
    Script script;
    script.markup = markup;
    script.samples = {{0, text}};
    const std::vector<Part> parts = outcome_of(script, {}).parts;
    const auto is_on = [&](const Part& part) { return part.channel == channel; };
    return !parts.empty() && std::all_of(parts.begin(), parts.end(), is_on);
  };
  std::string_view family;
  std::string text;
  for (const turns::Format& format : turns::formats()) {
    if (!family.empty() && (format.family != family || format.has(turns::Single))) continue;
    turns::Turn turn{&format};
    turn.calls = {turns::simple_call("get_weather")};
    const std::string call = turns::WrittenTurn(turn).text;
    // Families with headers open their calls alike, and their thinking tells them apart.
    const std::string thought = std::string(format.thinking.open) + "Hm.";
    if (!gives_only(Channel::ToolCall, call) ||
        (format.has(turns::Headed) && !gives_only(Channel::Reasoning, thought)))
      continue;
    family = format.family;
    text += call;
  }
  return text;
}

/// Any other text between a call's markers may be no call to a loop that parses it.
inline bool surely_calls(const Script& script) {
  if (!script.markup || !script.prompt.empty() || script.samples.size() < 2) return false;
  const std::string text = text_of(slice(script.samples, 0, script.samples.size() - 1));
  return contains(script.eos, script.samples.back().id) && text.find("get_weather") != npos &&
         text == whole_calls_for(*script.markup);
}

}  // namespace tokenstop::testing::detail
