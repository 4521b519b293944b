#pragma once

#include "../reference/row.hpp"
#include "fragments.hpp"
#include "source.hpp"

// Makes a scenario large in one dimension, so that it stays quick to run and its fault is plain.
namespace tokenstop::testing::detail {

/// Near the bound, or beside a power of two, where a buffer or a counter runs out.
inline std::size_t draw_size(Random& random, std::size_t bound) {
  if (bound < 4 || random.one_in(4)) return bound - random.below(bound / 8 + 1);
  std::size_t powers = 0;
  while (std::size_t{4} << powers <= bound) ++powers;
  const std::size_t power = std::size_t{4} << random.below(powers);
  const std::size_t size = power + (random.one_in(3) ? random.below(power) : random.below(3));
  return (std::min)(size, bound);
}

inline Growth draw_growth(Source& source) {
  const Profile& profile = source.profile;
  const Sizes& bounds = profile.max_sizes;
  const bool has_stops =
      profile.supports(Feature::StopStrings) || profile.supports(Feature::StopTokens);
  // Short stops with nested borders cost little, and have many shapes.
  if (has_stops && bounds.stop_length > 4U && source.oddly(8)) {
    return {&Sizes::stop_length, source.at_most(&Sizes::stop_length, source.random.between(5, 12))};
  }
  if (!source.oddly(4)) return {};

  std::vector<Dimension> choices;
  const auto offer = [&](Dimension dimension, std::size_t weight, bool is_possible) {
    if (is_possible && bounds.*dimension > 1U) choices.insert(choices.end(), weight, dimension);
  };
  offer(&Sizes::tokens, 5, true);
  offer(&Sizes::stop_length, 4, has_stops);
  offer(&Sizes::stops, 3, has_stops);
  offer(&Sizes::piece_length, 3, !profile.vocabulary);
  offer(&Sizes::step_width, 2, profile.supports(Feature::Speculation));
  offer(&Sizes::period, 3, profile.supports(Feature::Repetition));
  offer(&Sizes::rows, 1, profile.supports(Feature::Batch));
  offer(&Sizes::eos_ids, 2, profile.supports(Feature::SeveralEos) && !profile.vocabulary);
  offer(&Sizes::prompt_tokens, 1, true);
  if (choices.empty()) return {};
  const Dimension dimension = source.random.pick(choices);
  return {dimension, draw_size(source.random, *(bounds.*dimension))};
}

/// Output that is full of false starts, and that no rule ends.
class LeadIn {
 public:
  LeadIn(Source& source, const DrawnRules& rules) : source_(source), rules_(rules) {
    const std::size_t false_starts = source.random.pick(std::array<std::size_t, 3>{0, 3, 12});
    while (pool_.size() < false_starts) {
      Phrase fragment = draw_fragments(source, rules, 1);
      pool_.push_back(is_utf8(text_of(fragment)) ? fragment : Phrase{});
    }
    pool_.push_back(source.spell(source.alphabet.filler));
    while (pool_.size() < false_starts + 6) {
      pool_.push_back(source.spell_whole(source.random.pick(source.alphabet.rare)));
    }
  }

  Phrase of_tokens(std::size_t count) {
    for (std::size_t tries = 4 * count + 16; tries > 0 && samples_.size() < count; --tries) {
      const Phrase& fragment = pool_[source_.random.below(pool_.size())];
      if (samples_.size() + fragment.size() <= count) try_to_add(fragment);
    }
    return samples_;
  }

  /// It has long words too, so that a few hundred tokens pass a few thousand bytes.
  Phrase of_bytes(std::size_t count) {
    for (std::size_t left = pool_.size(); left > 0; --left) {
      pool_.push_back(source_.spell_whole(source_.word(source_.alphabet.rare, count / 64 + 1)));
    }
    for (std::size_t tries = 256; tries > 0 && text_.size() < count; --tries) {
      const Phrase& fragment = pool_[source_.random.below(pool_.size())];
      if (text_.size() + text_of(fragment).size() <= count) try_to_add(fragment);
    }
    if (const std::size_t rest = count - text_.size()) {
      try_to_add(source_.spell_whole(source_.word(source_.alphabet.rare, rest)));
    }
    return samples_;
  }

