#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>

#include "../../../base/detail/attempt.hpp"
#include "../reporting/show.hpp"
#include "../turns/cutting.hpp"
#include "../turns/generator.hpp"
#include "judge.hpp"

namespace tokenstop::testing::detail::turns {

struct Finding {
  std::string_view where;  // "streamed" or "whole"
  std::string account;     // what the parser gave
};
using Findings = std::map<Fault, Finding>;

/// A turn, and where it is cut into pieces.
struct Example {
  Turn turn;
  Cuts cuts;
};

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
    static const std::vector<OfferedTool> usual_tools = offered_tools();
    std::vector<OfferedTool> tools = usual_tools;
    if (contains(profile_.also, TurnFeature::OddSchemas))
      tools.push_back({std::string(odd_tool), std::string(odd_schema)});
    const bool starts_in_thinking = turn_.thinking == Thinking::OpenedInPrompt;
    return {written_.prompt,      starts_in_thinking, tools, written_.text,
            cutter_.pieces(cuts), written_.is_cut,    {},    {}};
  }

  ParsedMessage meant() const {
    return {text_on(written_, Channel::Reasoning), text_on(written_, Channel::Answer),
            slice(calls_of(turn_), 0, written_.whole_calls)};
  }

  Findings examine(const Cuts& cuts) {
    Findings findings;
    const ParserTrial run = attempt(cuts, findings);
    if (run.streamed) judge("streamed", *run.streamed, findings);
    if (run.whole) judge("whole", *run.whole, findings);
    // Two runs that differ tell nothing more about one that is already known to be wrong.
    if (!findings.empty() || !run.streamed || !turn_.kept.empty()) return findings;

    const auto compare_with = [&](std::string_view label, const ParsedMessage& other, Fault fault) {
      // How much of a damaged call had been streamed when that came to light is the parser's
      // affair.
      const auto seen = [&](ParsedMessage message) {
        if (!turn_.damaged.empty()) message.calls = runnable(message.calls);
        return message;
      };
      const Verdict verdict = compare(seen(*run.streamed), seen(other), written_.is_cut, fault);
      if (!verdict || (verdict == Fault::WrongBlanks && forgives(*run.streamed, other))) return;
      findings[*verdict] = {"streamed", line("streamed", *run.streamed) + line(label, other)};
    };
    if (run.whole && turn_.damaged.empty())
      compare_with("whole", *run.whole, Fault::StreamedDiffers);
    if (!uncut_) {
      Findings its_own;
      uncut_ = cuts.empty() ? run : attempt({}, its_own);
      if (uncut_->streamed) judge("", *uncut_->streamed, its_own);
      if (!its_own.empty()) uncut_->streamed.reset();
    }
    if (uncut_->streamed) compare_with("uncut", *uncut_->streamed, Fault::DependsOnCutting);
    return findings;
  }

  bool has_streamed = false;
  bool has_whole = false;

 private:
  ParserTrial attempt(const Cuts& cuts, Findings& findings) {
    ParserTrial run = trial(cuts);
    std::string message;
    if (!tokenstop::detail::attempt([&] { adapter_(run); }, message)) {
      findings[Fault::Threw] = {"the adapter", line("threw", tokenstop::detail::escape(message))};
      return {};
    }
    has_streamed |= run.streamed.has_value();
    has_whole |= run.whole.has_value();
    return run;
  }

  void judge(std::string_view label, const ParsedMessage& message, Findings& findings) const {
    if (profile_.family.empty()) return;
    const auto record = [&](Verdict verdict) {
      if (!verdict) return;
      const std::string due = !turn_.kept.empty()
                                  ? line("expected", show(turn_.kept) + ", as text or in a call")
                                  : line(turn_.damaged.empty() ? "expected" : "at most", meant());
      findings.emplace(*verdict, Finding{label, due + line(label, message)});
    };
    if (!turn_.damaged.empty()) return record(judge_damaged(turn_, message));
    record(judge_calls(turn_, written_, message.calls));
    record(judge_text(written_, message, Channel::Reasoning, profile_.trims_blanks));
    record(judge_text(written_, message, Channel::Answer, profile_.trims_blanks));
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
