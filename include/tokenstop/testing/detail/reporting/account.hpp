#pragma once

#include <fmt/format.h>

#include <cmath>

#include "../judging/diagnosis.hpp"
#include "comparison.hpp"
#include "replay_line.hpp"
#include "show.hpp"

// Writes out a run, with what was expected beside what the loop did.
namespace tokenstop::testing::detail {

/// A logprob that passes, as any does at a forced token, is shown as the loop gave it.
inline void compare_logprobs(const char* what, std::vector<float> due,
                             const std::vector<float>& actual, Comparison& comparison) {
  for (std::size_t k = 0; k < due.size(); ++k) {
    if (k < actual.size() && same_logprob(actual[k], due[k])) due[k] = actual[k];
  }
  const auto show_due = [](float value) {
    return std::isinf(value) ? "any" : fmt::format("{:.3f}", value);
  };
  comparison.add(what, due == actual ? show(due) : '[' + joined(due, show_due) + ']', show(actual));
}

inline Comparison compare_steps(const Run::Row& row) {
  Comparison comparison;
  const std::vector<Step>& steps = row.expected.steps;
  std::size_t taken = 0;
  for (std::size_t number = 1; number <= steps.size(); ++number) {
    const Step& step = steps[number - 1];
    const std::size_t first = number == 1 ? 0 : number;
    const std::size_t last = number == steps.size() ? SIZE_MAX : number;
    const std::string samples = show(slice(row.script.samples, taken, taken + step.consumed));
    std::string label =
        step.consumed == 0 ? "at the ending" : fmt::format("step {}: {}", number, samples);
    const auto add = [&](const auto& log, const auto& due) {
      if (log)
        comparison.add(std::exchange(label, {}), show(due), show(streamed_in(*log, first, last)));
    };
    add(row.streamed.text, step.text);
    add(row.streamed.tokens, step.tokens);
    for (const Channel channel : client_channels) {
      if (!row.script.markup || !row.streamed.on(channel)) continue;
      const std::string due = text_on(channel, step.parts);
      if (due.empty() && streamed_in(*row.streamed.on(channel), first, last).empty()) continue;
      label += fmt::format(" ({})", channel_name(channel));
      add(row.streamed.on(channel), due);
    }
    taken += step.consumed;
  }
  return comparison;
}

inline void compare_streams(const Run::Row& row, Comparison& comparison) {
  const auto add = [&](const std::string& what, const auto& log, const auto& due) {
    if (log) comparison.add("streamed " + what, show(due), show(streamed_in(*log)));
  };
  const auto add_text = [&](const std::string& what, const auto& log, const std::string& due) {
    add(what, log, due);
    if (!log || row.script.raw_bytes) return;
    const auto is_split = [](const auto& chunk) { return !is_utf8(chunk.value); };
    const auto split = std::find_if(log->begin(), log->end(), is_split);
    if (split != log->end()) comparison.add("a streamed chunk", "UTF-8", show(split->value));
  };
  add_text("text", row.streamed.text, row.expected.text);
  add("tokens", row.streamed.tokens, row.expected.tokens);
  if (const auto& log = row.streamed.logprobs)
    compare_logprobs("streamed logprobs", row.expected_logprobs, streamed_in(*log), comparison);
  for (const Channel channel : client_channels) {
    if (!row.script.markup) break;
    add_text(std::string(channel_name(channel)), row.streamed.on(channel),
             text_on(channel, row.expected.parts));
  }
}

inline void compare_order(const Run::Row& row, const Profile& profile, Comparison& comparison) {
  std::vector<std::string> due;
  std::vector<std::string> sent;
  const auto add = [&](std::vector<std::string>& names, Channel channel, const std::string& text) {
    const std::string name(channel_name(channel));
    if (text.empty() || !row.streamed.on(channel) || (!names.empty() && names.back() == name))
      return;
    names.push_back(name);
  };
  for (const Part& part : row.expected.parts) add(due, part.channel, part.text);
  for (const auto& [channel, text] : row.streamed.in_order) add(sent, channel, text);
  if (profile.supports(Feature::ChannelOrder) && due.size() > 1)
    comparison.add("channel order", show(due), show(sent));
  if (const auto& calls = row.streamed.calls; calls && profile.supports(Feature::CallIndex)) {
    comparison.add("calls by index", show(tool_calls_in(row.expected)),
                   show(calls_by_index(*calls)));
  }
}

inline void compare_returned(const Run::Row& row, const Profile& profile, Comparison& comparison) {
  const Outcome& expected = row.expected;
  const Returned& returned = row.returned;
  comparison.add_if_reported("returned text", expected.text, returned.text);
  comparison.add_if_reported("returned tokens", expected.tokens, returned.tokens);
  if (returned.logprobs)
    compare_logprobs("returned logprobs", row.expected_logprobs, *returned.logprobs, comparison);
  if (row.script.markup) {
    comparison.add_if_reported("returned reasoning", text_on(Channel::Reasoning, expected.parts),
                               returned.reasoning);
    comparison.add_if_reported("returned answer", text_on(Channel::Answer, expected.parts),
                               returned.answer);
    comparison.add_if_reported("returned calls", tool_calls_in(expected), returned.tool_calls);
  }
  if (profile.supports(Feature::ReasoningTokens))
    comparison.add_if_reported("reasoning tokens", expected.reasoning_tokens,
                               returned.reasoning_tokens);
  if (profile.supports(Feature::AnswerLogprobs) && returned.answer_logprobs) {
    compare_logprobs("answer logprobs", answer_logprobs_in(expected, row.expected_logprobs),
                     *returned.answer_logprobs, comparison);
  }
  if (profile.supports(Feature::MatchedStop)) {
    comparison.add_if_reported("stop string", expected.stop_string, returned.stop_string);
    if (expected.reason != Reason::Eos)
      comparison.add_if_reported("stop tokens", expected.stop_tokens, returned.stop_tokens);
  }
  comparison.add_if_reported("reason", *expected.reason, returned.reason);
  comparison.add_if_reported("finish reason", row.expected_finish_reason(), returned.finish_reason);
  comparison.add_if_reported("sampled", expected.sampled, returned.sampled);
  comparison.add_if_reported("emitted", expected.emitted(), returned.emitted);
}

inline std::string describe(const Script& script) {
  constexpr std::size_t width = 240;
  PlainRules rules = script;
  rules.markup.reset();  // it is the profile's, and long
  std::string text = fmt::format("  Rules: {}\n", abridged(json_rules(rules), width));
  if (!script.prompt.empty()) {
    text += fmt::format("  Prompt: {}\n", abridged(show(script.prompt), width));
  }
  if (script.markup && !script.markup->prefill.empty()) {
    text += fmt::format("  It ends in the prefill {}.\n",
                        abridged(show(script.markup->prefill), width));
  }
  if (contains(forced_in(script), true))
    text += "  The closing tokens are the loop's to force: the model gives poison there.\n";
  text += fmt::format("  Model: {}\n", abridged(show(script.samples), width));
  if (!script.steps.empty()) {
    text += fmt::format("  Steps offer {} tokens.\n", abridged(bracketed(script.steps), width));
  }
  if (script.hang_up_at) {
    text += fmt::format("  Callbacks return false from step {}.\n", *script.hang_up_at);
  }
  return text;
}

inline std::string account_of_row(const Run& run, const Run::Row& row, const Profile& profile) {
  Comparison comparison;
  // With no call of the model, nothing says in which step a callback came.
  if (!run.model().calls().empty()) comparison.add_series(compare_steps(row));
  compare_streams(row, comparison);
  if (row.script.markup) compare_order(row, profile, comparison);
  compare_returned(row, profile, comparison);
  return describe(row.script) + comparison.table();
}

inline std::string account_of_calls(const Run& run, const Profile& profile) {
  const auto& calls = run.model().calls();
  const auto wanted = expected_calls(run, profile);
  const auto show_feeds = [](const std::vector<Feed>& feeds, const std::vector<Feed>& others) {
    return joined(feeds, [&](const Feed& feed) {
      const auto lacks_input = [&](const Feed& other) {
        return other.row == feed.row && !other.input;
      };
      const bool compared = feed.input && std::none_of(others.begin(), others.end(), lacks_input);
      return fmt::format("row {}: {}", feed.row, compared ? std::to_string(*feed.input) : "-");
    });
  };
  Comparison series;
  for (std::size_t call = 0; call < (std::min)(calls.size(), wanted.size()); ++call) {
    series.add(fmt::format("fed in call {}", call + 1), show_feeds(wanted[call], calls[call]),
               show_feeds(calls[call], wanted[call]));
  }
  Comparison comparison;
  comparison.add_series(series);
  comparison.add("model calls", show(wanted.size()), show(calls.size()));
  return comparison.table();
}

/// All the rows of a small batch. Of a large one, the first that went wrong.
template <class Describe>
std::string for_shown_rows(const Run& run, std::size_t first_wrong, Describe describe_row) {
  const std::size_t rows = run.rows.size();
  std::string text;
  for (std::size_t row = 0; row < rows; ++row) {
    if (rows > 4 && row != first_wrong) continue;
    if (rows > 1) text += fmt::format("  Row {}\n", row);
    text += describe_row(run.rows[row]);
  }
  return text;
}

/// Names the sizes that shrinking could not bring down, as they are likely to be the cause.
inline std::string account_of_sizes(const Run& run, const Profile& profile) {
  Sizes sizes;
  raise_sizes(sizes, run.scenario());
  bool any_large = false;
  for (const SizeField& field : size_fields) {
    const bool is_id = field.member == &Sizes::id;
    auto& size = sizes.*field.member;
    if (size <= (is_id ? 999U : 8U) || (is_id && profile.vocabulary)) size.reset();
    any_large |= size.has_value();
  }
  return any_large ? fmt::format("  It is large in: {}.\n", show(sizes)) : "";
}

inline std::string account_of(const Counterexample& example, const Profile& profile) {
  const Run& run = *example.run;
  std::string text = account_of_sizes(run, profile);
  text += for_shown_rows(run, example.rows.empty() ? 0 : *example.rows.begin(),
                         [&](const Run::Row& row) { return account_of_row(run, row, profile); });
  if (example.where[bit_of(Aspect::Calls)] || example.where[bit_of(Aspect::Inputs)]) {
    text += account_of_calls(run, profile);
  }
  if (run.thrown) text += "  Thrown: " + tokenstop::detail::escape(*run.thrown) + '\n';
  return text;
}

inline std::string account_of_leftover(const Counterexample& example, const Profile& profile) {
  std::string text =
      "  The same scenario gave another result at another time: state carries over, or the loop\n"
      "  is not deterministic.\n";
  if (!example.before) return text + "  It was the first:\n" + account_of(example, profile);
  const auto describe_row = [](const Run::Row& row) { return describe(row.script); };
  return text + "  The scenario before:\n" + for_shown_rows(*example.before, 0, describe_row) +
         "  And then:\n" + account_of(example, profile);
}

}  // namespace tokenstop::testing::detail
