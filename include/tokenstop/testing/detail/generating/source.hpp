#pragma once

#include "../../profile.hpp"
#include "../lists.hpp"
#include "../random.hpp"
#include "tokenizer.hpp"

namespace tokenstop::testing::detail {

using Dimension = std::optional<std::size_t> Sizes::*;

/// The one dimension in which a scenario is large, if any.
struct Growth {
  Dimension dimension = nullptr;
  std::size_t size = 0;
};

/// What a scenario's text is made of.
struct Alphabet {
  std::vector<std::string> units;  // three, which stops and text share, so that they overlap
  std::vector<std::string> rare;   // many, for stops and tokens that must differ from each other
  std::string filler;              // in no stop, where pieces are made up
};

/// What every part of the generator draws from.
struct Source {
  Source(Profile completed_profile, std::uint64_t seed)
      : profile(std::move(completed_profile)), random(seed), tokenizer(profile) {
    const auto is_set = [&](const SizeField& field) { return profile.max_sizes.*field.member; };
    is_varied = profile.supports(Feature::Markup) ||
                std::any_of(size_fields.begin(), size_fields.end(), is_set);
  }

  bool sometimes(Feature feature, std::size_t one_in) {
    return profile.supports(feature) && random.one_in(one_in);
  }
  bool usually(Feature feature) { return profile.supports(feature) && !random.one_in(4); }
  bool oddly(std::size_t one_in) { return is_varied && random.one_in(one_in); }

  /// The size to which the scenario grows in this dimension, or 0.
  std::size_t grown(Dimension dimension) const {
    return growth.dimension == dimension ? growth.size : 0;
  }

  std::size_t at_most(Dimension dimension, std::size_t size) const {
    return (std::min)(size, (profile.max_sizes.*dimension).value_or(size));
  }

  /// From 1 to `most`, or to the profile's bound.
  std::size_t count(Dimension dimension, std::size_t most) {
    return random.between(1, (std::max<std::size_t>)(at_most(dimension, most), 1));
  }

  std::string word(const std::vector<std::string>& units, std::size_t length) {
    std::string text;
    for (; length > 0; --length) text += units[random.below(units.size())];
    return text;
  }
  std::string short_word(std::size_t most) { return word(alphabet.units, random.between(1, most)); }

  std::vector<Sample> spell(const std::string& text) {
    std::vector<Sample> samples;
    std::size_t spelled = 0;
    for (std::size_t at = 0; at < text.size() && !specials.empty(); ++at) {
      const auto is_here = [&](const Sample& token) {
        return text.compare(at, token.piece.size(), token.piece) == 0;
      };
      const auto special = std::find_if(specials.begin(), specials.end(), is_here);
      if (at < spelled || special == specials.end() ||
          (!profile.markers_are_tokens && random.one_in(3)))
        continue;
      append(samples, tokenizer.spell(text.substr(spelled, at - spelled), random, longest_piece));
      samples.push_back(*special);
      spelled = at + special->piece.size();
    }
    append(samples, tokenizer.spell(text.substr(spelled), random, longest_piece));
    return samples;
  }

  /// One token if there is one, else several.
  std::vector<Sample> spell_whole(const std::string& text) {
    if (text.size() > at_most(&Sizes::piece_length, text.size())) return spell(text);
    const std::optional<Sample> token = tokenizer.token(text);
    return token ? std::vector<Sample>{*token} : spell(text);
  }

  /// A token for each of a few units.
  std::vector<Sample> short_phrase(std::size_t most) {
    std::vector<Sample> phrase;
    for (auto left = random.between(1, most); left > 0; --left) {
      append(phrase, spell(random.pick(alphabet.units)));
    }
    return phrase;
  }

  Profile profile;
  Random random;
  Tokenizer tokenizer;
  bool is_varied;  // else scenarios stay small and plain, as for a real engine that asks no more

  // Drawn for each scenario.
  Alphabet alphabet;
  Growth growth;
  std::vector<Sample> specials;  // pieces that are mostly said as one token
  std::size_t longest_piece = 0;
};

}  // namespace tokenstop::testing::detail
