#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../../detail/support/attempt.hpp"
#include "../reporting/show.hpp"
#include "../turns/cutting.hpp"
#include "../turns/generator.hpp"
#include "judge.hpp"

namespace tokenstop::testing::detail::turns {

/// Each fault that a run showed, with what the parser gave.
using Findings = std::map<ParserFault, std::string>;

inline std::string line(std::string_view label, std::string_view text) {
  return fmt::format("  {:<10}{}\n", label, text);
}

inline std::string line(std::string_view label, const ParsedMessage& message) {
  using tokenstop::detail::escape;
  using tokenstop::detail::quote;
  std::string text = "reasoning " + quote(message.reasoning) + ", answer " + quote(message.answer);
  for (const ParsedCall& call : message.calls)
    text += fmt::format(", call {}({})", escape(call.name), escape(call.arguments));
  return line(label, text);
}

/// Runs the adapter on cuttings of one turn, and judges what it gives.
class Examiner {
 public:
  using Adapter = std::function<void(ParserTrial&)>;

  Examiner(const ParserProfile& profile, const Adapter& adapter, const Turn& turn)
      : profile_(profile),
        adapter_(adapter),
        turn_(turn),
        written_(turn),
        cutter_(written_.text, *turn.format, profile.without) {}

  const WrittenTurn& written() const { return written_; }
  const Cutter& cutter() const { return cutter_; }

  ParserTrial trial(const Cuts& cuts) const {
    static const std::vector<OfferedTool> tools = offered_tools();
    const bool starts_in_thinking = turn_.thinking == Thinking::OpenedInPrompt;
    return {written_.prompt,      starts_in_thinking, tools, written_.text,
            cutter_.pieces(cuts), written_.is_cut,    {},    {}};
  }

  ParsedMessage meant() const {
    ParsedMessage message{text_on(written_, Channel::Reasoning),
                          text_on(written_, Channel::Answer)};
    for (const Call& call : slice(turn_.calls, 0, written_.whole_calls))
      message.calls.push_back({call.name, spell(call.arguments, spaced_json)});
    return message;
  }

  Findings examine(const Cuts& cuts) {
    Findings findings;
    const ParserTrial run = attempt(cuts, findings);
    if (run.streamed) judge("streamed", *run.streamed, findings);
    if (run.whole) judge("whole", *run.whole, findings);
    // Two runs that differ tell nothing more about one that is already known to be wrong.
    if (!findings.empty() || !run.streamed) return findings;

    const auto compare_with = [&](std::string_view label, const ParsedMessage& other,
                                  ParserFault fault) {
      const Verdict verdict = compare(*run.streamed, other, written_.is_cut, fault);
      if (!verdict || (verdict == ParserFault::WrongBlanks && forgives(*run.streamed, other)))
        return;
      findings.emplace(*verdict, line("streamed", *run.streamed) + line(label, other));
    };
    if (run.whole) compare_with("whole", *run.whole, ParserFault::StreamedDiffers);
    if (!uncut_) {
      Findings its_own;
      uncut_ = cuts.empty() ? run : attempt({}, its_own);
      if (uncut_->streamed) judge("", *uncut_->streamed, its_own);
      if (!its_own.empty()) uncut_->streamed.reset();
    }
    if (uncut_->streamed) compare_with("uncut", *uncut_->streamed, ParserFault::DependsOnCutting);
    return findings;
  }

  bool has_streamed = false;
  bool has_whole = false;

 private:
  ParserTrial attempt(const Cuts& cuts, Findings& findings) {
    ParserTrial run = trial(cuts);
    std::string message;
    if (!tokenstop::detail::attempt([&] { adapter_(run); }, message)) {
      findings.emplace(ParserFault::Threw, line("threw", tokenstop::detail::escape(message)));
      return {};
    }
    has_streamed |= run.streamed.has_value();
    has_whole |= run.whole.has_value();
    return run;
  }

  void judge(std::string_view label, const ParsedMessage& message, Findings& findings) const {
    if (profile_.family.empty()) return;
    for (const Verdict verdict :
         {judge_calls(turn_, written_, message.calls),
          judge_text(written_, message, Channel::Reasoning, profile_.trims_blanks),
          judge_text(written_, message, Channel::Answer, profile_.trims_blanks)}) {
      if (verdict) findings.emplace(*verdict, line("expected", meant()) + line(label, message));
    }
  }

  /// Of two messages that differ only in blanks. With a family, those inside a text are right.
  bool forgives(const ParsedMessage& one, const ParsedMessage& other) const {
    return profile_.trims_blanks &&
           (!profile_.family.empty() || (trim(one.reasoning) == trim(other.reasoning) &&
                                         trim(one.answer) == trim(other.answer)));
  }

  const ParserProfile& profile_;
  const Adapter& adapter_;
  const Turn& turn_;
  WrittenTurn written_;
  Cutter cutter_;
  std::optional<ParserTrial> uncut_;  // the run with the fewest pieces, to compare others with
};

}  // namespace tokenstop::testing::detail::turns
