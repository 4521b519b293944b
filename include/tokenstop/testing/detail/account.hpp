#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../../detail/support/escape.hpp"
#include "judge.hpp"
#include "replay_line.hpp"

// Writes out a run, with what was expected beside what the loop did.
namespace tokenstop::testing::detail {

inline std::string show(const std::string& text) { return tokenstop::detail::quote(text); }
inline std::string show(const std::vector<Token>& tokens) { return bracketed(tokens); }
inline std::string show(std::size_t count) { return std::to_string(count); }
inline std::string show(Reason reason) { return std::string(name(reason)); }
inline std::string show(const std::vector<float>& logprobs) {
  return '[' + joined(logprobs, [](float value) { return fmt::format("{:.3f}", value); }) + ']';
}

class Comparison {
 public:
  void add(std::string what, std::string expected, const std::string& actual) {
    const char* const mark = expected == actual ? "" : "<--";
    // A loop that ran away has pages of junk. The first difference lies before this cut.
    std::string shown = tokenstop::detail::cut_short(actual, expected.size() + 40);
    lines_.push_back({std::move(what), std::move(expected), std::move(shown), mark});
  }

  template <class T>
  void add_if_reported(const char* what, const T& expected, const std::optional<T>& actual) {
    if (actual) add(what, show(expected), show(*actual));
  }

  std::string table() const {
    std::array<std::size_t, 3> widths{};
    for (const auto& line : lines_) {
      for (std::size_t column = 0; column < widths.size(); ++column) {
        widths[column] = (std::max)(widths[column], line[column].size());
      }
    }
    std::string text;
    for (const auto& line : lines_) {
      text += fmt::format("    {:{}}  {:{}}  {:{}}  {}", line[0], widths[0], line[1], widths[1],
                          line[2], widths[2], line[3]);
      text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return lines_.size() > 1 ? text : "";
  }

 private:
  std::vector<std::array<std::string, 4>> lines_ = {{{"", "expected", "actual", ""}}};
};

inline std::string show_samples(const Script& script, std::size_t first, std::size_t count) {
  return joined(Span<const Sample>(script.samples.data() + first, count), [](const Sample& sample) {
    return fmt::format("{} {}", sample.id, show(sample.piece));
  });
}

inline void compare_steps(const Run& run, const Run::Row& row, Comparison& comparison) {
  const auto& [text, tokens, logprobs] = row.streamed;
  const std::size_t steps = row.expected.steps_taken();
  std::size_t taken = 0;
  for (std::size_t number = 1; number <= row.expected.steps.size(); ++number) {
    const Step& step = row.expected.steps[number - 1];
    const std::size_t first = number == 1 ? 0 : number;
    const std::size_t last = number == row.expected.steps.size() ? SIZE_MAX : number;
    const auto add_stream = [&](const auto& log, const auto& due, const std::string& what) {
      // With no call of the model, nothing says in which step a callback came.
      if (!log || run.model().calls().empty()) return;
      comparison.add(what, show(due), show(streamed_in(*log, first, last)));
    };
    const std::string label =
        number > steps
            ? "at the ending"
            : fmt::format("step {}: {}", number, show_samples(row.script, taken, step.consumed));
    add_stream(text, step.text, label);
    add_stream(tokens, step.tokens, text ? "" : label);
    taken += step.consumed;
  }
  if (text) comparison.add("streamed text", show(row.expected.text), show(streamed_in(*text)));
  if (text && !row.script.raw_bytes) {
    for (const auto& chunk : *text) {
      if (!is_utf8(chunk.value)) comparison.add("a streamed chunk", "UTF-8", show(chunk.value));
    }
  }
  if (tokens)
    comparison.add("streamed tokens", show(row.expected.tokens), show(streamed_in(*tokens)));
  if (logprobs)
    comparison.add("streamed logprobs", show(row.expected_logprobs), show(streamed_in(*logprobs)));
}

inline std::string account_of_row(const Run& run, std::size_t index) {
  const Run::Row& row = run.rows[index];
  const Outcome& expected = row.expected;
  const Returned& returned = row.returned;
  Comparison comparison;
  compare_steps(run, row, comparison);
  comparison.add_if_reported("returned text", expected.text, returned.text);
  comparison.add_if_reported("returned tokens", expected.tokens, returned.tokens);
  comparison.add_if_reported("returned logprobs", row.expected_logprobs, returned.logprobs);
  comparison.add_if_reported("reason", *expected.reason, returned.reason);
  comparison.add_if_reported("finish reason", std::string(openai_finish_reason(*expected.reason)),
                             returned.finish_reason);
  comparison.add_if_reported("sampled", expected.sampled, returned.sampled);
  comparison.add_if_reported("emitted", expected.emitted(), returned.emitted);

  const Script& script = row.script;
  std::string text = run.rows.size() > 1 ? fmt::format("  Row {}\n", index) : "";
  text += fmt::format("  Rules: {}\n  Model: {}\n", json_rules(script),
                      show_samples(script, 0, script.samples.size()));
  if (!script.steps.empty())
    text += fmt::format("  Steps offer {} tokens.\n", bracketed(script.steps));
  if (script.hang_up_at)
    text += fmt::format("  Callbacks return false from step {}.\n", *script.hang_up_at);
  return text + comparison.table();
}

inline std::string account_of_calls(const Run& run, const Profile& profile) {
  const auto& calls = run.model().calls();
  const auto show_feeds = [](const std::vector<Feed>& feeds, const std::vector<Feed>& others) {
    return joined(feeds, [&](const Feed& feed) {
      const auto is_untold = [&](const Feed& other) {
        return other.row == feed.row && !other.input;
      };
      const bool compared = feed.input && std::none_of(others.begin(), others.end(), is_untold);
      return fmt::format("row {}: {}", feed.row, compared ? std::to_string(*feed.input) : "-");
    });
  };
  Comparison comparison;
  for (std::size_t call = 0; call < (std::min)(calls.size(), expected_calls(run)); ++call) {
    const std::vector<Feed> wanted = expected_feeds(run, call, profile);
    comparison.add(fmt::format("fed in call {}", call + 1), show_feeds(wanted, calls[call]),
                   show_feeds(calls[call], wanted));
  }
  comparison.add("model calls", show(expected_calls(run)), show(calls.size()));
  return comparison.table();
}

inline std::string account_of(const Run& run, const Profile& profile, Aspects where) {
  std::string text;
  for (std::size_t row = 0; row < run.rows.size(); ++row) text += account_of_row(run, row);
  if (where[static_cast<std::size_t>(Aspect::Calls)] ||
      where[static_cast<std::size_t>(Aspect::Inputs)]) {
    text += account_of_calls(run, profile);
  }
  if (run.thrown) text += "  Thrown: " + tokenstop::detail::escape(*run.thrown) + '\n';
  return text;
}

}  // namespace tokenstop::testing::detail
