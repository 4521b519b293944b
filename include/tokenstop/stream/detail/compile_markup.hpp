#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../../base/detail/escape.hpp"
#include "../../base/detail/text.hpp"
#include "../../base/detail/utf8.hpp"
#include "compiled_section.hpp"
#include "lookahead.hpp"

// `Section` is Markup::Section.
namespace tokenstop::detail {

inline constexpr std::size_t max_sections = 256;
inline constexpr std::size_t max_markers = 1024;  // and quotes, in all sections
inline constexpr std::size_t max_marker_bytes = 256;

/// The index of the first section of that name, or `sections.size()`.
template <class Section>
std::size_t find_section(const std::vector<Section>& sections, std::string_view name) noexcept {
  std::size_t index = 0;
  while (index < sections.size() && sections[index].name != name) ++index;
  return index;
}

inline std::string quote_briefly(std::string_view text) { return quote(cut_short(text, 40)); }

// Each `validate` gives what is wrong, or an empty string.

inline std::string validate_spelling(std::string_view text, std::size_t limit = max_marker_bytes) {
  if (text.empty()) return "is empty";
  if (text.size() > limit) return "is past the limit of " + std::to_string(limit) + " bytes";
  if (!is_utf8(text)) return "is not valid UTF-8";
  return is_blank(text[0]) ? "begins with a blank" : "";
}

template <class Section>
std::string validate_marker(const std::vector<Section>& sections, const Section& section,
                            std::size_t index) {
  const auto& marker = section.markers[index];
  if (std::string problem = validate_spelling(marker.text); !problem.empty()) return problem;
  for (const std::string& text : marker.followed_by) {
    const std::string problem = validate_spelling(text, max_lookahead_bytes);
    if (!problem.empty()) return "is followed by a text that " + problem;
  }
  for (std::size_t before = 0; before < index; ++before) {
    const auto& earlier = section.markers[before];
    const bool may_give_way = earlier.hidden_only || !earlier.followed_by.empty();
    if (earlier.text == marker.text && !may_give_way) return "is repeated";
  }
  if (find_section(sections, marker.to) == sections.size()) {
    return "leads to the unknown section " + quote_briefly(marker.to);
  }
  return {};
}

template <class Quote>
std::string validate_quote(const Quote& quote) {
  if (std::string problem = validate_spelling(quote.open); !problem.empty()) return problem;
  if (const std::string problem = validate_spelling(quote.close); !problem.empty()) {
    return "has a close that " + problem;
  }
  const bool never_closes = quote.has_escapes && quote.close.find('\\') != std::string::npos;
  return never_closes ? "has escapes, and a backslash in its close" : "";
}

template <class Section>
std::string validate_header(const std::vector<Section>& sections, const Section& section) {
  if (section.otherwise.empty()) return {};
  if (section.channel != Channel::Hidden || !section.quotes.empty()) {
    return "has `otherwise`, so it must be hidden and have no quotes";
  }
  const std::size_t next = find_section(sections, section.otherwise);
  if (next != sections.size() && sections[next].otherwise.empty()) return {};
  return "has as `otherwise` " + quote_briefly(section.otherwise) + ", which is " +
         (next == sections.size() ? "unknown" : "a header too");
}

template <class Section>
std::string validate_markup(std::string_view start, const std::vector<Section>& sections) {
  if (sections.size() > max_sections) {
    return "the section " + quote_briefly(sections[max_sections].name) + " is past the limit of " +
           std::to_string(max_sections) + " sections";
  }
  if (find_section(sections, start) == sections.size()) {
    return "start is the unknown section " + quote_briefly(start);
  }
  std::size_t markers = 0;
  for (const Section& section : sections) {
    const std::string place = "the section " + quote_briefly(section.name);
    if (!is_utf8(section.name)) return place + " has a name that is not valid UTF-8";
    if (&sections[find_section(sections, section.name)] != &section) return place + " is repeated";
    if (const std::string problem = validate_header(sections, section); !problem.empty()) {
      return place + ' ' += problem;
    }
    const auto blame = [&](const char* kind, std::string_view text, std::size_t index,
                           const std::string& problem) {
      return "in " + place + ", the " + kind + ' ' + quote_briefly(text) + " at index " +
                 std::to_string(index) + ' ' += problem;
    };
    const std::string too_many = "is past the limit of " + std::to_string(max_markers) + " markers";
    for (std::size_t index = 0; index < section.markers.size(); ++index) {
      const std::string problem =
          ++markers > max_markers ? too_many : validate_marker(sections, section, index);
      if (!problem.empty()) return blame("marker", section.markers[index].text, index, problem);
    }
    for (std::size_t index = 0; index < section.quotes.size(); ++index) {
      const auto& quote = section.quotes[index];
      const std::string problem = ++markers > max_markers ? too_many : validate_quote(quote);
      if (!problem.empty()) return blame("quote", quote.open, index, problem);
    }
  }
  return {};
}

inline void watch(ByteSet& set, char key) { set[static_cast<unsigned char>(key)] = true; }

template <class Quote>
void compile_quotes(const std::vector<Quote>& quotes, CompiledSection& section) {
  std::vector<std::string_view> opens;
  for (const auto& [open, close, has_escapes] : quotes) {
    section.quotes.push_back({open, {close}, has_escapes});
    watch(section.quotes.back().watched, close[0]);
    if (has_escapes) watch(section.quotes.back().watched, '\\');
    watch(section.watched, open[0]);
    opens.push_back(open);
  }
  section.quote_opens = opens;
  for (CompiledQuote& quote : section.quotes) {
    for (const CompiledQuote& other : section.quotes) {
      const bool is_one_byte = quote.open.size() == 1 && *quote.close.begin() == quote.open;
      if (is_one_byte && other.open == std::string(3, quote.open[0])) quote.tripled = &other;
    }
  }
}

/// `sections` are valid, and outlive the result. Moving the result keeps its pointers good.
template <class Section>
std::vector<CompiledSection> compile_markup(const std::vector<Section>& sections) {
  std::vector<CompiledSection> compiled(sections.size());
  const auto named = [&](std::string_view name) { return &compiled[find_section(sections, name)]; };
  std::uint32_t id = 0;
  const auto mix = [&](std::string_view text) {
    for (const char unit : text) id = id * 31 + static_cast<unsigned char>(unit);
  };
  for (const Section& given : sections) {
    CompiledSection& section = *named(given.name);
    section.name = given.name;
    section.index = static_cast<std::uint16_t>(&section - compiled.data());
    section.channel = given.channel;
    if (!given.otherwise.empty()) section.otherwise.to = named(given.otherwise);

    std::vector<std::string_view> spelled;
    std::vector<std::string_view> anywhere;
    for (const auto& [text, to, leading, followed_by, hidden_only] : given.markers) {
      section.markers.push_back({text, named(to), leading, hidden_only, Followers(followed_by)});
      if (!hidden_only) spelled.push_back(text);
      if (!hidden_only && !leading) anywhere.push_back(text);
    }
    for (const std::string_view text : anywhere) watch(section.watched, text[0]);
    section.spelled = spelled;
    section.anywhere = anywhere.size() == spelled.size() ? section.spelled : anywhere;

    compile_quotes(given.quotes, section);
    mix(given.name);
    for (const std::string_view text : spelled) mix(text);
  }
  for (CompiledSection& section : compiled) section.markup_id = id;
  return compiled;
}

}  // namespace tokenstop::detail
