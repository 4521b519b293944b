#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "../../base/detail/text.hpp"
#include "../../family/detail/family.hpp"

// What a pattern or a tag looks like when the model loses, doubles or misspells a part of it.
namespace tokenstop::detail {

/// The tags in a pattern that have no hole, such as <|sep|> and [ARGS]. The views are into it.
inline std::vector<std::string_view> whole_tags(std::string_view pattern) {
  std::vector<std::string_view> tags;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '<' && pattern[at] != '[') continue;
    const bool is_angled = pattern[at] == '<';
    const std::size_t end = is_angled
                                ? pattern.find_first_of("<>$\n", at + 1)
                                : pattern.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", at + 1);
    if (end >= pattern.size() || end == at + 1 || pattern[end] != (is_angled ? '>' : ']')) continue;
    tags.push_back(pattern.substr(at, end + 1 - at));
    at = end;
  }
  return tags;
}

/// The pattern once for each of its whole tags, with that one written `count` times.
inline Texts with_each_tag(std::string_view pattern, std::size_t count) {
  Texts variants;
  for (const std::string_view tag : whole_tags(pattern)) {
    const auto at = static_cast<std::size_t>(tag.data() - pattern.data());
    std::string variant(pattern.substr(0, at));
    for (std::size_t copy = 0; copy < count; ++copy) variant += tag;
    variant = std::string(trim(variant += pattern.substr(at + tag.size())));
    // Nothing would say where the first hole ends.
    const bool is_vague =
        ends_with(variant, "$_") || has_text(variant, "$name$id") || has_text(variant, "$id$name");
    if (!is_vague && !variant.empty() && !begins_with(variant, "$_"))
      variants.push_back(std::move(variant));
  }
  return variants;
}

/// Whether `text` is `tag` but for two bytes, or is the start of it with its last byte.
inline bool is_misspelt(std::string_view text, std::string_view tag) {
  constexpr std::size_t most_edits = 2;
  if (text.size() < 4 || text.size() > tag.size() + most_edits || tag.size() < 8) return false;
  if (text.back() == tag.back() && begins_with(tag, text.substr(0, text.size() - 1))) return true;
  std::vector<std::size_t> edits(tag.size() + 1);  // Levenshtein's, for each prefix of `tag`
  std::iota(edits.begin(), edits.end(), std::size_t{0});
  for (const char byte : text) {
    std::size_t diagonal = edits[0]++;
    for (std::size_t at = 0; at < tag.size(); ++at) {
      const std::size_t changed = diagonal + (byte == tag[at] ? 0 : 1);
      diagonal = edits[at + 1];
      edits[at + 1] = (std::min)({changed, diagonal + 1, edits[at] + 1});
    }
  }
  return edits.back() <= most_edits;
}

/// The length of what is left of `closer` at the end of a value; 0 if nothing is.
inline std::size_t remnant_length(std::string_view value, std::string_view closer) {
  for (const std::string& rest : with_each_tag(closer, 0)) {
    if (ends_with(value, rest)) return rest.size();
  }
  for (std::size_t length = closer.size() - 1; length >= 3; --length) {
    if (ends_with(value, closer.substr(0, length))) return length;
  }
  const std::string_view last = value.substr((std::min)(value.rfind('<'), value.size()));
  return is_misspelt(last, closer) ? last.size() : 0;
}

}  // namespace tokenstop::detail
