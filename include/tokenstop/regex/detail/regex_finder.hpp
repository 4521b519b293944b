#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "../../base/limits.hpp"
#include "../../stream/finder.hpp"
#include "pattern.hpp"
#include "refusals.hpp"

namespace tokenstop::detail::regex {

inline constexpr std::size_t max_match_bytes = 1024;
/// A row earns this for each token and for each character, which pays for reading one candidate.
inline constexpr Work work_earned = 50'000;
/// It saves no more than this for a later token, such as the one that fails a whole line.
inline constexpr Work max_work_saved = 27'000'000;

struct Patterns {
  std::vector<Pattern> list;
  std::size_t look_behind = 0;  // the most characters that one of them reads before its start
};

/// One row's search. PCRE2 cannot resume a match, so an open candidate is tried again from its
/// start whenever text arrives.
class RegexFinder {
 public:
  explicit RegexFinder(std::shared_ptr<const Patterns> patterns) : patterns_(std::move(patterns)) {}

  Finding operator()(std::string_view text, bool ended) {
    const std::size_t held = text_.size() - released_;
    if (text.size() < held) return Finding::error("stop_regex: held text was not shown again");
    text_ += text.substr(held);
    earn(text.substr(held), ended);

    Candidate best{Candidate::None, text_.size(), text_.size()};
    for (std::size_t index = 0; index < patterns_->list.size(); ++index) {
      std::size_t& from = from_[index];
      if (from > best.start) continue;
      const Candidate found = first_candidate(patterns_->list[index], from, ended);
      if (found.state == Candidate::OutOfMemory) return Finding::error("stop_regex: out of memory");
      if (found.state == Candidate::TooCostly) {
        return Finding::error("stop_regex: matching cost more than the row may spend");
      }
      from = found.start;
      if (outranks(found, best)) best = found;
    }

    if (best.state != Candidate::Matched) {
      release(best.start);
      return Finding::hold(text_.size() - released_);
    }
    const std::size_t start = best.start - released_;
    release(next_character(best.start));  // where the search goes on if the match is passed over
    return Finding::match(start, best.end - best.start);
  }

 private:
  /// Leftmost, then longest. An open candidate may yet become the longest.
  static bool outranks(const Candidate& found, const Candidate& best) {
    if (found.start != best.start) return found.start < best.start;
    if (best.state == Candidate::Open) return false;
    return found.state == Candidate::Open || found.end > best.end;
  }

  /// A call with nothing new follows a match that was passed over, and is still the same token's.
  void earn(std::string_view added, bool ended) {
    if (added.empty() && ended == ended_) return;
    ended_ = ended;
    budget_ = (std::min)(budget_, max_work_saved) + work_earned;
    for (const char byte : added) budget_ += is_continuation(byte) ? 0 : work_earned;
  }

  /// For each start the text ends after `max_match_bytes`, so how it was cut makes no difference.
  Candidate first_candidate(const Pattern& pattern, std::size_t from, bool ended) {
    for (std::size_t tries = 1; text_.size() - from >= max_match_bytes; ++tries) {
      std::size_t end = from + max_match_bytes;
      while (is_continuation(text_[end])) --end;
      // Now and then, leap over all the starts that fail before `end`.
      const Search search = tries % 64 == 0 ? Search::Partial : Search::FirstStart;
      const Candidate found = pattern.search({text_.data(), end}, from, search, budget_);
      if (found.state != Candidate::None && found.state != Candidate::Open) return found;
      from = search == Search::Partial ? found.start : next_character(from);
    }
    return pattern.search(text_, from, ended ? Search::Whole : Search::Partial, budget_);
  }

  /// The text before `offset` will not be shown again. Keeps what look-behind may read of it, and a
  /// character more, so that \b and ^ never take the start of `text_` for the start of the answer.
  void release(std::size_t offset) {
    std::size_t unneeded = offset;
    for (std::size_t kept = 0; unneeded != 0 && kept <= patterns_->look_behind;) {
      if (!is_continuation(text_[--unneeded])) ++kept;
    }
    if (unneeded < text_.size() / 2) unneeded = 0;  // or many matches in one piece are quadratic
    released_ = offset - unneeded;
    text_.erase(0, unneeded);
    for (std::size_t index = 0; index < patterns_->list.size(); ++index) {
      from_[index] = (std::max)(from_[index], offset) - unneeded;
    }
  }

  std::size_t next_character(std::size_t offset) const {
    return offset + first_sequence(std::string_view(text_).substr(offset)).length;
  }

  std::shared_ptr<const Patterns> patterns_;
  std::string text_;  // `released_` bytes for look-behind, then what is held
  std::size_t released_ = 0;
  std::array<std::size_t, Limits::most().max_patterns>
      from_{};  // no pattern matches before its offset
  Work budget_ = 0;
  bool ended_ = false;
};

}  // namespace tokenstop::detail::regex
