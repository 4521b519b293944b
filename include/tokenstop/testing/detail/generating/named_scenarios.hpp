#pragma once

#include <initializer_list>

#include "../../../base/detail/escape.hpp"
#include "../../scenario.hpp"
#include "../lists.hpp"
#include "../reference/utf8.hpp"
#include "tokenizer.hpp"

namespace tokenstop::testing::detail {

/// Writes one scenario's rows. Ids count from 10 in order of appearance; "<eos>" is 2, "<end>" 3.
class ScenarioWriter {
 public:
  Script& scenario(std::string name, const std::vector<std::string>& pieces) {
    tokenizer_.restart();
    scenarios.push_back({std::move(name), {}});
    return row(pieces);
  }

  Script& row(const std::vector<std::string>& pieces) {
    Script& script = scenarios.back().rows.emplace_back();
    for (const std::string& piece : pieces) {
      const bool is_eos = piece == "<eos>" || piece == "<end>";
      script.samples.push_back(is_eos ? tokenizer_.eos()[piece == "<end>" ? 1 : 0]
                                      : *tokenizer_.token(piece));
      if (is_eos) script.eos = piece == "<end>" ? std::vector<Token>{2, 3} : std::vector<Token>{2};
    }
    return script;
  }

  std::vector<Scenario> scenarios;

