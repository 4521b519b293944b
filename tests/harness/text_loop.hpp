#pragma once

#include <algorithm>
#include <cstddef>
#include <harness/generate.hpp>
#include <string>

#include "bug.hpp"

namespace loops {

inline const Profile text_profile = [] {
  Profile profile(Feature::Eos | Feature::StopStrings | Feature::ZeroBudget | Feature::EmptyPieces |
                  Feature::Utf8);
  profile.tie_break = TieBreak::FirstStart;
  return profile;
}();

/// `end`, or the start of the character that it would split.
inline std::size_t whole_characters(const std::string& text, std::size_t end) {
  return testing::detail::decode(std::string_view(text).substr(0, end)).text.size();
}

inline std::size_t find_stop(const std::string& text, std::size_t piece_start, const Script& rules,
                             Bug bug) {
  std::size_t first = std::string::npos;
  for (const std::string& stop : rules.stop_strings) {
    std::size_t from = bug == Bug::MissedAcrossTokens ? piece_start : 0;
    if (bug == Bug::MissedInsideToken) from = text.size() - std::min(text.size(), stop.size());
    first = std::min(first, text.find(stop, from));
  }
  return first;
}

/// Streams text, and searches all of it for each stop.
inline void text_loop(Trial& trial, Bug bug) {
  const Script& rules = trial.script();
  const auto on_text = trial.text_callback();
  std::string text;
  std::size_t sent = 0;
  const auto send_up_to = [&](std::size_t end) {
    if (bug != Bug::CharacterSplit) end = whole_characters(text, end);
    if (end > sent) on_text(text.substr(sent, end - sent));
    sent = std::max(sent, end);
  };
  Reason reason = Reason::Length;
  for (std::size_t count = 0; rules.max_tokens != count; ++count) {
    const Sample token = trial.model().next();
    if (contains(rules.eos, token.id)) {
      reason = Reason::Eos;
      break;
    }
    const std::size_t piece_start = text.size();
    text += token.piece;
    if (const std::size_t cut = find_stop(text, piece_start, rules, bug);
        cut != std::string::npos) {
      text.resize(bug == Bug::TextBeforeStopLost ? std::min(cut, piece_start) : cut);
      reason = Reason::StopString;
      break;
    }
    send_up_to(text.size() -
               (bug == Bug::PrefixLeaked ? 0 : partial_stop(text, rules.stop_strings)));
  }
  const bool forgets = (bug == Bug::HeldLostAtCap && reason == Reason::Length) ||
                       (bug == Bug::HeldLostAtEos && reason == Reason::Eos);
  if (!forgets) send_up_to(text.size());
  trial.returned().text = text.substr(0, whole_characters(text, text.size()));
  trial.returned().reason = reason;
}

}  // namespace loops
