#pragma once

#include <set>
#include <tokenstop/match/stop_set.hpp>

#include "corpus.hpp"

// Stops whose beginnings are common in a corpus, so that it is often held, but which it never ends.
namespace bench {

template <class Symbol, class Stop, class Input, class Draw>
std::vector<Stop> absent_from(const Input& input, std::vector<Stop> stops, std::size_t count,
                              Draw draw) {
  while (stops.size() < count) {
    std::set<Stop> known(stops.begin(), stops.end());
    while (stops.size() < count) {
      if (Stop stop = draw(); known.insert(stop).second) stops.push_back(std::move(stop));
    }
    const tokenstop::StopSet<Symbol> set = stops;
    typename tokenstop::StopSet<Symbol>::State state{};
    for (const Symbol symbol : input) {
      const auto match = set.match(state = set.step(state, symbol));
      if (!match.empty()) known.erase(Stop(match.begin(), match.end()));
    }
    stops.erase(std::remove_if(stops.begin(), stops.end(),
                               [&](const Stop& stop) { return known.count(stop) == 0; }),
                stops.end());
  }
  return stops;
}

/// Sixteen markers and phrases; then two words as they follow in the corpus, and two at random.
inline std::vector<std::string> stop_strings(const Corpus& corpus, std::size_t count) {
  Random random(3);
  const auto word_at = [&](std::size_t index) {
    const std::string_view piece = corpus.pieces[index];
    return piece.size() > 1 && piece[0] == ' ' &&
           std::isalpha(static_cast<unsigned char>(piece[1])) != 0;
  };
  const auto words = [&](std::size_t length) {
    std::size_t at = 0;
    do {
      at = random.below(corpus_length - 1);
    } while (!word_at(at) || !word_at(at + length - 1));
    return std::string(corpus.pieces[at].data(), corpus.pieces[at + length - 1].end());
  };
  return absent_from<char, std::string>(
      corpus.text,
      {"<|im_end|>", "\nUser:", "The end.", "I hope this helps", "<|eot_id|>", "\n\nHuman:",
       "### Instruction", "\nObservation:", "</tool_call>", "[INST]", "In conclusion,", "As an AI",
       "and that is the answer", "Let me know if", "the final answer is", "Is there anything else"},
      count, [&] {
        std::string phrase = words(2).substr(random.below(2));
        phrase += words(1);
        return phrase + words(1);
      });
}

/// One or two ids as they follow in the corpus, and one at random.
inline std::vector<std::vector<std::int32_t>> stop_sequences(const Corpus& corpus,
                                                             std::size_t count) {
  Random random(4);
  return absent_from<std::int32_t, std::vector<std::int32_t>>(corpus.ids, {}, count, [&] {
    const std::int32_t* const first = &corpus.ids[random.below(corpus_length - 2)];
    std::vector<std::int32_t> sequence(first, first + random.between(1, 2));
    sequence.push_back(random.pick(corpus.ids));
    return sequence;
  });
}

}  // namespace bench
