#pragma once

#include "../../profile.hpp"
#include "../reference/row.hpp"

// Which scripts with a markup it is fair to put to a loop.
namespace tokenstop::testing::detail {

/// Parts earlier turns from this one, so that none of their markers ends the prompt.
inline constexpr std::string_view role_header = "\nassistant:\n";

inline bool is_chat(const Profile& profile) {
  return (profile.features & chat_features) != Feature::None;
}

/// Each once, and the longest first.
inline std::vector<std::string> marker_texts(const PlainMarkup& markup) {
  std::vector<std::string> texts;
  for (const auto& section : markup.sections) {
    for (const auto& marker : section.markers) {
      if (contains(texts, marker.text)) continue;
      const auto is_shorter = [&](const std::string& text) {
        return text.size() < marker.text.size();
      };
      texts.insert(std::find_if(texts.begin(), texts.end(), is_shorter), marker.text);
    }
  }
  return texts;
}

/// Where the markup's prefill, and then `text`, leave a row.
inline const PlainMarkup::Section& section_after(const std::optional<PlainMarkup>& markup,
                                                 const std::string& text) {
  MarkedText marked(markup);
  marked.append(text, 0);
  marked.end(/*is_cut=*/true, 0);
  return marked.section();
}

/// One that ends inside a call can start no row.
inline bool has_valid_prefill(const PlainMarkup& markup) {
  return markup.prefill.empty() ||
         Markup(markup.start, markup.sections).with_prefill(markup.prefill);
}

inline bool has_fair_prompt(const Script& script) {
  const std::string& prefill = script.markup->prefill;
  const std::string turn = script.generation_prompt + prefill;
  const std::string prompt = text_of(script.prompt);
  const std::string ending = std::string(role_header) + turn;
  return (prompt == turn ||
          prompt.substr(prompt.size() - (std::min)(prompt.size(), ending.size())) == ending) &&
         is_utf8(prefill) && has_valid_prefill(*script.markup);
}

/// The script takes what is forced, and not where loops differ: among broken bytes, or once the
/// model has begun to close by itself. A character that the budget splits must first be finished.
inline bool has_fair_budget(const Script& script) {
  const std::vector<Token>& closing = script.closing_tokens;
  if (!script.steps.empty()) return false;
  ReferenceRow row(script);
  std::vector<Token> due;
  for (const Sample& sample : script.samples) {
    if (due.empty() && row.text().channel() == Channel::Reasoning) {
      due = row.forced();
      const bool is_spent = row.reasoning_tokens() >= *script.max_reasoning_tokens;
      const bool waits = due.empty() && !decode(text_of(script.samples)).replaced;
      if (is_spent && due != closing && !waits) return false;
    }
    if (row.forced() != due || (!due.empty() && sample.id != due[0])) return false;
    erase_at(due, 0);
    row.push(sample);
  }
  return true;
}

/// No token ends in half a marker, or has a marker and more.
inline bool says_markers_whole(const Script& script) {
  ReferenceRow row(script);
  const MarkedText& text = row.text();
  const auto ends_in_half = [&](const PlainMarkup::Marker& marker) {
    const std::size_t end = text.bytes().size();
    for (auto at = end - (std::min)(marker.text.size(), end - text.spans().back().start); at < end;
         ++at) {
      if (may_become(text.bytes(), {at, end}, marker.text)) return true;
    }
    return false;
  };
  const std::vector<std::string> markers = marker_texts(*script.markup);
  for (const Sample& sample : script.samples) {
    const auto is_inside = [&](const std::string& marker) {
      return sample.piece.find(marker) != npos;
    };
    const auto& awaited = text.section().markers;
    if (std::any_of(awaited.begin(), awaited.end(), ends_in_half) ||
        (!contains(markers, sample.piece) &&
         std::any_of(markers.begin(), markers.end(), is_inside))) {
      return false;
    }
    row.push(sample);
  }
  return true;
}

/// Whether what a loop may drop could change where the row stops, or which marker leads.
inline bool depends_on_dropped_text(const Script& script, const Profile& profile) {
  ReferenceRow row(script, design_of(profile));
  for (const Sample& sample : script.samples) row.push(sample);
  const std::vector<std::string> markers = marker_texts(*script.markup);
  const auto& stops = script.stop_strings;
  const auto begins_blank = [](const std::string& text) { return text.find_first_of(blanks) == 0; };
  for (const SectionSpan& span : row.text().spans()) {
    const std::string text = slice(row.text().bytes(), span.start, span.marker_bytes.start);
    const bool is_watched = span.section->channel == Channel::Answer && !stops.empty();
    if (profile.blanks == Blanks::Trimmed && is_watched && begins_blank(text) &&
        std::any_of(stops.begin(), stops.end(), begins_blank)) {
      return true;
    }
    if (!profile.swallows_stray_markers) continue;
    const auto& own = span.section->markers;
    for (const std::string& stray : markers) {
      const auto comes_later = [&](const PlainMarkup::Marker& marker) {
        return marker.leading && text.find(marker.text, text.find(stray) + 1) != npos;
      };
      const bool leads =
          text.find(stray) != npos && text.find(stray) == text.find_first_not_of(blanks);
      if ((is_watched && contains(text, stray[0])) ||
          (leads && std::any_of(own.begin(), own.end(), comes_later)))
        return true;
    }
  }
  return false;
}

inline bool fits_as_chat(const Script& script, const Profile& profile) {
  const bool has_real_ids = profile.vocabulary && profile.supports(Feature::HiddenTokens);
  if (has_real_ids && script.hidden != profile.vocabulary->hidden) return false;
  if (!script.markup) return true;
  const bool may_drop = profile.blanks == Blanks::Trimmed || profile.swallows_stray_markers;
  return has_fair_prompt(script) && (!script.max_reasoning_tokens || has_fair_budget(script)) &&
         (!profile.markers_are_tokens || says_markers_whole(script)) &&
         !(may_drop && depends_on_dropped_text(script, profile));
}

}  // namespace tokenstop::testing::detail
