#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "../../base/detail/text.hpp"
#include "../../match/stop_set.hpp"
#include "../markup.hpp"
#include "held_text.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// Whether a stop has a marker and more, as "</tool_call>\n" has.
inline bool joins_marker(std::string_view stop,
                         const std::vector<Markup::Section>& sections) noexcept {
  bool has_marker = false;
  for (const Markup::Section& section : sections) {
    for (const Markup::Marker& marker : section.markers) {
      if (stop == marker.text) return false;
      has_marker = has_marker || has_text(stop, marker.text);
    }
  }
  return has_marker;
}

/// Looks for such stops, which no one part can hold. It reads every channel, with the markers and
/// the dropped blanks, and a match counts only if all of a marker is in it. Most rows have none.
class JoinedStops {
 public:
  void assign(const StopSet<char>& stops, const std::optional<Markup>& markup) {
    std::vector<std::string_view> joined;
    std::size_t longest = 0;
    for (const std::string_view stop : stops) {
      if (!markup || !joins_marker(stop, markup->sections())) continue;
      joined.push_back(stop);
      longest = (std::max)(longest, stop.size());
    }
    stops_ = joined.empty() ? StopSet<char>() : StopSet<char>(joined);
    offsets_.resize(longest);
  }

  void restart() noexcept {
    cursor_ = cursor_on(stops_);
    count_ = 0;
    marker_at_.reset();
  }

  bool empty() const noexcept { return stops_.empty(); }

  /// Gives the end of the first match, if there is one.
  std::optional<Offset> read_text(const HeldText& text, Run run, MatchPolicy policy) noexcept {
    for (Offset at = run.begin; at < run.end && !empty(); ++at) {
      step(text.view(at, at + 1)[0], at);
      if (matched() && policy.is_armed(at + 1)) return at + 1;
    }
    return std::nullopt;
  }

  /// The same. `run` lacks a hidden token's bytes and a prefill's, and `is_armed(end)` judges a
  /// match.
  template <class Test>
  std::optional<Offset> read_marker(std::string_view marker, Run run, bool is_word,
                                    Test is_armed) noexcept {
    const auto before = [&](std::size_t bytes) {
      return run.end - (std::min<Offset>)(run.end - run.begin, bytes);
    };
    for (std::size_t left = empty() ? 0 : marker.size(); left != 0; --left) {
      step(marker[marker.size() - left], before(left));
      if (left == 1 && !is_word) marker_at_ = count_ - marker.size();
      if (matched() && is_armed(before(left - 1))) return before(left - 1);
    }
    return std::nullopt;
  }

  std::string_view match() const noexcept { return cursor_.match(); }
  Offset match_begin() const noexcept { return offset_of_last(match().size()); }

  /// Where the text begins that may yet be a stop; past all text if there is none.
  Offset first_held() const noexcept {
    return cursor_.hold() == 0 ? ~Offset{0} : offset_of_last(cursor_.hold());
  }

 private:
  void step(char byte, Offset offset) noexcept {
    cursor_.step(byte);
    offsets_[static_cast<std::size_t>(count_++ % offsets_.size())] = offset;
  }

  bool matched() const noexcept { return marker_at_ && match().size() >= count_ - *marker_at_; }

  Offset offset_of_last(std::size_t bytes) const noexcept {
    assert(bytes <= count_ && bytes <= offsets_.size());
    return offsets_[static_cast<std::size_t>((count_ - bytes) % offsets_.size())];
  }

  StopSet<char> stops_;
  Cursor<char> cursor_;
  std::vector<Offset> offsets_;      // in a ring, where each of the last bytes lies in the text
  Offset count_ = 0;                 // of the bytes read,
  std::optional<Offset> marker_at_;  // and of those before the last marker
};

}  // namespace tokenstop::detail
