#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "examiner.hpp"

namespace tokenstop::testing::detail::turns {

struct Example {
  Turn turn;
  Cuts cuts;
};

/// Makes an example smaller, in place, for as long as it shows one fault.
class TurnShrinker {
 public:
  TurnShrinker(const ParserProfile& profile, const Examiner::Adapter& adapter, ParserFault fault,
               std::size_t runs)
      : profile_(profile), adapter_(adapter), fault_(fault), runs_left_(runs) {}

  Example shrink(Example example) {
    best_ = std::move(example);
    for (bool has_shrunk = true; has_shrunk && runs_left_ != 0; has_shrunk = changes_ != 0) {
      changes_ = 0;
      draft_ = best_.turn;
      shrink_turn(draft_);
      Examiner examiner(profile_, adapter_, best_.turn);
      thin(best_.cuts, 0, [&] { return shows_fault(examiner, best_.cuts); });
    }
    return best_;
  }

 private:
  void shrink_turn(Turn& turn) {
    attempt(turn.cap, npos);
    attempt(turn.slip, Slip::None);
    thin(turn.calls, turn.after_calls.empty() ? 0 : 1, [&] { return accept(); });
    for (std::string* text : {&turn.reasoning, &turn.answer, &turn.after_calls}) shrink_text(*text);
    // With no thinking before it, a mentioned closer could be taken for a real one.
    const bool mentions_closer =
        (turn.answer + turn.after_calls).find(trim(turn.format->thinking.close)) != npos;
    if (turn.reasoning.empty() && !mentions_closer) attempt(turn.thinking, Thinking::None);
    if (turn.thinking == Thinking::OpenedInPrompt) attempt(turn.thinking, Thinking::Written);
    attempt(turn.json, &spaced_json);
    for (Call& call : turn.calls) shrink_value(call.arguments);
  }

  void shrink_value(Value& value) {
    if (value.type == Type::String) shrink_text(value.text);
    thin(value.items, 0, [&] { return accept(); });
    for (Value& item : value.items) shrink_value(item);
  }

  /// By words with their blanks, which keeps a written turn fair; a user's sample by characters.
  void shrink_text(std::string& text) {
    if (text.empty() || attempt(text, std::string()) || text == "a" ||
        attempt(text, std::string("a")))
      return;
    std::vector<std::string> units;
    for (std::size_t at = 0; at < text.size(); at += units.back().size()) {
      const std::size_t word_end =
          text.find_first_not_of(" \t\r\n", text.find_first_of(" \t\r\n", at));
      units.emplace_back(profile_.samples.empty() ? slice(text, at, word_end)
                                                  : std::string(unit_at(text, at, *draft_.format)));
    }
    thin(units, 1, [&] { return attempt(text, concatenated(units)); });
    attempt(text, std::string(trim(text)));
  }

  /// Takes out runs of items, the longest first, where `keeps_fault` then says yes.
  template <class List, class Test>
  void thin(List& list, std::size_t least, Test keeps_fault) {
    for (std::size_t run = list.size(); run != 0; run /= 2) {
      for (std::size_t at = 0;
           at + run <= list.size() && list.size() - run >= least && runs_left_ != 0;) {
        const List taken = slice(list, at, at + run);
        erase_at(list, at, run);
        if (keeps_fault()) continue;
        insert_at(list, at, taken);
        at += run;
      }
    }
  }

  template <class T>
  bool attempt(T& part, T simpler) {
    if (part == simpler) return false;
    std::swap(part, simpler);
    if (accept()) return true;
    part = std::move(simpler);
    return false;
  }

  /// Tries the draft. The cap and the cuts move with the text that follows the change.
  bool accept() {
    const auto uncapped = [](Turn turn) {
      turn.cap = npos;
      return WrittenTurn(turn).text;
    };
    const std::string old = uncapped(best_.turn);
    const std::string text = uncapped(draft_);
    const auto same = static_cast<std::size_t>(
        std::mismatch(old.begin(), old.end(), text.begin(), text.end()).first - old.begin());
    const auto moved = [&](std::size_t at) {
      return at <= same || at == npos
                 ? at
                 : (std::max)(at + text.size(), same + old.size()) - old.size();
    };
    Example example{draft_, best_.cuts};
    example.turn.cap = moved(draft_.cap);
    std::transform(example.cuts.begin(), example.cuts.end(), example.cuts.begin(), moved);

    Examiner examiner(profile_, adapter_, example.turn);
    if (!shows_fault(examiner, example.cuts)) {
      if (example.cuts.empty()) return false;
      example.cuts = examiner.cutter().everywhere();
      if (!shows_fault(examiner, example.cuts)) return false;
    }
    draft_.cap = example.turn.cap;
    best_ = example;
    return true;
  }

  bool shows_fault(Examiner& examiner, const Cuts& cuts) {
    if (runs_left_ == 0) return false;
    --runs_left_;
    const std::size_t found = examiner.examine(cuts).count(fault_);
    changes_ += found;
    return found != 0;
  }

  const ParserProfile& profile_;
  const Examiner::Adapter& adapter_;
  ParserFault fault_;
  std::size_t runs_left_;
  std::size_t changes_ = 0;
  Example best_;
  Turn draft_;  // the best turn, with one change on trial
};

}  // namespace tokenstop::testing::detail::turns
