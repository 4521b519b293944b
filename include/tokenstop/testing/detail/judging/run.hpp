#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <type_traits>

#include "../../../base/detail/attempt.hpp"
#include "../../profile.hpp"
#include "../../scenario.hpp"
#include "../../trial.hpp"
#include "../generating/whole_calls.hpp"
#include "../reference/row.hpp"

namespace tokenstop::testing::detail {

using Adapter = std::function<void(Trial&)>;

/// What a forced token has: the model's, 0, or whatever the loop's sampler leaves.
inline constexpr float any_logprob = INFINITY;

inline Outcome expected_of(const Script& script, const Profile& profile) {
  Outcome outcome = outcome_of(script, design_of(profile));
  if (profile.tokens == TokenList::Trimmed) return outcome;
  outcome.tokens.clear();
  for (Step& step : outcome.steps) {
    step.tokens.clear();
    while (step.tokens.size() < step.consumed) {
      step.tokens.push_back(script.samples[outcome.tokens.size()].id);
      outcome.tokens.push_back(step.tokens.back());
    }
  }
  // The reason may be a stop that EOS brought to light.
  const bool took_eos =
      outcome.sampled > script.min_tokens && contains(script.eos, outcome.tokens.back());
  if (profile.tokens == TokenList::AllButEos && took_eos && !script.include_eos) {
    outcome.tokens.pop_back();
    outcome.steps.back().tokens.pop_back();
  }
  return outcome;
}

inline std::string text_on(Channel channel, const std::vector<Part>& parts) {
  std::string text;
  for (const auto& part : parts) {
    if (part.channel == channel) text += part.text;
  }
  return text;
}

inline std::vector<std::string> tool_calls_in(const Outcome& outcome) {
  std::vector<std::string> calls;
  for (const auto& part : outcome.parts) {
    if (part.channel == Channel::ToolCall) calls.push_back(part.text);
  }
  return calls;
}

inline std::vector<float> answer_logprobs_in(const Outcome& outcome,
                                             const std::vector<float>& logprobs) {
  std::vector<float> chosen;
  for (std::size_t k = 0; k < (std::min)(outcome.channels.size(), logprobs.size()); ++k) {
    if (outcome.channels[k] == Channel::Answer) chosen.push_back(logprobs[k]);
  }
  return chosen;
}

/// The text under each index from 0. A gap is an empty call, which no model wrote.
inline std::vector<std::string> calls_by_index(const std::map<std::size_t, std::string>& streamed) {
  std::vector<std::string> calls;
  for (const auto& [index, text] : streamed) {
    calls.resize((std::min)(index, calls.size() + 1));
    calls.push_back(text);
  }
  return calls;
}

/// Joins what a callback was given in steps `first` to `last`.
template <class T>
auto streamed_in(const std::vector<Stamped<T>>& log, std::size_t first = 0,
                 std::size_t last = SIZE_MAX) {
  std::conditional_t<std::is_same_v<T, std::string>, std::string, std::vector<T>> all;
  for (const auto& [step, value] : log) {
    if (step < first || step > last) continue;
    if constexpr (std::is_same_v<T, std::string>) {
      all += value;
    } else {
      all.push_back(value);
    }
  }
  return all;
}

/// What a loop did on one scenario, beside what it should have done.
struct Run {
  struct Row {
    Script script;  // cut short if its client hung up
    const Streamed& streamed;
    const Returned& returned;
    Outcome expected = {};
    std::vector<float> expected_logprobs = {};

    /// A loop that parses calls says "stop" if what stood between their markers was none.
    std::string expected_finish_reason() const {
      const std::string wanted(expected.openai_finish_reason());
      const bool is_excused = wanted == "tool_calls" && returned.finish_reason == "stop";
      return is_excused && !surely_calls(script) ? "stop" : wanted;
    }
  };

  Run(const Scenario& scenario, const Profile& profile, const Adapter& adapter)
      : name(scenario.name), trial(scenario, profile) {
    std::string message;
    if (!tokenstop::detail::attempt([&] { adapter(trial); }, message)) thrown = message;
    for (std::size_t index = 0; index < trial.rows(); ++index) {
      Row& row = rows.emplace_back(
          Row{model().scripts_[index], trial.streamed_[index], trial.returned_[index]});
      row.expected = expected_of(row.script, profile);
      const std::vector<bool> forced = forced_in(row.script);
      for (std::size_t position = 0; position < row.expected.tokens.size(); ++position) {
        row.expected_logprobs.push_back(forced[position] ? any_logprob
                                                         : ScriptedModel::logprob(index, position));
      }
    }
  }

  const ScriptedModel& model() const { return trial.model_; }
  bool ran_away() const { return model().ran_away_; }
  bool never_ended() const { return ran_away() || trial.streamed_without_end_; }
  Scenario scenario() const { return {name, trial.scripts_}; }

  std::string name;
  Trial trial;
  std::optional<std::string> thrown;
  std::vector<Row> rows;
};

}  // namespace tokenstop::testing::detail
