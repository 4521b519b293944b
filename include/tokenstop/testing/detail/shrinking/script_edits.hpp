#pragma once

#include <map>

#include "../generating/tokenizer.hpp"
#include "../judging/simplify.hpp"
#include "../lists.hpp"
#include "../reference/utf8.hpp"
#include "shrinker.hpp"

// The ways in which a scenario can be made smaller.
namespace tokenstop::testing::detail {

/// Returns false if the chunk lies past all that this edit can take out.
using Edit = bool (*)(Script&, Chunk, Tokenizer&);

template <auto Member>
bool erase_from(Script& script, Chunk chunk, Tokenizer& /*tokenizer*/) {
  return erase_chunk(script.*Member, chunk);
}

inline bool drop_option(Script& script, Chunk chunk, Tokenizer& /*tokenizer*/) {
  if (chunk.count != 1) return false;
  switch (chunk.first) {
    case 0: script.steps.clear(); break;
    case 1: script.hang_up_at.reset(); break;
    case 2: script.repetition.reset(); break;
    case 3: script.min_tokens = 0; break;
    case 4: script.max_tokens.reset(); break;
    case 5: script.include_eos = false; break;
    case 6: script.include_stop = false; break;
    case 7:
      script.max_reasoning_tokens.reset();
      script.closing_tokens.clear();
      break;
    case 8:
      script.prompt.clear();
      script.generation_prompt.clear();
      if (script.markup) script.markup->prefill.clear();
      break;
    default: return false;
  }
  return true;
}

/// Removes tokens of the prefill, counted from the prompt's end.
inline bool shorten_prefill(Script& script, Chunk chunk, Tokenizer& /*tokenizer*/) {
  if (!script.markup || chunk.first + chunk.count > script.prompt.size()) return false;
  std::string& prefill = script.markup->prefill;
  const std::size_t first = script.prompt.size() - chunk.first - chunk.count;
  const std::size_t bytes = text_of(slice(script.prompt, first)).size();
  if (bytes > prefill.size()) return false;
  prefill.erase(prefill.size() - bytes,
                text_of(slice(script.prompt, first, first + chunk.count)).size());
  erase_at(script.prompt, first, chunk.count);
  return true;
}

/// Removes tokens from the thinking, and as many from its budget.
inline bool think_less(Script& script, Chunk chunk, Tokenizer& /*tokenizer*/) {
  if (script.max_reasoning_tokens.value_or(0) < chunk.count) return false;
  *script.max_reasoning_tokens -= chunk.count;
  return erase_chunk(script.samples, chunk);
}

/// Removes tokens, and moves up all that counted them.
inline bool close_up(Script& script, Chunk chunk, Tokenizer& /*tokenizer*/) {
  const auto move_up = [&](std::size_t& number, std::size_t first) {
    if (number > first) number -= (std::min)(chunk.count, number - first);
  };
  if (script.max_tokens) move_up(*script.max_tokens, chunk.first);
  if (script.hang_up_at) move_up(*script.hang_up_at, chunk.first + 1);
  move_up(script.min_tokens, chunk.first);
  std::size_t offered = 0;
  std::size_t kept = 0;
  for (const std::size_t width : std::exchange(script.steps, {})) {
    std::size_t end = offered += width;
    move_up(end, chunk.first);
    if (end > kept) script.steps.push_back(end - std::exchange(kept, end));
  }
  return erase_chunk(script.samples, chunk);
}

inline bool end_by_cap(Script& script, Chunk chunk, Tokenizer& /*tokenizer*/) {
  script.max_tokens = chunk.first + chunk.count;
  return script.max_tokens <= script.samples.size();
}

inline bool end_by_eos(Script& script, Chunk chunk, Tokenizer& tokenizer) {
  if (script.eos.empty() || chunk.first + chunk.count > script.samples.size()) return false;
  script.samples[chunk.first + chunk.count - 1] = tokenizer.eos_with(script.eos[0]);
  return true;
}

inline bool respell(Script& script, std::size_t index, const std::string& piece,
                    Tokenizer& tokenizer) {
  if (contains(script.eos, script.samples[index].id)) return false;
  const std::optional<Sample> token = tokenizer.token(piece);
  if (token) script.samples[index] = *token;
  return token.has_value();
}

inline bool join_pieces(Script& script, Chunk chunk, Tokenizer& tokenizer) {
  const std::size_t end = chunk.first + chunk.count + 1;
  if (end > script.samples.size()) return false;
  if (respell(script, chunk.first, text_of(slice(script.samples, chunk.first, end)), tokenizer)) {
    close_up(script, {chunk.first + 1, chunk.count}, tokenizer);
  }
  return true;
}

/// Removes bytes from the pieces, counted end to end, and the tokens that this empties.
inline bool trim_pieces(Script& script, Chunk chunk, Tokenizer& tokenizer) {
  std::size_t end = text_of(script.samples).size();
  if (chunk.first + chunk.count > end) return false;
  for (std::size_t index = script.samples.size(); index-- > 0;) {
    std::string piece = script.samples[index].piece;
    const std::size_t start = end - piece.size();
    const std::size_t from = (std::max)(start, chunk.first);
    const std::size_t to = (std::min)(end, chunk.first + chunk.count);
    if (from < to && piece.erase(from - start, to - from).empty()) {
      close_up(script, {index, 1}, tokenizer);
    } else if (from < to) {
      respell(script, index, piece, tokenizer);
    }
    end = start;
  }
  return true;
}

/// The stop in which a chunk begins, with the stops counted end to end. Makes `chunk` relative to
/// that stop.
template <class Stop>
Stop* stop_at(std::vector<Stop>& stops, Chunk& chunk) {
  for (Stop& stop : stops) {
    if (chunk.first < stop.size()) return &stop;
    chunk.first -= stop.size();
  }
  return nullptr;
}

/// With `AndOutput`, the same goes from the place where the model last says the stop.
template <bool AndOutput>
bool shorten_string(Script& script, Chunk chunk, Tokenizer& tokenizer) {
  std::string* const stop = stop_at(script.stop_strings, chunk);
  if (!stop) return false;
  chunk.count = (std::min)(chunk.count, stop->size() - chunk.first);
  while (chunk.first + chunk.count < stop->size() &&
         announced_length((*stop)[chunk.first + chunk.count]) == 0) {
    ++chunk.count;
  }
  if (chunk.count == stop->size() || announced_length((*stop)[chunk.first]) == 0) return true;
  if (const std::size_t at = text_of(script.samples).rfind(*stop); AndOutput && at != npos) {
    trim_pieces(script, {at + chunk.first, chunk.count}, tokenizer);
  }
  stop->erase(chunk.first, chunk.count);
  return true;
}

template <bool AndOutput>
bool shorten_sequence(Script& script, Chunk chunk, Tokenizer& tokenizer) {
  std::vector<Token>* const stop = stop_at(script.stop_tokens, chunk);
  if (!stop) return false;
  chunk.count = (std::min)(chunk.count, stop->size() - chunk.first);
  if (chunk.count == stop->size()) return true;
  if (AndOutput && ends_with(ids_of(script.samples), *stop, stop->size())) {
    close_up(script, {script.samples.size() - stop->size() + chunk.first, chunk.count}, tokenizer);
  }
  erase_chunk(*stop, chunk);
  return true;
}

/// Takes the same tokens out of each copy of the longest period.
inline bool shorten_period(Script& script, Chunk chunk, Tokenizer& tokenizer) {
  if (!script.repetition || chunk.first + chunk.count >= script.repetition->max_period)
    return false;
  Repetition& rule = *script.repetition;
  const std::size_t size = script.samples.size();
  for (std::size_t copy = 1; copy <= rule.count && copy * rule.max_period <= size; ++copy) {
    close_up(script, {size - copy * rule.max_period + chunk.first, chunk.count}, tokenizer);
  }
  rule.max_period -= chunk.count;
  rule.min_period = (std::min)(rule.min_period, rule.max_period);
  return true;
}

inline bool narrow_step(Script& script, Chunk chunk, Tokenizer& /*tokenizer*/) {
  const std::size_t index = chunk.first / chunk.count;
  if (index >= script.steps.size()) return false;
  if (script.steps[index] > chunk.count) script.steps[index] -= chunk.count;
  return true;
}

/// Those that are cheap, or that take out much, come first.
inline constexpr Edit edits[] = {
    drop_option,
    erase_from<&Script::prompt>,
    erase_from<&Script::stop_strings>,
    erase_from<&Script::stop_tokens>,
    erase_from<&Script::eos>,
    erase_from<&Script::hidden>,
    shorten_prefill,
    think_less,
    shorten_period,
    close_up,
    shorten_string<true>,
    shorten_sequence<true>,
    erase_from<&Script::samples>,
    end_by_cap,
    end_by_eos,
    join_pieces,
    trim_pieces,
    shorten_string<false>,
    shorten_sequence<false>,
    erase_from<&Script::steps>,
    narrow_step,
};

/// With ids from 10 in order of appearance, and from 2 for EOS.
inline Scenario with_plain_ids(Scenario scenario) {
  std::map<Token, Token> plain;
  Token next = 2;
  const auto renumber = [&](Token& id) {
    const auto [entry, is_new] = plain.emplace(id, next);
    if (is_new) ++next;
    id = entry->second;
  };
  for (Script& script : scenario.rows)
    std::for_each(script.eos.begin(), script.eos.end(), renumber);
  next = (std::max)(next, 10);
  for (Script& script : scenario.rows) {
    for (Sample& sample : script.prompt) renumber(sample.id);
    for (Sample& sample : script.samples) renumber(sample.id);
    for (auto& stop : script.stop_tokens) std::for_each(stop.begin(), stop.end(), renumber);
    for (auto* ids : {&script.hidden, &script.closing_tokens})
      std::for_each(ids->begin(), ids->end(), renumber);
  }
  return scenario;
}

/// The scenario once for each ASCII byte in it that is not a small letter, with a new letter there.
inline std::vector<Scenario> with_plainer_bytes(Scenario scenario) {
  std::string used;
  replace_bytes(scenario, [&](char each) {
    if (!contains(used, each)) used += each;
    return each;
  });
  char letter = 'a';
  while (contains(used, letter)) ++letter;
  std::vector<Scenario> plainer;
  for (const char odd : used) {
    if (letter > 'z' || (odd >= 'a' && odd <= 'z') || announced_length(odd) != 1) continue;
    replace_bytes(plainer.emplace_back(scenario),
                  [&](char each) { return each == odd ? letter : each; });
  }
  return plainer;
}

}  // namespace tokenstop::testing::detail