 private:
  void try_to_add(const Phrase& fragment) {
    const std::size_t bytes = text_.size();
    bool ends = false;
    for (const Sample& sample : fragment) {
      ids_.push_back(sample.id);
      text_ += sample.piece;
      ends = ends || contains(rules_.eos, sample.id) ||
             completed_sequence(ids_, rules_, TieBreak::FirstEnd) ||
             (rules_.repetition && repeats(ids_, *rules_.repetition));
    }
    for (const std::string& stop : rules_.stop_strings) {
      ends = ends || text_.find(stop, bytes - (std::min)(bytes, stop.size())) != npos;
    }
    if (ends) {
      ids_.resize(samples_.size());
      text_.resize(bytes);
    } else {
      append(samples_, fragment);
    }
  }

  Source& source_;
  const DrawnRules& rules_;
  std::vector<Phrase> pool_;
  Phrase samples_;
  std::vector<Token> ids_;
  std::string text_;
};

inline std::size_t tokens_taken(const Script& script) {
  return ending_of(script).value_or(script.samples.size());
}

/// Moves the row's ending to token number `size`, or just past a round number of bytes.
inline void lengthen_row(Source& source, const DrawnRules& rules, std::size_t size,
                         Script& script) {
  Random& random = source.random;
  const std::size_t taken = tokens_taken(script);
  if (size <= taken) return;
  const std::optional<Sample> empty =
      source.sometimes(Feature::EmptyPieces, 8) ? source.tokenizer.token("") : std::nullopt;
  if (empty) {
    insert_at(script.samples, taken - random.between((std::min<std::size_t>)(taken, 1), taken),
              Phrase(size - taken, *empty));
  } else if (source.grown(&Sizes::tokens) != 0 && !source.profile.vocabulary && random.one_in(4)) {
    std::size_t bytes = random.one_in(2) ? 16 : 32;
    for (std::size_t tokens = 2; tokens < size / 2; tokens *= 2) bytes *= 2;
    bytes += random.between(1, 4);
    bytes -= (std::min)(bytes, text_of(slice(script.samples, 0, taken)).size());
    insert_at(script.samples, 0, LeadIn(source, rules).of_bytes(bytes));
  } else {
    insert_at(script.samples, 0, LeadIn(source, rules).of_tokens(size - taken));
  }
}

/// Joins some tokens, and pads them anywhere, so that a stop lies at any depth in a long piece.
inline void lengthen_piece(Source& source, std::size_t size, Script& script) {
  Random& random = source.random;
  const std::size_t taken = tokens_taken(script);
  if (taken == 0) return;
  const std::size_t last = random.one_in(4) ? random.below(taken) : taken - 1;
  const std::size_t first = last - random.below((std::min<std::size_t>)(last, 4) + 1);
  std::size_t end = first;
  while (end <= last && !contains(script.eos, script.samples[end].id)) ++end;
  std::string piece = text_of(slice(script.samples, first, end));
  if (piece.size() >= size) return;

  const std::string filler =
      source.sometimes(Feature::InvalidUtf8, 8) ? "\xFF" : source.alphabet.filler;
  std::string padding = source.word({filler}, (size - piece.size()) / filler.size());
  padding.resize(size - piece.size(), 'x');
  const std::size_t anywhere = random.below(piece.size() + 1);
  std::size_t at = random.pick(std::array<std::size_t, 4>{0, 0, anywhere, piece.size()});
  while (at < piece.size() && announced_length(piece[at]) == 0) ++at;
  erase_at(script.samples, first, end - first);
  insert_at(script.samples, first, source.spell_whole(piece.insert(at, padding)));
}

/// The copies that the rule asks for, or nearly: one token is wrong, or the period is.
inline Phrase draw_long_repetition(Source& source, const Repetition& rule) {
  Random& random = source.random;
  const std::array others = {rule.max_period + 1, rule.min_period,
                             (std::max<std::size_t>)(rule.min_period - 1, 1)};
  const std::size_t length = random.one_in(3) ? random.pick(others) : rule.max_period;
  Phrase period;
  for (std::size_t left = length; left > 0; --left) {
    append(period, source.spell_whole(source.word(source.alphabet.rare, 2)));
  }
  if (period.empty()) return {};
  period.resize(length);
  Phrase copies = repeated(period, rule.count);
  if (random.one_in(4))
    copies = with_one_change(copies, {source.tokenizer.twin(period[0])}, random);
  append(copies, slice(period, 0, 4));
  return copies;
}

}  // namespace tokenstop::testing::detail
