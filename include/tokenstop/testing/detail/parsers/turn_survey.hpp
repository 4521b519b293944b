#pragma once

#include <set>

#include "../../../base/error.hpp"
#include "../shrinking/turn.hpp"
#include "../survey.hpp"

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

/// Runs a parser on generated turns, each cut in several ways.
class TurnSurvey : public Survey<Example> {
 public:
  TurnSurvey(const ParserProfile& profile, const Examiner::Adapter& adapter,
             const CheckOptions& options)
      : Survey{profile.waived},
        profile_(profile),
        adapter_(adapter),
        formats_(formats_for(profile)),
        random_(options.seed) {
    for (std::size_t index = 0; index < options.scenarios; ++index) run(draw(index));
  }

  void explain(const Example& example, Failure& failure) const {
    Examiner examiner(profile_, adapter_, example.turn);
    const ParserTrial& trial = failure.trial.emplace(examiner.trial(example.cuts));
    if (const Format& format = *example.turn.format; !format.family.empty()) {
      failure.account += line("format", trim(fmt::format("{} {}", format.family, format.variant)));
      failure.account += line("prompt", show(trial.prompt));
    }
    failure.account += line("pieces", show(trial.pieces));
    if (trial.is_cut) failure.account += line("ending", "a cap");
    const Finding leftover = {
        "streamed", "  It passed when run again, so the parser keeps state between turns.\n"};
    const Finding finding =
        examiner.examine(example.cuts).emplace(failure.fault, leftover).first->second;
    failure.where = {finding.where};
    failure.account += finding.account;
  }

  /// Says what was checked, and all that was not.
  void add_coverage(Report& report) const {
    // With no family, a whole message is only something to compare the streamed one with.
    const bool has_family = !profile_.family.empty();
    (has_streamed_ ? report.checked : report.skipped).emplace_back("streamed");
    (has_whole_ && (has_streamed_ || has_family) ? report.checked : report.skipped)
        .emplace_back("whole");
    if (!has_family) report.skipped.emplace_back("what a turn means");
    if (profile_.trims_blanks) report.skipped.emplace_back("blanks round parts");
    for (std::size_t index = 0; index < names_of<TurnFeature>().size(); ++index) {
      if (used_.count(static_cast<TurnFeature>(index)) == 0)
        report.skipped.emplace_back(names_of<TurnFeature>()[index]);
    }
  }

 private:
  Turn draw(std::size_t index) {
    TurnGenerator generator(formats_[index % formats_.size()], profile_.without, random_);
    const std::optional<Turn> doubtful = generator.doubtful_turn(profile_.also);
    Turn turn = doubtful ? *doubtful : generator.turn();
    used_.merge(generator.used);
    if (profile_.samples.empty()) return turn;
    turn.answer = profile_.samples[index % profile_.samples.size()];
    if (turn.cap != npos) turn.cap = random_.below(turn.answer.size());
    return turn;
  }

  void run(const Turn& turn) {
    Examiner examiner(profile_, adapter_, turn);
    const Cutter& cutter = examiner.cutter();
    const std::size_t bytes = examiner.written().text.size();
    const std::size_t scale =
        1 + bytes / 2000;  // a very long turn gets longer pieces, to save time
    std::map<Fault, Example> found;
    for (const Cuts& cuts :
         {Cuts(), cutter.at_random(random_, scale), cutter.as_a_tokenizer(random_),
          Cutter::with_empty_pieces(cutter.at_random(random_, 3 * scale), random_),
          cutter.at_random(random_, 10 * scale), cutter.at_random(random_, 1 + bytes / 2)}) {
      for (const auto& finding : examiner.examine(cuts))
        found.emplace(finding.first, Example{turn, cuts});
      if (!examiner.has_streamed && examiner.has_whole) break;  // it reads no pieces
    }
    add(found);
    has_streamed_ |= examiner.has_streamed;
    has_whole_ |= examiner.has_whole;
    for (const TurnFeature way :
         {TurnFeature::SplitMarkers, TurnFeature::JoinedMarkers, TurnFeature::EmptyPieces}) {
      if (has_streamed_ && !contains(profile_.without, way)) used_.insert(way);
    }
  }

  const ParserProfile& profile_;
  const Examiner::Adapter& adapter_;
  std::vector<Format> formats_;
  Random random_;
  std::set<TurnFeature> used_;
  bool has_streamed_ = false;
  bool has_whole_ = false;
};

}  // namespace tokenstop::testing::detail::turns
