#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../base/detail/text.hpp"

// Which end of a prompt is the template's own, so that no message's text is read as a marker.
// `Section` is Markup::Section.
namespace tokenstop::detail {

/// Whether `test` holds for a marker's text, or for a text that must follow one.
template <class Section, class Test>
bool any_marker_text(const std::vector<Section>& sections, Test test) {
  for (const Section& section : sections) {
    for (const auto& marker : section.markers) {
      const auto& followers = marker.followed_by;
      if (test(marker.text) || std::any_of(followers.begin(), followers.end(), test)) return true;
    }
  }
  return false;
}

/// As <|im_start|> is, with either an ASCII or a full-width bar.
inline bool looks_like_control(std::string_view tag) noexcept {
  return has_text(tag, "|") || has_text(tag, "\xEF\xBD\x9C");
}

/// What follows the prompt's last control token that is no marker, such as a role's.
template <class Section, class IsControl>
std::string_view after_last_control(std::string_view prompt, const std::vector<Section>& sections,
                                    IsControl is_control) {
  constexpr std::size_t longest = 64;
  for (std::size_t end = prompt.size(); end != 0; --end) {
    if (prompt[end - 1] != '>' && prompt[end - 1] != ']') continue;
    std::string_view tag = prompt.substr(end - (std::min)(end, longest), (std::min)(end, longest));
    const std::size_t begin = tag.rfind(tag.back() == '>' ? '<' : '[');
    if (begin == std::string_view::npos) continue;
    tag.remove_prefix(begin);
    const auto has_tag = [&](const std::string& marker) { return has_text(marker, tag); };
    if (is_control(tag) && !any_marker_text(sections, has_tag)) return prompt.substr(end);
  }
  return prompt;
}

/// The assistant's turn so far. If a marker does not begin it, the template has no control token
/// after the last message, and only the markers in which the prompt ends are surely its own.
template <class Section>
std::string_view assistants_turn(std::string_view prompt, const std::vector<Section>& sections) {
  prompt = after_last_control(prompt, sections, looks_like_control);
  std::string_view first = skip_blanks(prompt);
  for (const std::string_view role : {"assistant", "model"}) {
    if (begins_with(first, role)) first = skip_blanks(first.substr(role.size()));
  }
  const auto is_first = [&](const std::string& marker) { return begins_with(first, marker); };
  if (any_marker_text(sections, is_first)) return prompt;

  std::string_view rest = prompt;
  const auto take_last = [&](const std::string& marker) {
    const std::string_view text = trim(marker);
    const bool is_last = ends_with(rest, text);
    if (is_last) rest.remove_suffix(text.size());
    return is_last;
  };
  do rest = trim_end(rest);
  while (any_marker_text(sections, take_last));
  return prompt.substr(rest.size());
}

}  // namespace tokenstop::detail
