#pragma once

#include "../parsers/examiner.hpp"
#include "shrinker.hpp"

// Shrinks a parser's failure.
namespace tokenstop::testing::detail::turns {

inline std::string uncapped_text(Turn turn) {
  turn.cap = npos;
  return WrittenTurn(turn).text;
}

/// First the bytes, with something for each thing that makes a turn unusual, and then the cuts.
inline std::pair<std::size_t, std::size_t> size_of(const Example& example) {
  const Turn& turn = example.turn;
  std::size_t size = uncapped_text(turn).size();
  if (turn.thinking == Thinking::OpenedInPrompt || turn.thinking == Thinking::ClosedInPrompt)
    size += turn.format->thinking.open.size() + 1;
  if (turn.cap != npos) ++size;
  if (turn.slip != Slip::None) size += 32;
  if (turn.json != &spaced_json) size += 8;
  return {size, example.cuts.size()};
}

inline std::size_t work_of(const Example& /*example*/) { return 50; }

/// Each text and each list of values that a turn has.
struct TurnParts {
  explicit TurnParts(Turn& turn) : texts{&turn.reasoning, &turn.answer, &turn.after_calls} {
    for (Call& call : turn.calls) add(call.arguments);
  }
  void add(Value& value) {
    if (value.type == Type::String) texts.push_back(&value.text);
    if (value.type > Type::String) lists.push_back(&value.items);
    for (Value& item : value.items) add(item);
  }
  std::vector<std::string*> texts;
  std::vector<std::vector<Value>*> lists;
};

/// By words with their blanks, which keeps a written turn fair; a user's sample by characters.
inline bool erase_words(std::string& text, Chunk chunk, const Format& format) {
  std::vector<std::string> units;
  for (std::size_t at = 0; at < text.size(); at += units.back().size()) {
    const std::size_t word_end =
        text.find_first_not_of(" \t\r\n", text.find_first_of(" \t\r\n", at));
    units.emplace_back(format.family.empty() ? std::string(unit_at(text, at, format))
                                             : slice(text, at, word_end));
  }
  if (!erase_chunk(units, chunk)) return false;
  text = concatenated(units);
  return true;
}

inline void shrink_turn(Shrinker<Example>& shrinker) {
  const auto change = [&](auto edit) {
    Example candidate = shrinker.best();
    edit(candidate.turn);
    shrinker.accept(std::move(candidate));
  };
  const auto parts = [&](auto member) {
    Turn turn = shrinker.best().turn;
    return (TurnParts(turn).*member).size();
  };
  change([](Turn& turn) { turn.cap = npos; });
  change([](Turn& turn) { turn.slip = Slip::None; });
  shrinker.halve(
      [](Example& example, Chunk chunk) { return erase_chunk(example.turn.calls, chunk); });
  for (std::size_t k = 0; k < parts(&TurnParts::lists); ++k) {
    shrinker.halve([&](Example& example, Chunk chunk) {
      return erase_chunk(*TurnParts(example.turn).lists[k], chunk);
    });
  }
  for (std::size_t k = 0; k < parts(&TurnParts::texts); ++k) {
    for (const char* plain : {"", "a"})
      change([&](Turn& turn) { *TurnParts(turn).texts[k] = plain; });
    shrinker.halve([&](Example& example, Chunk chunk) {
      return erase_words(*TurnParts(example.turn).texts[k], chunk, *example.turn.format);
    });
    change([&](Turn& turn) {
      std::string& text = *TurnParts(turn).texts[k];
      text = std::string(trim(text));
    });
  }
  change([](Turn& turn) {
    // With no thinking before it, a mentioned closer could be taken for a real one.
    const std::string_view closer = trim(turn.format->thinking.close);
    if (turn.reasoning.empty() && (turn.answer + turn.after_calls).find(closer) == npos)
      turn.thinking = Thinking::None;
  });
  change([](Turn& turn) { turn.thinking = (std::min)(turn.thinking, Thinking::Written); });
  change([](Turn& turn) { turn.json = &spaced_json; });
}

/// The cap and the cuts move with the text that follows a change.
inline bool fit_after(const Example& before, Example& example) {
  const std::string old = uncapped_text(before.turn);
  const std::string text = uncapped_text(example.turn);
  const auto same = static_cast<std::size_t>(
      std::mismatch(old.begin(), old.end(), text.begin(), text.end()).first - old.begin());
  const auto move = [&](std::size_t& at) {
    if (at > same && at != npos) at = (std::max)(at + text.size(), same + old.size()) - old.size();
  };
  move(example.turn.cap);
  std::for_each(example.cuts.begin(), example.cuts.end(), move);
  return !example.turn.calls.empty() || example.turn.after_calls.empty();
}

inline Example shrink(Fault fault, Example best, const ParserProfile& profile,
                      const Examiner::Adapter& adapter, std::size_t budget) {
  const auto fits = [&](Example& example) { return fit_after(best, example); };
  Shrinker<Example> shrinker(best, budget, fits, [&](Example& example) {
    Examiner examiner(profile, adapter, example.turn);
    if (examiner.examine(example.cuts).count(fault) == 0) {
      // In a shorter text, the cut that matters may have moved.
      if (example.cuts.empty() || size_of(example).first == size_of(best).first) return false;
      example.cuts = examiner.cutter().everywhere();
      if (examiner.examine(example.cuts).count(fault) == 0) return false;
    }
    best = example;
    return true;
  });
  shrinker.repeat([&] {
    if (!best.turn.is_fixed) shrink_turn(shrinker);
    shrinker.halve([](Example& example, Chunk chunk) { return erase_chunk(example.cuts, chunk); });
  });
  return best;
}

}  // namespace tokenstop::testing::detail::turns
