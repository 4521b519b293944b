#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <harness/generate.hpp>
#include <string>
#include <vector>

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

inline std::vector<std::string> stored_stops(std::vector<std::string> stops, Bug bug) {
  if (bug == Bug::Only32Stops && stops.size() > 32) stops.resize(32);
  for (std::string& stop : stops) {
    if (bug == Bug::StopsOf64Bytes) stop = stop.substr(0, 64);
    if (bug == Bug::StopsTrimmedOfTabs && stop.size() > 1 && stop.back() == '\t') stop.pop_back();
  }
  if (bug != Bug::StopsCachedByFirst) return stops;
  static std::vector<std::string> cached;
  if (cached.empty() || stops.empty() || cached[0] != stops[0]) cached = stops;
  return cached;
}

inline std::string stored_piece(std::string piece, Bug bug) {
  if (bug == Bug::PiecesOf256Bytes) return piece.substr(0, 256);
  if (bug == Bug::NulEndsPiece) return piece.substr(0, piece.find('\0'));
  if (bug == Bug::CrDropped)
    piece.erase(std::remove(piece.begin(), piece.end(), '\r'), piece.end());
  return piece;
}

inline std::size_t find_stop(const std::string& text, std::size_t piece_start,
                             const std::vector<std::string>& stops, Bug bug) {
  const auto same = [&](unsigned char said, unsigned char wanted) {
    if (bug == Bug::CaseIgnored) return std::tolower(said) == std::tolower(wanted);
    return said == wanted || (bug == Bug::DotMatchesAny && wanted == '.');
  };
  std::size_t first = std::string::npos;
  for (const std::string& stop : stops) {
    std::size_t from = piece_start - std::min(piece_start, stop.size());
    if (bug == Bug::MissedAcrossTokens) from = piece_start;
    if (bug == Bug::MissedInsideToken) from = text.size() - std::min(text.size(), stop.size());
    const auto found = std::search(text.begin() + static_cast<std::ptrdiff_t>(from), text.end(),
                                   stop.begin(), stop.end(), same);
    if (found != text.end())
      first = std::min(first, static_cast<std::size_t>(found - text.begin()));
  }
  return first;
}

/// Whether a stop begins in the prompt and ends in the text.
inline bool stops_across_prompt(const std::string& text, const Script& script) {
  const std::string prompt = testing::detail::text_of(script.prompt);
  return find_stop(prompt + text, prompt.size() + 1, script.stop_strings, Bug::None) <
         prompt.size();
}

/// Streams text, and searches the end of it for each stop.
inline void text_loop(Trial& trial, Bug bug) {
  const Script& rules = trial.script();
  const auto on_text = trial.text_callback();
  const std::vector<std::string> stops = stored_stops(rules.stop_strings, bug);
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
    const std::size_t piece_start = text.size();
    if (contains(rules.eos, token.id)) {
      const std::size_t cut = find_stop(text + token.piece, piece_start, stops, bug);
      if (bug == Bug::EosPieceSearched && cut < piece_start) text.resize(cut);
      reason = Reason::Eos;
      break;
    }
    text += stored_piece(token.piece, bug);
    std::size_t cut = find_stop(text, piece_start, stops, bug);
    if (bug == Bug::PromptSearched && stops_across_prompt(text, rules)) cut = sent;
    if (cut != std::string::npos) {
      text.resize(bug == Bug::TextBeforeStopLost ? std::min(cut, piece_start) : cut);
      reason = Reason::StopString;
      break;
    }
    if (bug == Bug::ReplacementTakenForUnfinished && token.piece == "\xEF\xBF\xBD") continue;
    send_up_to(text.size() - (bug == Bug::PrefixLeaked ? 0 : partial_stop(text, stops)));
  }
  const bool forgets = (bug == Bug::HeldLostAtCap && reason == Reason::Length) ||
                       (bug == Bug::HeldLostAtEos && reason == Reason::Eos);
  if (!forgets) send_up_to(text.size());
  trial.returned().text = text.substr(0, whole_characters(text, text.size()));
  trial.returned().reason = reason;
}

}  // namespace loops
