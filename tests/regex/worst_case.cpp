// Prints the most CPU time that compiling, one token and one row take under the costly patterns.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "costly_patterns.hpp"

namespace {

using tokenstop::Reason;

constexpr std::size_t row_tokens = 4096;

template <class Work>
double milliseconds_in(Work work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

template <class Measure>
double median_of(Measure measure) {
  std::array<double, 3> runs{};
  std::generate(runs.begin(), runs.end(), measure);
  std::sort(runs.begin(), runs.end());
  return runs[1];
}

/// Empty lines come first, so that the row has saved all that it may.
double slowest_token(const tokenstop::Rules<>& rules, const std::string& text) {
  tokenstop::Stream stream(rules);
  double slowest = 0;
  for (const std::string& piece : cut_every(64, repeat("\n", 1024) + text)) {
    slowest = std::max(slowest, milliseconds_in([&] { stream.push(1, piece); }));
  }
  return std::max(slowest, milliseconds_in([&] { stream.finish(Reason::Length); }));
}

/// A row that stayed just within its budget would spend what all its tokens earn. So does one piece
/// that earns as much, if the pattern exhausts it.
double slowest_row(const tokenstop::Rules<>& rules, const std::string& text) {
  const std::size_t characters = 5 * row_tokens;
  const auto in_text = static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
  const std::string piece = repeat(text, characters / in_text);
  return milliseconds_in([&] { run(rules, {piece}); });
}

}  // namespace

int main() {
  double token = 0;
  double row = 0;
  fmt::print("{:<24}{:>20}{:>20}\n{:<24}{:>10}{:>10}{:>10}{:>10}\n", "", "with the JIT",
             "interpreted", "milliseconds", "token", "row", "token", "row");
  for (const CostlyPattern& costly : costly_patterns()) {
    fmt::print("{:<24}", costly.name);
    for (const std::string& pattern : {costly.pattern, interpreted + costly.pattern}) {
      const tokenstop::Rules rules = rules_with({pattern});
      const double its_token = median_of([&] { return slowest_token(rules, costly.text()); });
      const double its_row = median_of([&] { return slowest_row(rules, costly.text()); });
      fmt::print("{:>10.1f}{:>10.0f}", its_token, its_row);
      token = std::max(token, its_token);
      row = std::max(row, its_row);
    }
    fmt::print("\n");
  }

  double compiling = 0;
  for (const Strings& list : slow_lists()) {
    const auto compile = [&] { return milliseconds_in([&] { rules_with(list); }); };
    compiling = std::max(compiling, median_of(compile));
  }
  fmt::print("\nworst: {:.0f} ms to compile, {:.0f} ms for a token, {:.0f} ms for {} tokens\n",
             compiling, token, row, row_tokens);
}
