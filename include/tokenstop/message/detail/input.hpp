#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "pattern.hpp"

namespace tokenstop::detail {

/// What a reader did with its input.
enum class Step : std::uint8_t {
  Again,   ///< it took some, and can go on
  Wait,    ///< it needs more text; what it left is shown again
  Done,    ///< it has read all that it was made for
  Failed,  ///< what it left is not what it reads
  Doubt,   ///< only all of the text can tell
};

/// The text of a call that has yet to be read.
struct Input {
  template <class Patterns>
  Matched match(const Patterns& patterns) const {
    return PatternMatcher(text, is_final)(patterns);
  }

  Match match_text(std::string_view wanted) const {
    if (begins_with(text, wanted)) return Match::Yes;
    return !is_final && begins_with(wanted, text) ? Match::Maybe : Match::No;
  }

  /// The first of some markers, which are no patterns.
  Matched match_any(const Texts& markers) const {
    for (const std::string& marker : markers) {
      if (const Match found = match_text(marker); found != Match::No) return {found, marker.size()};
    }
    return {};
  }

  std::string_view take(std::size_t length) {
    assert(length <= text.size());
    const std::string_view taken = text.substr(0, length);
    text.remove_prefix(length);
    return taken;
  }
  std::string_view take_blanks() { return take(text.size() - skip_blanks(text).size()); }

  /// What to do when the text has run out, and when a pattern has not matched.
  Step wait() const { return is_final ? Step::Failed : Step::Wait; }
  static Step unmatched(const Matched& found) {
    return found.match == Match::Maybe ? Step::Wait : Step::Failed;
  }

  std::string_view text;
  bool is_final = false;  ///< the model has finished this text
  bool is_cut = false;    ///< it had not, but no more will come
};

}  // namespace tokenstop::detail
