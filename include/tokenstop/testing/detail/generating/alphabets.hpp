#pragma once

#include <iterator>

#include "../../scripted_model.hpp"
#include "../reference/utf8.hpp"
#include "source.hpp"

// The bytes and ids of a scenario: plain ones, or those that break string and integer code.
namespace tokenstop::testing::detail {

using Units = std::array<std::string_view, 3>;

inline constexpr std::string_view nul{"\0", 1};

inline constexpr Units odd_ascii[] = {
    // C strings
    {"a", "b", nul},
    {"a", nul, "\x01"},
    // case folding
    {"a", "A", "b"},
    {"a", "A", "B"},
    // trimming, and line endings
    {"a", "\r", "\n"},
    {" ", "\r", "\n"},
    {"a", " ", "\t"},
    {"a", " ", "\n"},
    // regular expressions and globs
    {"a", "b", "."},
    {"a", "*", "?"},
    {"a", "+", "|"},
    {"a", "(", ")"},
    {"a", "[", "]"},
    {"a", "^", "$"},
    {"1", "{", "}"},
    // escapes, formats and lists kept as one string
    {"\\n", "\\", "\n"},
    {"a", "\"", "'"},
    {"%s", "%%", "{}"},
    {"a", ",", ";"},
    {"0", "1", "2"},
    // the stops of real requests
    {"\n", "User", ":"},
    {"\n", "`", "#"},
    {"<|", "|>", "</"},
};

inline constexpr Units odd_unicode[] = {
    // a real U+FFFD, and a neighbour that shares two of its bytes
    {"a", "b", "\xEF\xBF\xBD"},
    {"a", "\xEF\xBF\xBD", "\xEF\xBF\xBF"},
    // case folding and normalisation of e with an acute accent
    {"\xC3\xA9", "\xC3\x89", "e"},
    {"\xC3\xA9", "e", "\xCC\x81"},
    // bytes that are alike but for their top bit
    {"\xC3\xA9", "C", ")"},
    // what tokenizers write for a space, a byte order mark, and Unicode's own blanks
    {" ", "\xE2\x96\x81", "\xC4\xA0"},
    {"a", "\xEF\xBB\xBF", "\xE2\x80\x8D"},
    {"\xC2\xA0", "\xC2\x85", "\xE2\x80\xA8"},
    // the first and last characters of each length, and those beside the surrogates
    {"\xC2\x80", "\xDF\xBF", "\xE0\xA0\x80"},
    {"a", "\xED\x9F\xBF", "\xEE\x80\x80"},
    {"a", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"},
};

/// Whole characters, from one or more of the vocabulary's pieces.
inline std::string draw_vocabulary_unit(Source& source) {
  const std::vector<Sample>& tokens = source.profile.vocabulary->tokens;
  std::string text;
  for (int tries = 0; tries < 32 && !tokens.empty(); ++tries) {
    text += source.random.pick(tokens).piece;
    if (!text.empty() && is_utf8(text)) return text;
    if (decode(text).replaced) text.clear();
  }
  return "a";
}

inline Alphabet draw_vocabulary_alphabet(Source& source) {
  Alphabet alphabet;
  while (alphabet.units.size() < 3) alphabet.units.push_back(draw_vocabulary_unit(source));
  if (!source.growth.dimension) return alphabet;
  while (alphabet.rare.size() < 32) alphabet.rare.push_back(draw_vocabulary_unit(source));
  alphabet.filler = alphabet.rare.back();
  return alphabet;
}

/// The ASCII characters that are not the alphabet's or the poison's, which no stop should cut.
/// They are all printable, unless odd.
inline std::vector<std::string> unused_characters(const Alphabet& alphabet, bool is_odd) {
  const std::string used =
      concatenated(alphabet.units).append(alphabet.filler).append(ScriptedModel::poison_piece);
  std::vector<std::string> unused;
  for (int byte = is_odd ? 0 : '!'; byte <= (is_odd ? 0x7F : '~'); ++byte) {
    if (!contains(used, byte)) unused.emplace_back(1, static_cast<char>(byte));
  }
  return unused;
}

inline Alphabet draw_alphabet(Source& source) {
  if (source.profile.vocabulary) return draw_vocabulary_alphabet(source);
  // Two share a lead byte, and the others need three and four bytes.
  static constexpr std::array wide = {"\xC3\xA9", "\xC3\xA8", "\xE2\x82\xAC", "\xF0\x9F\x99\x82"};
  Random& random = source.random;
  Alphabet alphabet{{"a", "b", "c"}, {}, "x"};
  const auto take = [&](const Units& units) { alphabet.units.assign(units.begin(), units.end()); };
  if (source.sometimes(Feature::Utf8, 4)) {
    alphabet.units[1] = random.pick(wide);
    alphabet.units[2] = random.pick(wide);
    if (random.one_in(3)) alphabet.filler = "\xE4\xB8\xAD";
  } else if (source.sometimes(Feature::Utf8, 5)) {
    take(odd_unicode[random.below(std::size(odd_unicode))]);
  } else if (!random.one_in(source.growth.dimension ? 2 : 4)) {
    take(odd_ascii[random.below(std::size(odd_ascii))]);
  }
  if (source.growth.dimension) alphabet.rare = unused_characters(alphabet, random.one_in(3));
  return alphabet;
}

/// The first ids that a scenario makes up. The first two are EOS.
inline std::vector<Token> draw_first_ids(Source& source) {
  Random& random = source.random;
  const auto alike_modulo = [](Token modulus) {
    return std::vector<Token>{4, 5, 6, 4 + modulus, 5 + modulus, 6 + modulus};
  };
  // A loop that reads logits pays for a large id at every token, so only small scenarios have them.
  const bool may_be_large = !source.growth.dimension;
  const std::size_t kind = random.below(32);
  std::vector<Token> ids;
  if (kind < 4) {
    ids = {0, 2, 3, 4};
  } else if (kind < 7) {
    ids = {4, 5, 44, 45, 54, 55, 445, 454};  // their digits run together
  } else if (kind < 9) {
    ids = alike_modulo(random.pick(std::array{32, 64, 128, 256, 256, 1024}));
  } else if (kind < 10) {
    ids = {31, 32, 63, 64, 127, 128, 255, 256};
  } else if (kind == 10 && may_be_large) {
    const std::vector<Token> real = {32000, 32768, 50256, 65535, 65536, 128009, 131076};
    ids = random.one_in(3) ? real : alike_modulo(65536);
  } else {
    return {2, 3};
  }
  const auto is_past_bound = [&](Token id) {
    return static_cast<std::size_t>(id) + 2 > source.profile.max_sizes.id;
  };
  ids.erase(std::remove_if(ids.begin(), ids.end(), is_past_bound), ids.end());
  random.shuffle(ids);
  return ids;
}

}  // namespace tokenstop::testing::detail
