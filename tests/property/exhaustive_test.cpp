#include "../support/catch.hpp"
#include "../support/differential.hpp"

using namespace differential;

namespace {

/// Every string over `alphabet` of 1 to `longest` symbols.
std::vector<std::string> all_strings(const std::string& alphabet, std::size_t longest) {
  std::vector<std::string> strings = {""};
  for (std::size_t index = 0; strings[index].size() < longest; ++index) {
    for (const char symbol : alphabet) strings.push_back(strings[index] + symbol);
  }
  strings.erase(strings.begin());
  return strings;
}

std::vector<std::vector<std::string>> all_sets_of_up_to_two() {
  const std::vector<std::string> stops = all_strings("abc", 3);
  std::vector<std::vector<std::string>> sets = {{}};
  for (std::size_t first = 0; first < stops.size(); ++first) {
    sets.push_back({stops[first]});
    for (std::size_t second = 0; second < first; ++second)
      sets.push_back({stops[first], stops[second]});
  }
  return sets;
}

/// Bit k of `cuts` ends a chunk after symbol k.
void cut_up(const std::string& text, unsigned cuts, std::vector<Sample>& chunks) {
  chunks.clear();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at == 0 || (cuts >> (at - 1) & 1U) != 0) chunks.push_back({static_cast<Token>(at), ""});
    chunks.back().piece += text[at];
  }
}

unsigned ways_to_cut(const std::string& text) { return 1U << (text.size() - 1); }

/// `by_symbol` is the reference, one symbol a step. A chunk must release what its symbols do.
template <class Symbol>
bool matcher_agrees(StopMatcher<Symbol>& matcher, const std::vector<Sample>& chunks,
                    const Outcome& by_symbol) {
  matcher.reset();
  std::size_t taken = 0;
  for (const Sample& chunk : chunks) {
    const std::vector<Symbol> symbols(chunk.piece.begin(), chunk.piece.end());
    const auto output = matcher.push({symbols.data(), symbols.size()});
    const std::size_t end = std::min(taken + symbols.size(), by_symbol.sampled);
    if (output.consumed != end - taken) return false;
    std::string due;
    while (taken < end) due += by_symbol.steps[taken++].text;
    if (!std::equal(due.begin(), due.end(), output.released.begin(), output.released.end()))
      return false;
    const std::string_view stop = by_symbol.stop_string;
    if (output.matched())
      return taken == by_symbol.sampled &&
             std::equal(stop.begin(), stop.end(), output.stop.begin(), output.stop.end());
  }
  return by_symbol.stop_string.empty() &&
         matcher.flush().size() == by_symbol.steps.back().text.size();
}

}  // namespace

TEST_CASE("every small set of stops, on every small input, in every chunking") {
  const std::vector<std::string> inputs = all_strings("abc", 6);
  std::size_t runs = 0;
  for (const auto& stops : all_sets_of_up_to_two()) {
    Script text;
    text.stop_strings = stops;
    Script ids;
    for (const std::string& stop : stops) ids.stop_tokens.emplace_back(stop.begin(), stop.end());
    StopMatcher<char> text_matcher(stops);
    StopMatcher<Token> id_matcher(ids.stop_tokens);
    Stream<Token, std::size_t> text_stream(disguised_rules<Token>(text));
    Stream<Token, std::size_t> id_stream(disguised_rules<Token>(ids));

    for (const std::string& input : inputs) {
      cut_up(input, ~0U, text.samples);
      const Outcome by_symbol = reference(text);
      ids.samples.clear();
      for (const char symbol : input)
        ids.samples.push_back({static_cast<unsigned char>(symbol), ""});
      for (unsigned cuts = 0; cuts < ways_to_cut(input); ++cuts, ++runs) {
        cut_up(input, cuts, text.samples);
        ids.steps.clear();
        for (const Sample& chunk : text.samples) ids.steps.push_back(chunk.piece.size());
        text_stream.reset();
        id_stream.reset();
        const std::string difference =
            stream_differs(text_stream, text) + stream_differs(id_stream, ids);
        if (!difference.empty() || !matcher_agrees(text_matcher, text.samples, by_symbol) ||
            !matcher_agrees(id_matcher, text.samples, by_symbol)) {
          FAIL(testing::detail::json_row(text, false) << ' ' << difference);
        }
      }
    }
  }
  CHECK(runs == 781 * 27993);
}

TEST_CASE("every short string of boundary bytes, in every split") {
  const std::string boundaries(
      "\x00\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xDF\xE0\xE1\xEC\xED\xEE\xEF\xF0\xF1\xF3\xF4\xF5"
      "\xFF",
      24);
  Stream<Token, std::size_t> stream{Rules<Token>()};
  Script script;
  std::size_t runs = 0;
  for (const std::string& input : all_strings(boundaries, 4)) {
    for (unsigned cuts = 0; cuts < ways_to_cut(input); ++cuts, ++runs) {
      cut_up(input, cuts, script.samples);
      stream.reset();
      if (const std::string difference = stream_differs(stream, script); !difference.empty())
        FAIL(difference);
    }
  }
  CHECK(runs == 2710680);
}
