#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../support/escape.hpp"
#include "../support/utf8.hpp"
#include "compiled_section.hpp"

// `Section` is Markup::Section.
namespace tokenstop::detail {

inline constexpr std::size_t max_sections = 256;
inline constexpr std::size_t max_markers = 1024;  // in all sections
inline constexpr std::size_t max_marker_bytes = 256;

constexpr bool is_line_break(char byte) noexcept { return byte == '\n' || byte == '\r'; }
constexpr bool is_blank(char byte) noexcept {
  return byte == ' ' || byte == '\t' || is_line_break(byte);
}

/// The index of the first section of that name, or `sections.size()`.
template <class Section>
std::size_t find_section(const std::vector<Section>& sections, std::string_view name) noexcept {
  std::size_t index = 0;
  while (index < sections.size() && sections[index].name != name) ++index;
  return index;
}

inline std::string quote_briefly(std::string_view text) { return quote(cut_short(text, 40)); }

/// What is wrong with a section's marker, or an empty string.
template <class Section>
std::string validate_marker(const std::vector<Section>& sections, const Section& section,
                            std::size_t index) {
  const auto& marker = section.markers[index];
  if (marker.text.empty()) return "is empty";
  if (marker.text.size() > max_marker_bytes) {
    return "is past the limit of " + std::to_string(max_marker_bytes) + " bytes";
  }
  if (!is_utf8(marker.text)) return "is not valid UTF-8";
  if (is_blank(marker.text[0])) return "begins with a blank";
  for (std::size_t earlier = 0; earlier < index; ++earlier) {
    if (section.markers[earlier].text == marker.text) return "is repeated";
  }
  if (find_section(sections, marker.to) == sections.size()) {
    return "leads to the unknown section " + quote_briefly(marker.to);
  }
  return {};
}

/// What is wrong with a markup, or an empty string.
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
    for (std::size_t index = 0; index < section.markers.size(); ++index) {
      const std::string problem =
          ++markers > max_markers
              ? "is past the limit of " + std::to_string(max_markers) + " markers"
              : validate_marker(sections, section, index);
      if (problem.empty()) continue;
      return "in " + place + ", the marker " + quote_briefly(section.markers[index].text) +
                 " at index " + std::to_string(index) + ' ' += problem;
    }
  }
  return {};
}

/// `sections` are valid, and outlive the result. Moving the result keeps its pointers good.
template <class Section>
std::vector<CompiledSection> compile_markup(const std::vector<Section>& sections) {
  std::vector<CompiledSection> compiled(sections.size());
  for (std::size_t index = 0; index < sections.size(); ++index) {
    CompiledSection& section = compiled[index];
    section.name = sections[index].name;
    section.channel = sections[index].channel;
    std::vector<std::string_view> all;
    std::vector<std::string_view> not_leading;
    for (const auto& [text, to, leading] : sections[index].markers) {
      section.markers.push_back({text, &compiled[find_section(sections, to)], leading});
      section.begins_marker[static_cast<unsigned char>(text[0])] = true;
      all.push_back(text);
      if (!leading) not_leading.push_back(text);
    }
    section.all = all;
    section.not_leading = not_leading.size() == all.size() ? section.all : not_leading;
  }
  return compiled;
}

}  // namespace tokenstop::detail
