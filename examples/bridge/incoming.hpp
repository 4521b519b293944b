#pragma once

/// Reads what an engine sends. Each function throws a tokenstop::Error that names the key at fault.

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tokenstop/testing/harness.hpp>
#include <utility>
#include <vector>

#include "../replay/read_rules.hpp"
#include "connection.hpp"
#include "names.hpp"

namespace bridge {

using replay::read_bytes;

/// A loop may give a negative id, such as a padding of -1.
inline testing::Token read_token(const Field& field) {
  return static_cast<testing::Token>(field.integer(INT32_MIN, INT32_MAX));
}

/// JSON has no number for what a masked or spoilt logit gives, so those come as words.
inline float read_logprob(const Field& field) {
  if (field.json().is_number()) return field.json().get<float>();
  if (!field.is_string()) field.refuse("must be a number");
  return field.one_of<float>({{"-inf", -INFINITY}, {"inf", INFINITY}, {"nan", NAN}});
}

inline std::size_t read_row(const Field& message, const testing::Trial& trial) {
  const auto row = message.at("row");
  const auto last = static_cast<std::int64_t>(trial.rows()) - 1;
  return row ? static_cast<std::size_t>(row.integer(0, last)) : 0;
}

/// A negative count or index is the loop's fault, and not the message's. It becomes a huge one.
inline std::size_t read_count(const Field& field) {
  return static_cast<std::size_t>(field.integer());
}

inline testing::Vocabulary read_vocabulary(const Field& field) {
  const auto read_sample = [](const Field& sample) {
    sample.allow_only({"id", "piece"});
    const auto id = static_cast<testing::Token>(sample.at("id").integer(0, INT32_MAX - 1));
    return testing::Sample{id, read_bytes(sample.at("piece"))};
  };
  field.allow_only({"tokens", "eos", "poison", "hidden"});
  testing::Vocabulary vocabulary;
  vocabulary.tokens = field.at("tokens").list(read_sample);
  if (const auto eos = field.at("eos")) vocabulary.eos = eos.list(read_sample);
  if (const auto poison = field.at("poison")) vocabulary.poison = read_sample(poison);
  if (const auto ids = field.at("hidden")) vocabulary.hidden = ids.list(read_token);
  return vocabulary;
}

inline testing::Sizes read_sizes(const Field& field) {
  std::vector<std::string_view> names;
  testing::Sizes sizes;
  for (const auto& [name, member] : testing::size_fields) {
    names.push_back(name);
    if (const auto size = field.at(name)) sizes.*member = size.count();
  }
  field.allow_only(names);
  return sizes;
}

/// As in a replay file: a preset's name, or sections.
inline testing::PlainMarkup read_plain_markup(const Field& field) {
  const tokenstop::Markup markup = replay::read_markup(field);
  return {markup.start().name, markup.sections()};
}

inline testing::Profile read_profile(const Field& field) {
  using tokenstop::Layout;
  field.allow_only({"features", "eos", "stop", "tie_break", "holdback", "tokens", "layout", "pad",
                    "runs_rows_together", "masks_early_eos", "raw_bytes", "vocabulary", "cut",
                    "max_sizes", "waived", "markup", "blanks", "swallows_stray_markers",
                    "markers_are_tokens"});
  testing::Profile profile(testing::Feature::None);
  for (const auto feature : field.at("features").list(read_enum<testing::Feature>))
    profile.features = profile.features | feature;
  read_choice(field.at("eos"), profile.eos);
  read_choice(field.at("stop"), profile.stop);
  read_choice(field.at("tie_break"), profile.tie_break);
  read_choice(field.at("holdback"), profile.holdback);
  read_choice(field.at("tokens"), profile.tokens);
  read_choice(field.at("cut"), profile.cut);
  read_choice(field.at("blanks"), profile.blanks);
  if (const auto choice = field.at("layout")) {
    profile.layout =
        choice.one_of<Layout>({{"padded", Layout::Padded}, {"compact", Layout::Compact}});
  }
  if (const auto pad = field.at("pad")) profile.pad = read_token(pad);
  if (const auto flag = field.at("runs_rows_together")) profile.runs_rows_together = flag.flag();
  if (const auto flag = field.at("masks_early_eos")) profile.masks_early_eos = flag.flag();
  if (const auto flag = field.at("raw_bytes")) profile.raw_bytes = flag.flag();
  if (const auto vocabulary = field.at("vocabulary"))
    profile.vocabulary = read_vocabulary(vocabulary);
  if (const auto sizes = field.at("max_sizes")) profile.max_sizes = read_sizes(sizes);
  if (const auto faults = field.at("waived"))
    profile.waived = faults.list(read_enum<testing::Fault>);
  if (const auto markup = field.at("markup")) profile.markup = read_plain_markup(markup);
  profile.swallows_stray_markers = field.at("swallows_stray_markers").flag(false);
  profile.markers_are_tokens = field.at("markers_are_tokens").flag(false);
  return profile;
}

/// From the first message, in which a parser's scenarios are called "turns".
inline testing::CheckOptions read_options(const Field& message, std::string_view scenarios_key,
                                          testing::CheckOptions options) {
  message.allow_only({"type", "version", "profile", "seed", scenarios_key, "shrink_budget"});
  if (const auto seed = message.at("seed"))
    options.seed = static_cast<std::uint64_t>(seed.integer(0));
  if (const auto scenarios = message.at(scenarios_key)) options.scenarios = scenarios.count();
  if (const auto budget = message.at("shrink_budget")) options.shrink_budget = budget.count();
  return options;
}

inline testing::Feed read_feed(const Field& field, const testing::Trial& trial) {
  field.allow_only({"row", "input"});
  testing::Feed feed{read_row(field, trial)};
  if (const auto input = field.at("input")) feed.input = read_token(input);
  return feed;
}

inline tokenstop::Reason read_reason(const Field& field) {
  using tokenstop::Reason;
  return field.one_of(
      {Reason::Eos, Reason::StopTokens, Reason::StopString, Reason::Repetition, Reason::Length,
       Reason::Cancelled, Reason::Error, Reason::Stop, Reason::ContextFull},
      tokenstop::name);
}

inline testing::Returned read_returned(const Field& field) {
  field.allow_only({"text", "tokens", "logprobs", "reason", "finish_reason", "sampled", "emitted",
                    "answer", "reasoning", "tool_calls", "reasoning_tokens", "stop_string",
                    "stop_tokens", "answer_logprobs"});
  testing::Returned returned;
  if (const auto text = field.at("text")) returned.text = read_bytes(text);
  if (const auto tokens = field.at("tokens")) returned.tokens = tokens.list(read_token);
  if (const auto values = field.at("logprobs")) returned.logprobs = values.list(read_logprob);
  if (const auto reason = field.at("reason")) returned.reason = read_reason(reason);
  if (const auto reason = field.at("finish_reason")) returned.finish_reason = reason.text();
  if (const auto count = field.at("sampled")) returned.sampled = read_count(count);
  if (const auto count = field.at("emitted")) returned.emitted = read_count(count);
  if (const auto text = field.at("answer")) returned.answer = read_bytes(text);
  if (const auto text = field.at("reasoning")) returned.reasoning = read_bytes(text);
  if (const auto calls = field.at("tool_calls")) returned.tool_calls = calls.list(read_bytes);
  if (const auto count = field.at("reasoning_tokens"))
    returned.reasoning_tokens = read_count(count);
  if (const auto stop = field.at("stop_string")) returned.stop_string = read_bytes(stop);
  if (const auto stop = field.at("stop_tokens")) returned.stop_tokens = stop.list(read_token);
  if (const auto values = field.at("answer_logprobs"))
    returned.answer_logprobs = values.list(read_logprob);
  return returned;
}

}  // namespace bridge
