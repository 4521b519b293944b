#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "../../base/detail/text.hpp"
#include "../../family/detail/family.hpp"

namespace tokenstop::detail {

/// Whether a byte is no part of a pattern's $name or $id.
inline bool ends_name(char byte) {
  return static_cast<unsigned char>(byte) <= ' ' || has_text("<>[]{}()\"'`=,;\\", {&byte, 1});
}

/// A header, a key or a number is read again until it is whole, so it may be no longer than this.
inline constexpr std::size_t max_pattern_match = 1024;

/// What a pattern makes of the front of a text. The views are into that text.
struct Matched {
  Match match = Match::No;
  std::size_t length = 0;
  std::string_view name = {};
  std::string_view id = {};
  std::string_view key = {};
  std::string_view skipped = {};  ///< by the last $_ that passed over a tag
};

/// Matches one of a family's patterns, with no backtracking:
///
///     <invoke name="$name">     $name and $id are words, with any blanks round them
///     <parameter=$key>          $key runs to the next byte of the pattern, within its tag and line
///     $name$_<|message|>        $_ runs to the next text of the pattern, within its line
///     </arg_key>\n<arg_value>   \n is any blanks, or none
///     call:$name$(              a last $(, ${ or $< needs that bracket next, and leaves it
class PatternMatcher {
 public:
  PatternMatcher(std::string_view text, bool is_final)
      : text_(text.substr(0, max_pattern_match)),
        too_short_(is_final || text.size() >= max_pattern_match ? Match::No : Match::Maybe),
        is_final_(is_final && text.size() < max_pattern_match) {}

  Matched operator()(std::string_view pattern) const {
    Matched found{Match::Yes};
    std::string_view rest = text_;
    while (!pattern.empty() && found.match == Match::Yes) {
      if (take("\n", pattern)) {
        rest = skip_blanks(rest);
      } else if (take("$name", pattern)) {
        found.match = read_word(rest, pattern, found.name);
      } else if (take("$id", pattern)) {
        found.match = read_word(rest, pattern, found.id);
      } else if (take("$key", pattern)) {
        found.match = read_key(rest, pattern.substr(0, 1), found.key);
      } else if (pattern.size() == 2 && pattern[0] == '$' && has_text("{(<", pattern.substr(1))) {
        const std::string_view next = skip_blanks(rest);
        found.match = next.empty() ? too_short_ : next[0] == pattern[1] ? Match::Yes : Match::No;
        pattern = {};
      } else if (take("$_", pattern)) {
        const std::string_view end = next_text(pattern);
        found.match =
            skip_to(rest, end.substr(0, (std::min)(end.find('>'), end.size()) + 1), found.skipped);
      } else if (const std::string_view text = next_text(pattern); take(text, rest)) {
        pattern.remove_prefix(text.size());
      } else {
        found.match = begins_with(text, rest) ? too_short_ : Match::No;
      }
    }
    found.length = text_.size() - rest.size();
    return found;
  }

  /// The first that matches, or still may.
  Matched operator()(const Texts& patterns) const {
    for (const std::string& pattern : patterns) {
      if (const Matched found = (*this)(pattern); found.match != Match::No) return found;
    }
    return {};
  }

 private:
  static bool take(std::string_view prefix, std::string_view& text) {
    if (!begins_with(text, prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
  }

  static std::string_view next_text(std::string_view pattern) {
    return pattern.substr(0, pattern.find_first_of("$\n", 1));
  }

  static std::string_view first_word(std::string_view text) {
    const auto length = std::find_if(text.begin(), text.end(), ends_name) - text.begin();
    return text.substr(0, static_cast<std::size_t>(length));
  }

  Match read_word(std::string_view& rest, std::string_view& pattern, std::string_view& word) const {
    rest = skip_blanks(rest);
    word = first_word(rest);
    if (word.size() == rest.size() && !is_final_) return too_short_;
    // In `$name.call` or `$name:$id`, the word has run on into the pattern's next text.
    const std::string_view next = first_word(pattern.substr(0, pattern.find('$')));
    const std::string_view after = pattern.substr(next.size());
    if (ends_with(word, next) || begins_with(after, "$name") || begins_with(after, "$id"))
      word = word.substr(0, word.rfind(next));
    rest = skip_blanks(rest.substr(word.size()));
    pattern = skip_blanks(pattern);
    return word.empty() ? Match::No : Match::Yes;
  }

  Match read_key(std::string_view& rest, std::string_view end, std::string_view& key) const {
    const std::size_t first = rest.size() - skip_blanks(rest).size();
    std::size_t length = first;
    while (length < rest.size() && rest[length] != '<' && !is_line_break(rest[length]) &&
           rest.substr(length, 1) != end)
      ++length;
    key = trim(rest.substr(0, length));
    if (!end.empty()) length = rest.size() - skip_blanks(rest.substr(length)).size();
    if (length == rest.size()) return too_short_;
    if (end.empty() && rest[length] == '<') return Match::No;
    rest.remove_prefix(length);
    return key.empty() ? Match::No : Match::Yes;
  }

  Match skip_to(std::string_view& rest, std::string_view end, std::string_view& skipped) const {
    const std::size_t length = rest.find(end);
    if (rest.find('\n') < length) return Match::No;
    if (length == std::string_view::npos) return too_short_;
    if (has_text(rest.substr(0, length), "<")) skipped = rest.substr(0, length);
    rest.remove_prefix(length);
    return Match::Yes;
  }

  std::string_view text_;
  Match too_short_;
  bool is_final_;
};

}  // namespace tokenstop::detail
