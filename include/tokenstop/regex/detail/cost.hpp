#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "items.hpp"

namespace tokenstop::detail::regex {

/// Counted, not timed, so that a row ends the same way on a busy machine. About a nanosecond.
using Work = std::int64_t;
inline constexpr std::size_t max_repeats = 8;  // of a pattern, whose runs a search remembers

/// A callout before an item, which pays for the work round it. PCRE2's own match limit is no bound
/// on time, as it counts a repeat that reads a thousand characters as one step.
struct Step {
  std::size_t per_byte, per_byte_before;  // that this item reads, and the one before it
  std::size_t least;                      // times that the item must match
  std::size_t brackets;                   // that the interpreter may have closed on its way here
  bool reads_capture;
  std::size_t enters, leaves;  // the repeat that it is, and the one that it follows; 0 for none
};

/// A class that goes beyond ASCII is a list, tried in turn, to which (?i) adds the other cases.
inline std::size_t cost_of_byte(const Item& item) {
  if (item.kind == Item::BackReference) return item.caseless ? 8 : 2;
  if (!item.reads()) return 0;
  std::size_t cost = 2 + (item.caseless ? item.text.size() : 0);  // k adds U+212A
  for (std::string_view rest = item.text; !rest.empty(); rest.remove_prefix(1)) {
    const auto escape = [&](auto of) { return rest[0] == '\\' && contains(of, rest.substr(1, 1)); };
    if (rest >= "\xC0" || escape("xoN01234567")) cost += item.caseless ? 12U : 1U;
    if (rest.substr(0, 2) == "[:" || escape("bBdDpPsSwW")) cost += 2;
    if (escape("hHRvV")) cost += 8;  // each is a list itself
  }
  return cost;
}

/// A callout is slow, so an item has none if it is tried once after the last, for one character.
inline bool needs_step(const Item& before, const Item& item) {
  if (before.forks || (before.reads() && item.reads())) return true;
  if (item.reads()) return item.forks || before.kind == Item::BackReference;
  return item.kind < Item::Flags || before.kind < Item::Flags;
}

inline bool is_literal(const Item& item) {
  return item.kind == Item::Character && item.plain && !item.forks && !item.caseless &&
         !contains("\\.^", item.text.substr(0, 1));
}

/// A pattern with its callouts written in, each numbered by its place in `steps`.
struct Metered {
  Metered(std::string_view pattern, const Items& items, std::size_t look_behind) {
    const auto calls = copies_of(Item::Call, items), ors = copies_of(Item::Or, items);
    const auto recalls = copies_of(Item::BackReference, items) + copies_of(Item::Condition, items);
    bool has_state = calls != 0;  // so that what follows a repeat depends on more than its place
    bool has_choice = false;
    std::size_t copied = 0;
    Item before{Item::Character, 0, "^"};
    for (const Item& item : items) {
      has_state |= recalls != 0 && item.opens();
      if (item.kind == Item::LookBehind) unseen += 2 * look_behind * (1 + ors);
      if (item.opens() && item.kind != Item::Open) unseen += 2 * item.groups;  // it saves them
      if (steps.empty() || calls != 0 || item.behind || needs_step(before, item)) {
        source += pattern.substr(copied, item.position - copied);
        copied = item.position + (item.kind == Item::Callout ? item.text.size() : 0);
        add_step(before, item, item.most == 0 && item.plain && !has_state);
      } else {
        unseen += item.reads() ? cost_of_byte(item) - 1 : 0;
      }
      has_choice |= item.kind == Item::Or && item.plain;
      if (has_choice || (is_literal(item) && !is_literal(before))) literal.clear();
      if (!has_choice && is_literal(item)) literal += item.text;
      before = item;
    }
    source += pattern.substr(copied);
  }

  void add_step(const Item& before, const Item& item, bool is_repeat) {
    source += item.kind >= Item::Quoted ? "\\E(?C" : "(?C";
    source += std::to_string(steps.size()) + (item.kind == Item::Quoted ? ")\\Q" : ")");
    const bool nests = before.kind == Item::Close && before.most > before.least;
    steps.push_back({cost_of_byte(item), cost_of_byte(before), item.least != 0 ? item.least : 1,
                     nests ? before.most - before.least : 0, item.kind == Item::BackReference,
                     is_repeat && repeats < max_repeats ? ++repeats : 0,
                     steps.empty() ? 0 : steps.back().enters});
  }

  std::string source;
  std::string literal;  // that every match has
  std::vector<Step> steps;
  std::size_t repeats = 0, unseen = 0;  // each step pays for all that has none
};

}  // namespace tokenstop::detail::regex
