// The input's first line is a pattern, and the rest is the model's bytes.
#include <cstdint>
#include <cstdlib>

#include "../regex/run.hpp"

namespace {

using tokenstop::Finding;
using tokenstop::Reason;

/// Unless it runs out of budget, a pattern gives one result however the bytes are cut.
void check_regex(const std::string& pattern, const std::string& bytes) {
  const auto finder = tokenstop::compile_regex({pattern});
  if (!finder) return;
  tokenstop::Rules rules;
  const std::string text = run(rules, {bytes}).text;
  rules.finders.push_back(finder.value());

  const auto whole = run(rules, {bytes});
  for (const std::size_t length : {1U, 3U}) {
    const auto cut = run(rules, cut_every(length, bytes));
    for (const auto& result : {whole, cut}) {
      // An unfinished character just before the cut is dropped, as it is for a stop string.
      const auto leads_to_stop = [&](const char* dropped) {
        return text.rfind(result.text + dropped + result.stop_string, 0) == 0;
      };
      if (!leads_to_stop("") && !leads_to_stop("\xEF\xBF\xBD")) std::abort();
    }
    if (whole.reason == Reason::Error || cut.reason == Reason::Error) continue;
    if (cut.text != whole.text || cut.stop_string != whole.stop_string) std::abort();
  }
}

/// Whatever a finder answers, the row releases a start of its text.
void check_wild_finder(const std::string& answers, const std::string& bytes) {
  tokenstop::Rules rules;
  const std::string text = run(rules, {bytes}).text;
  rules.min_tokens = answers.size() % 4;
  rules.finders.emplace_back([&answers, next = std::size_t{0}](std::string_view, bool) mutable {
    if (next + 3 > answers.size()) return Finding::hold(0);
    const auto number = [&] { return static_cast<std::size_t>(answers[next++] % 8); };
    const bool holds = number() != 0;
    const std::size_t start = number();
    const std::size_t length = number();
    return holds ? Finding::hold(length) : Finding::match(start, length);
  });
  if (text.rfind(run(rules, cut_every(5, bytes)).text, 0) != 0) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);
  const std::size_t newline = input.find('\n');
  if (newline == std::string::npos) return 0;
  check_regex(input.substr(0, newline), input.substr(newline + 1));
  check_wild_finder(input.substr(0, newline), input.substr(newline + 1));
  return 0;
}
