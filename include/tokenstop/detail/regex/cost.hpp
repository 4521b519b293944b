#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "items.hpp"
#include "refusals.hpp"

namespace tokenstop::detail::regex {

/// Work is counted, not timed, so that a row ends the same way on a busy machine. One unit is
/// about a nanosecond.
using Work = std::int64_t;

/// What a pattern's steps cost at most. PCRE2's own match limit is no bound on time, as it counts
/// a repeat that reads a thousand characters as one step.
class Costs {
 public:
  static constexpr Work per_search = 100;

  Costs(std::string_view source, const pcre2_code_8* code, const std::vector<Item>& items)
      : unseen_(source.size() + 1) {
    const bool caseless = may_set_flag(source, 'i');
    const auto branches = static_cast<std::size_t>(std::count(source.begin(), source.end(), '|'));
    for (const Item& item : items) {
      per_byte_ = (std::max)(per_byte_, cost_of_byte(item, caseless));
      Unseen& unseen = unseen_[item.position];
      if (item.kind == Item::LookBehind) unseen.behind = look_behind(code) * (branches + 1);
      if (item.kind != Item::Close) unseen.ahead = least_repeats(item.text);
      unseen.times_capture = item.kind == Item::BackReference;
    }
    per_step_ += pattern_info<std::uint32_t>(code, PCRE2_INFO_CAPTURECOUNT) * Work{2};
    if (pattern_info<std::size_t>(code, PCRE2_INFO_JITSIZE) == 0) {
      per_step_ *= 4;
      per_byte_ *= 4;
    }
  }

  Work of_bytes(std::size_t count) const { return per_byte_ * static_cast<Work>(count); }

  /// Of the item that `step` is about to try. What a failed item read is never reported, so the
  /// most that it can read is paid first.
  Work of_step(const pcre2_callout_block_8& step) const {
    const Unseen& unseen = unseen_[step.pattern_position];
    const std::size_t ahead = unseen.ahead * (unseen.times_capture ? longest_capture(step) : 1);
    const std::size_t left = step.subject_length - step.current_position;
    return per_step_ + of_bytes(unseen.behind + (std::min)(ahead, left));
  }

 private:
  /// The characters that an item may read before it fails.
  struct Unseen {
    std::size_t behind = 0;
    std::size_t ahead = 0;
    bool times_capture = false;
  };

  /// A class that goes beyond ASCII is a list, tried in turn, to which (?i) adds the other cases.
  static Work cost_of_byte(const Item& item, bool caseless) {
    if (item.kind == Item::BackReference) return caseless ? 8 : 2;
    if (!begins_with(item.text, "[")) return caseless || begins_with(item.text, "\\") ? 3 : 2;
    Work cost = 2 + (caseless ? static_cast<Work>(item.text.size()) : 0);  // k adds U+212A
    for (std::string_view rest = item.text; !rest.empty(); rest.remove_prefix(1)) {
      const bool high = static_cast<unsigned char>(rest[0]) >= 0xC0 ||
                        begins_with_any(rest, {"\\x", "\\o", "\\N"}) ||
                        (rest[0] == '\\' && has_digit_at(rest, 1));
      const bool property =
          begins_with_any(rest, {"[:", "\\p", "\\P", "\\d", "\\D", "\\w", "\\W", "\\s", "\\S"});
      if (high) cost += caseless ? 12 : 1;
      if (property) cost += 3;
      if (begins_with_any(rest, {"\\h", "\\H", "\\v", "\\V"})) cost += 8;  // each is a list itself
    }
    return cost;
  }

  /// The n of {n} or {n,m}, and else 1.
  static std::size_t least_repeats(std::string_view text) {
    std::size_t least = 1;
    for (std::size_t at = 1; at < text.size(); ++at) {
      if (text[at] != '{') continue;
      if (at >= 2 && begins_with_any(text.substr(at - 2), {"\\x", "\\o"})) continue;
      const std::size_t digits = (std::min)(text.find_first_not_of(" \t", at + 1), text.size());
      std::uint16_t count = 0;
      std::from_chars(text.data() + digits, text.data() + text.size(), count);
      least = (std::max<std::size_t>)(least, count);
    }
    return least;
  }

  static std::size_t longest_capture(const pcre2_callout_block_8& step) {
    std::size_t longest = 0;
    for (std::size_t group = 1; group < step.capture_top; ++group) {
      const std::size_t* bounds = step.offset_vector + 2 * group;
      if (bounds[0] < bounds[1]) longest = (std::max)(longest, bounds[1] - bounds[0]);
    }
    return longest;
  }

  std::vector<Unseen> unseen_;  // by position in the pattern
  Work per_step_ = 18;
  Work per_byte_ = 1;
};

}  // namespace tokenstop::detail::regex
