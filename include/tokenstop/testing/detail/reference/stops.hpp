#pragma once

#include "../../profile.hpp"
#include "../../scenario.hpp"
#include "marked_text.hpp"

// Stops and repetition, found by trying every stop at every place.
namespace tokenstop::testing::detail {

/// Whether `ids` ends in the first `count` of `sequence`.
inline bool ends_with(const std::vector<Token>& ids, const std::vector<Token>& sequence,
                      std::size_t count) {
  if (count > ids.size()) return false;
  const Token* const end = ids.data() + ids.size();
  return std::equal(end - count, end, sequence.data());
}

/// The length of the longest proper prefix of `sequence` in which `ids` ends.
inline std::size_t overlap(const std::vector<Token>& ids, const std::vector<Token>& sequence) {
  std::size_t count = (std::min)(ids.size(), sequence.empty() ? 0 : sequence.size() - 1);
  while (count != 0 && !ends_with(ids, sequence, count)) --count;
  return count;
}

inline const std::vector<Token>* completed_sequence(const std::vector<Token>& ids,
                                                    const PlainRules& rules, TieBreak tie_break) {
  const bool by_list =
      tie_break == TieBreak::ListOrder || tie_break == TieBreak::FirstEndThenListOrder;
  const std::vector<Token>* best = nullptr;
  for (const auto& sequence : rules.stop_tokens) {
    if (!ends_with(ids, sequence, sequence.size())) continue;
    if (!best || (!by_list && sequence.size() > best->size())) best = &sequence;
  }
  return best;
}

inline bool repeats(const std::vector<Token>& ids, const Repetition& rule) {
  const std::size_t longest = (std::min)(rule.max_period, ids.size() / rule.count);
  for (std::size_t period = rule.min_period; period <= longest; ++period) {
    const Token* const end = ids.data() + ids.size();
    const Token* const first = end - period * rule.count;
    if (std::equal(first + period, end, first)) return true;
  }
  return false;
}

/// Whether a match beats another, whose stop is listed no later.
inline bool beats(Range match, Range listed_earlier, TieBreak tie_break) {
  switch (tie_break) {
    case TieBreak::FirstStart: return match.start < listed_earlier.start;
    case TieBreak::ListOrder: return false;
    case TieBreak::FirstEndThenListOrder: return match.end < listed_earlier.end;
    case TieBreak::FirstEnd: break;
  }
  return match.end == listed_earlier.end ? match.start < listed_earlier.start
                                         : match.end < listed_earlier.end;
}

/// The winner among the stops that lie within a stretch and have their last byte in `last_bytes`.
inline std::optional<Range> winning_stop(const std::string& bytes, std::optional<Range> stretch,
                                         Range last_bytes, const PlainRules& rules,
                                         TieBreak tie_break) {
  if (!stretch || stretch->end <= last_bytes.start) return std::nullopt;
  std::optional<Range> best;
  for (const std::string& stop : rules.stop_strings) {
    const std::size_t earliest = (std::max)(last_bytes.start + 1, stop.size()) - stop.size();
    const std::size_t at = bytes.find(stop, (std::max)(stretch->start, earliest));
    if (at == npos || at + stop.size() > (std::min)(stretch->end, last_bytes.end)) continue;
    const Range match{at, at + stop.size()};
    if (!best || beats(match, *best, tie_break)) best = match;
  }
  return best;
}

/// Where the longest suffix of `text` that is a proper prefix of a stop begins.
inline std::size_t first_held_byte(const std::string& bytes, Range text, const PlainRules& rules) {
  std::size_t first = text.end;
  for (const std::string& stop : rules.stop_strings) {
    for (auto at = text.end - (std::min)(stop.size(), text.end - text.start); at < first; ++at) {
      if (may_become(bytes, {at, text.end}, stop)) first = at;
    }
  }
  return first;
}

}  // namespace tokenstop::testing::detail
