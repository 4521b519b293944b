#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../finder.hpp"
#include "../../limits.hpp"
#include "pattern.hpp"
#include "refusals.hpp"

namespace tokenstop::detail::regex {

inline constexpr std::size_t max_match_bytes = 1024;
inline constexpr Work work_per_token = 1'600'000;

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
    refill_budget(text.size() - held, ended);

    Candidate best{Candidate::None, text_.size(), text_.size()};
    for (std::size_t index = 0; index < patterns_->list.size(); ++index) {
      std::size_t& from = from_[index];
      if (from > best.start) continue;
      const Candidate found = first_candidate(patterns_->list[index], from, ended);
      if (found.state == Candidate::OutOfMemory) return Finding::error("stop_regex: out of memory");
      if (found.state == Candidate::TooCostly) {
        return Finding::error("stop_regex: matching cost more than one token may");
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
  void refill_budget(std::size_t new_bytes, bool ended) {
    if (new_bytes == 0 && ended == ended_) return;
    ended_ = ended;
    budget_ = work_per_token;
    // So long a piece is many tokens' text, as when a row is rebuilt.
    if (new_bytes > max_match_bytes) {
      budget_ += static_cast<Work>(new_bytes - max_match_bytes) * (work_per_token / 128);
    }
  }

  /// No start is shown more than one character past the longest match, however much text there
  /// is. That is why the outcome does not depend on how the text was cut.
  Candidate first_candidate(const Pattern& pattern, std::size_t from, bool ended) {
    while (from < text_.size()) {
      const bool sees_all = text_.size() - from <= max_match_bytes;
      const std::size_t end = sees_all ? text_.size() : next_character(from + max_match_bytes);
      const Candidate found = pattern.search({text_.data(), end}, from, ended && sees_all, budget_);
      if (found.end - found.start > max_match_bytes) {
        from = next_character(found.start);
      } else if (!sees_all && (found.state == Candidate::None || found.state == Candidate::Open)) {
        from = found.start;
      } else {
        return found;
      }
    }
    return {Candidate::None, text_.size(), text_.size()};
  }

  /// The text before `offset` will not be shown again. Keeps what look-behind may read of it, and a
  /// character more, so that \b and ^ never take the start of `text_` for the start of the answer.
  void release(std::size_t offset) {
    std::size_t unneeded = offset;
    for (std::size_t kept = 0; unneeded != 0 && kept <= patterns_->look_behind;) {
      if (!is_continuation(--unneeded)) ++kept;
    }
    if (unneeded < text_.size() / 2) unneeded = 0;  // or many matches in one piece are quadratic
    released_ = offset - unneeded;
    text_.erase(0, unneeded);
    for (std::size_t index = 0; index < patterns_->list.size(); ++index) {
      from_[index] = (std::max)(from_[index], offset) - unneeded;
    }
  }

  bool is_continuation(std::size_t offset) const {
    return static_cast<unsigned char>(text_[offset]) / 64 == 2;
  }

  std::size_t next_character(std::size_t offset) const {
    do ++offset;
    while (offset < text_.size() && is_continuation(offset));
    return offset;
  }

  std::shared_ptr<const Patterns> patterns_;
  std::string text_;  // `released_` bytes for look-behind, then what is held
  std::size_t released_ = 0;
  std::array<std::size_t, Limits().max_patterns> from_{};  // no pattern matches before its offset
  Work budget_ = 0;
  bool ended_ = false;
};

}  // namespace tokenstop::detail::regex