 private:
  Tokenizer tokenizer_{Feature::None};
};

inline void write_matching_cases(ScenarioWriter& out) {
  out.scenario("a mismatch begins the next match", {"a", "a", "b"}).stop_tokens = {{10, 11}};
  out.scenario("a mismatch falls back by one", {"a", "a", "a", "b"}).stop_tokens = {{10, 10, 11}};
  out.scenario("held for one stop, freed by another", {"a", "b"}).stop_tokens = {{10, 12}, {11}};
  out.scenario("a short stop beside a long one", {"a", "b"}).stop_tokens = {{12, 13, 14, 15},
                                                                            {10, 11}};
  out.scenario("a near miss", {"Hi.\n", "Us", "age"}).stop_strings = {"\nUser:"};
  out.scenario("two stops in one piece", {" END"}).stop_strings = {"END", "N"};
  out.scenario("two stops with one end", {"xa", "bc"}).stop_strings = {"bc", "abc"};
  out.scenario("the later stop is listed first", {"a", " market"}).stop_strings = {"et", "ar"};
  out.scenario("empty pieces around a stop", {"x", "", "a", "", "b"}).stop_strings = {"ab"};

  const std::string text = "xabcy";
  for (unsigned cuts = 0; cuts < 1U << (text.size() - 1); ++cuts) {
    std::vector<std::string> pieces = {""};
    for (std::size_t at = 0; at < text.size(); ++at) {
      pieces.back() += text[at];
      if ((cuts >> at & 1U) != 0) pieces.emplace_back();
    }
    out.scenario("a stop in split " + std::to_string(cuts), pieces).stop_strings = {"abc"};
  }
}

/// Says the stop up to `length`, and goes on from a border of what it has said.
inline void write_fallback(ScenarioWriter& out, const std::string& stop, std::size_t length,
                           std::size_t border) {
  const auto pieces = characters(stop.substr(0, length) + stop.substr(border));
  const std::string name =
      stop + " falls back from " + std::to_string(length) + " to " + std::to_string(border);
  out.scenario("the string " + name, pieces).stop_strings = {stop};
  Script& script = out.scenario("the sequence " + name, pieces);
  script.stop_tokens = {ids_of(slice(script.samples, length - border))};
}

/// Every fallback in stops whose borders nest. Chance seldom finds the deepest.
inline void write_fallback_cases(ScenarioWriter& out) {
  for (const std::string stop : {"aabaaabaaac", "abababaac", "abacabadabacabae", "abaababaabac"}) {
    for (std::size_t length = 2; length < stop.size(); ++length) {
      for (std::size_t border = 1; border < length; ++border) {
        const bool is_border = stop.compare(0, border, stop, length - border, border) == 0;
        if (is_border && stop[border] != stop[length]) write_fallback(out, stop, length, border);
      }
    }
  }
}

/// A stop that begins and ends with the character, after text that a loop would take for it if it
/// trimmed the stop, split it, folded its case or read it as a pattern.
inline void write_odd_stop(ScenarioWriter& out, const std::string& odd) {
  out.scenario("a stop with " + tokenstop::detail::quote(odd),
               {"xax", "a", odd, "A", odd, "x", odd, "a", "x", odd, "a", odd})
      .stop_strings = {odd + 'a' + odd};
}

inline void write_odd_stop_cases(ScenarioWriter& out) {
  for (int byte = 0; byte < 0x80; ++byte) {
    const bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
    if (!is_letter) write_odd_stop(out, std::string(1, static_cast<char>(byte)));
  }
  write_odd_stop(out, std::string(replacement_character));
}

inline void write_ending_cases(ScenarioWriter& out) {
  const auto capped = [&](std::string name, const std::vector<std::string>& pieces) -> Script& {
    Script& script = out.scenario(std::move(name), pieces);
    script.max_tokens = pieces.size();
    return script;
  };
  out.scenario("EOS at once", {"<eos>"});
  out.scenario("the second EOS id", {"a", "<end>"});
  out.scenario("text held at EOS", {"xa", "<eos>"}).stop_strings = {"ab"};
  out.scenario("a stop runs into EOS", {"xa", "<eos>"}).stop_strings = {"a<e"};
  out.scenario("a stop lies within EOS", {"xa", "<eos>"}).stop_strings = {"os"};
  capped("no budget", {});
  capped("the last token allowed", {"a", "b"});
  capped("EOS on the last token allowed", {"a", "<eos>"});
  capped("a stop on the last token allowed", {"x", "a", "b"}).stop_strings = {"ab"};
  capped("text held at the cap", {"x", "a"}).stop_strings = {"ab"};
  capped("a token held at the cap", {"x", "a"}).stop_tokens = {{11, 12}};
  capped("the cap cuts a character", {"a", "\xE2\x98"});
  out.scenario("EOS on both sides of the minimum", {"<eos>", "<eos>"}).min_tokens = 1;
  Script& straddling = out.scenario("a stop across the minimum", {"ab", "a", "b"});
  straddling.stop_strings = {"ab"};
  straddling.min_tokens = 2;
  out.scenario("a client hangs up", {"a", "b", "c"}).hang_up_at = 2;
  out.scenario("EOS inside a step", {"a", "<eos>"}).steps = {4};
  capped("the cap inside a step", {"a", "b"}).steps = {1, 3};
  out.scenario("a loop of two tokens", {"a", "b", "a", "b"}).repetition = Repetition{1, 2, 2};
}

inline void write_text_cases(ScenarioWriter& out) {
  out.scenario("an emoji in four tokens", {"\xF0", "\x9F", "\x99", "\x82"});
  out.scenario("bytes that form no character", {"\xE2\x82", "a", "\x80", "\xED\xA0\x80"});
  out.scenario("a stop shares a lead byte", {"\xC3", "\xA8", "\xC3", "\xA9"}).stop_strings = {
      "\xC3\xA9"};
  out.scenario("a real U+FFFD", {"a", "\xEF\xBF\xBD", "b", "\xEF\xBF\xBD"});
}

/// Each large id comes after the one that 16 bits would make of it.
inline void write_large_id_cases(ScenarioWriter& out) {
  constexpr Token high_bit = 65536;
  Script& eos = out.scenario("EOS past 16 bits", {"a", "<eos>"});
  eos.samples[1].id = eos.eos[0] = high_bit + 10;
  eos.max_tokens = 3;
  Script& sequence = out.scenario("a sequence past 16 bits", {"a", "b", "c", "d"});
  sequence.samples[2].id = high_bit + 10;
  sequence.samples[3].id = high_bit + 11;
  sequence.stop_tokens = {{high_bit + 10, high_bit + 11}};
}

/// Pairs that have the stop's polynomial hash, under the usual multipliers, come before the stop.
inline void write_collision_cases(ScenarioWriter& out) {
  Script& script = out.scenario("ids with a sequence's hash", {});
  for (const Token multiplier : {1, 2, 10, 31, 33, 37, 101, 131, 256, 257}) {
    append(script.samples, {{11, "a"}, {300 - multiplier, "b"}});
  }
  append(script.samples, {{10, "c"}, {300, "d"}});
  script.stop_tokens = {{10, 300}};
  out.scenario("text with a stop's hash", {"B`", "BB", "B@", "Aa"}).stop_strings = {"Aa"};
}

inline void write_batch_cases(ScenarioWriter& out) {
  out.scenario("rows end at different steps", {"a", "<eos>"});
  out.row({"b", "c", "d", "<eos>"});
  out.scenario("rows end together", {"a", "<eos>"});
  out.row({"b", "<eos>"});
  out.scenario("a row is frozen by a stop string", {"a."}).stop_strings = {"."};
  out.row({"b", "c", "."}).stop_strings = {"."};
}

/// Cases that engines have got wrong, before they are adapted to a profile.
inline std::vector<Scenario> named_scenarios() {
  ScenarioWriter out;
  write_matching_cases(out);
  write_ending_cases(out);
  write_text_cases(out);
  write_batch_cases(out);
  write_fallback_cases(out);
  write_odd_stop_cases(out);
  write_large_id_cases(out);
  write_collision_cases(out);
  return std::move(out.scenarios);
}

}  // namespace tokenstop::testing::detail
