#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "../../../error.hpp"
#include "shrinker.hpp"

namespace tokenstop::testing::detail::turns {

[[noreturn]] inline void refuse(const std::string& why) {
  tokenstop::detail::raise(Error("check_parser: " + why));
}

/// Those of `all` whose `column` is one of `names`.
inline std::vector<Format> named(const std::vector<Format>& all, std::string_view Format::*column,
                                 const std::vector<std::string>& names, std::string_view noun) {
  std::vector<Format> chosen;
  std::vector<std::string_view> known;
  for (const Format& format : all) {
    const std::string_view name = format.*column;
    if (contains(names, name)) chosen.push_back(format);
    if (!name.empty() && !contains(known, name)) known.push_back(name);
  }
  for (const std::string& name : names) {
    if (contains(known, name)) continue;
    refuse(fmt::format("there is no {} {}. There are: {}", noun, show(name), listed(known)));
  }
  return chosen;
}

inline std::vector<Format> formats_for(const ParserProfile& profile) {
  if (profile.family.empty() && !profile.variants.empty()) refuse("variants need a family");
  if (!profile.family.empty() && !profile.samples.empty()) refuse("samples are for no family");
  if (profile.samples.empty() && !profile.special_tokens.empty())
    refuse("special_tokens need samples");
  for (const auto* texts : {&profile.samples, &profile.special_tokens}) {
    for (const std::string& text : *texts) {
      if (text.empty() || !tokenstop::detail::is_utf8(text))
        refuse(show(text) + " is empty, or not UTF-8");
    }
  }
  if (!profile.samples.empty()) {
    Format own = {};
    own.tokens.assign(profile.special_tokens.begin(), profile.special_tokens.end());
    return {own};
  }
  if (profile.family.empty()) return formats();
  std::vector<Format> family = named(formats(), &Format::family, {profile.family}, "family");
  if (profile.variants.empty()) return family;
  return named(family, &Format::variant, profile.variants, "variant");
}

/// Runs the adapter on many turns, and keeps the shortest example of each fault.
struct TurnSurvey {
  struct Tally {
    std::size_t turns = 0;
    std::size_t bytes = npos;
    Example shortest;
  };

  void examine(const ParserProfile& profile, const Examiner::Adapter& adapter, const Turn& turn,
               Random& random) {
    Examiner examiner(profile, adapter, turn);
    const Cutter& cutter = examiner.cutter();
    const std::size_t bytes = examiner.written().text.size();
    const std::size_t scale =
        1 + bytes / 2000;  // a very long turn gets longer pieces, to save time
    std::map<ParserFault, Cuts> found;
    for (const Cuts& cuts :
         {Cuts(), cutter.at_random(random, scale), cutter.as_a_tokenizer(random),
          cutter.at_random(random, 3 * scale), cutter.at_random(random, 10 * scale),
          cutter.at_random(random, 1 + bytes / 2)}) {
      for (const auto& finding : examiner.examine(cuts)) found.emplace(finding.first, cuts);
      if (!examiner.has_streamed && examiner.has_whole) break;  // it reads no pieces
    }
    for (const auto& [fault, cuts] : found) {
      Tally& tally = faults[fault];
      ++tally.turns;
      if (bytes < tally.bytes) tally = {tally.turns, bytes, {turn, cuts}};
    }
    has_streamed |= examiner.has_streamed;
    has_whole |= examiner.has_whole;
  }

  std::map<ParserFault, Tally> faults;
  bool has_streamed = false;
  bool has_whole = false;
};

}  // namespace tokenstop::testing::detail::turns
