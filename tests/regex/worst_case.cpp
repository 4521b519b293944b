// Prints the most CPU time that one token takes under each costly pattern.
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "costly_patterns.hpp"

namespace {

template <class Work>
double milliseconds_in(Work work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double slowest_token(const tokenstop::Rules<>& rules, const Strings& pieces) {
  tokenstop::Stream stream(rules);
  double slowest = 0;
  for (const std::string& piece : pieces) {
    slowest = std::max(slowest, milliseconds_in([&] { stream.push(1, piece); }));
  }
  return std::max(slowest, milliseconds_in([&] { stream.finish(tokenstop::Reason::Length); }));
}

}  // namespace

int main() {
  for (const CostlyPattern& costly : costly_patterns()) {
    std::vector<double> runs(11);
    for (const std::size_t copies : {1U, 32U}) {
      const tokenstop::Rules rules = rules_with(Strings(copies, costly.pattern));
      for (double& slowest : runs) {
        slowest = std::max({slowest, slowest_token(rules, {costly.text()}),
                            slowest_token(rules, cut_every(4, costly.text()))});
      }
    }
    std::sort(runs.begin(), runs.end());
    fmt::print("{:<24}{:.2f} ms\n", costly.name, runs[runs.size() / 2]);
  }
}
