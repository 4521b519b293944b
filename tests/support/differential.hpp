#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <tokenstop/format.hpp>
#include <tokenstop/testing/harness.hpp>
#include <tokenstop/tokenstop.hpp>
#include <tuple>
#include <vector>

// The library beside the reference. These return what differs, or nothing, so that tests and fuzz
// targets can share them.
namespace differential {

using namespace tokenstop;
using namespace tokenstop::testing;

/// But for a markup, which every script would then have.
inline Profile everything(Layout layout = Layout::Padded) {
  Profile profile(~Feature::Markup);
  profile.eos = profile.stop = Inclusion::PerScript;
  profile.layout = layout;
  return profile;
}

/// For tests whose work grows faster than a row does.
inline Profile short_rows() {
  Profile profile = everything();
  profile.max_sizes.tokens = profile.max_sizes.stops = profile.max_sizes.rows = 20;
  return profile;
}

/// Flips an id's top bit: the result is negative in a signed type, and huge in an unsigned one.
template <class Id>
Id disguise(Token id) {
  const auto top = std::uint64_t{1} << (8 * sizeof(Id) - 1);
  return static_cast<Id>(static_cast<std::uint64_t>(id) ^ top);
}

template <class Id>
std::vector<Id> disguise_all(const std::vector<Token>& ids) {
  std::vector<Id> disguised;
  disguised.reserve(ids.size());
  for (const Token id : ids) disguised.push_back(disguise<Id>(id));
  return disguised;
}

template <class Id>
Rules<Id> disguised_rules(Script script) {
  std::vector<std::vector<Id>> sequences;
  for (const auto& stop : std::exchange(script.stop_tokens, {}))
    sequences.push_back(disguise_all<Id>(stop));
  Rules<Id> rules = script.rules<Id>();
  rules.eos = disguise_all<Id>(script.eos);
  rules.stop_tokens = sequences;
  rules.hidden = disguise_all<Id>(script.hidden);
  rules.closing_tokens = disguise_all<Id>(script.closing_tokens);
  return rules;
}

/// What a markup adds to a delta, a result, or a step of the reference.
template <class Output>
std::string labels_of(const Output& output) {
  std::string text = fmt::format("{} reasoning tokens;", output.reasoning_tokens);
  for (const Channel channel : output.channels) text += fmt::format(" {}", channel);
  for (const auto& part : output.parts) {
    text += fmt::format("; {} {} in {}: {}{}", part.channel, part.index, part.section,
                        quote(part.text), part.closed ? ", closed" : "");
  }
  return text;
}

/// All of a result but its payloads.
template <class Output>
std::string printed(const Output& output) {
  return fmt::format("{}; {}; {}", tokenstop::detail::describe_output(output), labels_of(output),
                     output.has_tool_call);
}

template <class AnyDelta>
bool has_labels_of(const Step& step, const AnyDelta& delta) {
  const auto fields = [](const auto& part) {
    return std::tie(part.channel, part.section, part.text, part.index, part.closed);
  };
  return delta.reasoning_tokens == step.reasoning_tokens && delta.channels == step.channels &&
         std::equal(
             delta.parts.begin(), delta.parts.end(), step.parts.begin(), step.parts.end(),
             [&](const auto& left, const auto& right) { return fields(left) == fields(right); });
}

/// Compares delta by delta. Each token's payload is its position.
template <class Id>
std::string stream_differs(Stream<Id, std::size_t>& stream, const Script& script) {
  const Outcome expected = reference(script);
  std::size_t next = 0;
  std::size_t emitted = 0;
  for (std::size_t index = 0; index < expected.steps.size(); ++index) {
    const Step& step = expected.steps[index];
    const std::size_t end = std::min(next + script.width_of_step(index), script.samples.size());
    Delta<Id, std::size_t> delta;
    if (end == next + 1) {
      delta = stream.push(disguise<Id>(script.samples[next].id), script.samples[next].piece, next);
    } else {
      for (auto k = next; k < end; ++k)
        stream.offer(disguise<Id>(script.samples[k].id), script.samples[k].piece, k);
      delta = end == next ? stream.finish(Reason::Cancelled) : stream.release();
    }
    next = end;

    bool same = delta.text == step.text && delta.tokens == disguise_all<Id>(step.tokens) &&
                delta.consumed == step.consumed && delta.payloads.size() == delta.tokens.size();
    for (const std::size_t position : delta.payloads) same &= position == emitted++;
    same &= stream.emitted() == emitted && has_labels_of(step, delta) &&
            stream.forced() == disguise_all<Id>(step.forced);
    if (index + 1 == expected.steps.size()) {
      same &= delta.reason == expected.reason && delta.stop_string == expected.stop_string &&
              delta.stop_tokens == disguise_all<Id>(expected.stop_tokens) &&
              delta.sampled == expected.sampled && delta.has_tool_call == expected.has_tool_call;
    } else {
      same &= !delta.reason;
    }
    if (!same) {
      return fmt::format("step {} gave {} with {}, and not {} with {}, in {}", index + 1, delta,
                         labels_of(delta), quote(step.text), labels_of(step),
                         testing::detail::json_row(script, true));
    }
  }
  const bool silent = stream.push(Id{1}, "more").empty() && stream.finish(Reason::Error).empty();
  return silent ? "" : "the row released something after its ending";
}

template <class Id = Token>
std::string stream_differs(const Script& script) {
  Stream<Id, std::size_t> stream(disguised_rules<Id>(script));
  return stream_differs(stream, script);
}

/// The result of pushing the script's samples, `from` one of them on.
inline Result<> carry_on(Stream<> stream, const Script& script, std::size_t from = 0,
                         Result<> result = {}) {
  for (std::size_t k = from; k < script.samples.size(); ++k) {
    result.append(stream.push(script.samples[k].id, script.samples[k].piece));
  }
  result.append(stream.finish(Reason::Cancelled));
  return result;
}

inline Result<> alone(const Script& script) { return carry_on(Stream(script.rules()), script); }

inline void report_result(Returned& returned, const Result<Token, float>& result) {
  returned = {result.text,
              result.tokens,
              result.payloads,
              result.reason,
              std::string(result.openai_finish_reason()),
              result.sampled,
              result.emitted()};
  returned.answer = testing::detail::text_on(Channel::Answer, result.parts);
  returned.reasoning = testing::detail::text_on(Channel::Reasoning, result.parts);
  returned.reasoning_tokens = result.reasoning_tokens;
  returned.stop_string = result.stop_string;
  returned.stop_tokens = result.stop_tokens;
  returned.answer_logprobs.emplace();
  for (std::size_t k = 0; k < result.channels.size(); ++k) {
    if (result.channels[k] == Channel::Answer)
      returned.answer_logprobs->push_back(result.payloads[k]);
  }
}

inline auto delta_callback(Trial& trial, std::size_t row) {
  return [text = trial.text_callback(row), token = trial.token_callback(row),
          logprob = trial.logprob_callback(row)](const Delta<Token, float>& delta) {
    for (const Token id : delta.tokens) token(id);
    for (const float value : delta.payloads) logprob(value);
    return text(delta.text);
  };
}

inline void run_stream(Trial& trial, const Rules<>& rules) {
  Stream<Token, float> stream(rules);
  const auto on_delta = delta_callback(trial, 0);
  Result<Token, float> result;
  std::optional<Token> input;
  for (bool wanted = true; !result.reason;) {
    const bool goes_on = wanted && !stream.finished();
    for (const Sample& sample : goes_on ? trial.model().next_step(input) : std::vector<Sample>()) {
      stream.offer(sample.id, sample.piece, sample.logprob);
      input = sample.id;
    }
    const auto delta = goes_on ? stream.release() : stream.finish(Reason::Cancelled);
    wanted = on_delta(delta);
    result.append(delta);
  }
  report_result(trial.returned(), result);
}

inline void stream_adapter(Trial& trial) { run_stream(trial, trial.script().rules()); }

inline auto loop_adapter(const Profile& profile, std::optional<std::size_t> capacity = {}) {
  return [profile, capacity](Trial& trial) {
    BatchDecodeLoop<Token, float> loop(std::ref(trial.model()),
                                       {profile.layout, capacity, profile.pad});
    std::vector<decltype(delta_callback(trial, 0))> callbacks;
    for (std::size_t row = 0; row < trial.rows(); ++row) {
      loop.add(trial.script(row).rules());
      callbacks.push_back(delta_callback(trial, row));
    }
    const auto results = loop.run(
        [&](const auto& delta) { return callbacks[static_cast<std::size_t>(delta.id)](delta); });
    for (std::size_t row = 0; row < results.size(); ++row) {
      report_result(trial.returned(row), results[row]);
    }
  };
}

}  // namespace differential
