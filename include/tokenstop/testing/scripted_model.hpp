#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/error.hpp"
#include "../batch/batch.hpp"
#include "detail/reference/row.hpp"
#include "profile.hpp"
#include "scenario.hpp"

namespace tokenstop::testing {
namespace detail {
struct Run;

inline Token largest_id(const Script& script) {
  Token largest = 0;
  const auto include = [&](Token id) { largest = id > largest ? id : largest; };
  for (const Sample& sample : script.prompt) include(sample.id);
  for (const Sample& sample : script.samples) include(sample.id);
  for (const auto* ids : {&script.eos, &script.hidden, &script.closing_tokens}) {
    std::for_each(ids->begin(), ids->end(), include);
  }
  for (const auto& stop : script.stop_tokens) std::for_each(stop.begin(), stop.end(), include);
  return largest;
}

inline Token id_after(Token id, const Profile& profile) {
  return id + (profile.pad == id + 1 ? 2 : 1);
}

}  // namespace detail

class Trial;

/// One row's part in one call of the model. `input` is nothing in prefill, or if it is not told.
struct Feed {
  std::size_t row = 0;
  std::optional<Token> input = std::nullopt;
};

/// A model that says what its scripts say, whatever it is fed, and then gives poison.
/// It throws Error at a loop that is still calling it long after every script has run out.
class ScriptedModel {
 public:
  static constexpr std::string_view poison_piece = "<junk>";
  static constexpr float poison_logprob = -0.666F;

  explicit ScriptedModel(std::vector<Script> scripts)
      : scripts_(std::move(scripts)), cursors_(scripts_.size()) {
    std::size_t longest = 0;
    for (const Script& script : scripts_) {
      largest_id_ = (std::max)(largest_id_, detail::largest_id(script));
      max_calls_ += script.samples.size();
      longest = (std::max)(longest, script.samples.size());
    }
    feeds_left_ = 4 * max_calls_ + scripts_.size() * (longest + 32);
    poison_.id = ++largest_id_;
  }

  /// With a poison that keeps clear of the profile's vocabulary and pad. With
  /// Feature::ThinkingBudget it gives that in place of each token that the loop must force.
  ScriptedModel(std::vector<Script> scripts, const Profile& profile)
      : ScriptedModel(std::move(scripts)) {
    Token largest = largest_id_ - 1;
    if (const auto& vocabulary = profile.vocabulary) {
      for (const Sample& token : vocabulary->tokens) largest = (std::max)(largest, token.id);
      for (const Sample& token : vocabulary->eos) largest = (std::max)(largest, token.id);
    }
    poison_.id = detail::id_after(largest, profile);
    if (profile.vocabulary && profile.vocabulary->poison) poison_ = *profile.vocabulary->poison;
    poison_.logprob = poison_logprob;
    largest_id_ = (std::max)(largest, poison_.id);
    if (!profile.supports(Feature::ThinkingBudget)) return;
    for (std::size_t row = 0; row < scripts_.size(); ++row) {
      cursors_[row].forced = detail::forced_in(scripts_[row]);
    }
  }

  /// One call: for each feed, the tokens of that row's next step.
  std::vector<std::vector<Sample>> next_steps(const std::vector<Feed>& feeds) {
    if (calls_.size() == max_calls_ || feeds.size() > feeds_left_) {
      ran_away_ = true;
      tokenstop::detail::raise(Error("ScriptedModel: the loop never ended, and was stopped after " +
                                     std::to_string(calls_.size()) + " calls"));
    }
    feeds_left_ -= feeds.size();
    std::vector<std::vector<Sample>> answers;
    answers.reserve(feeds.size());
    for (const Feed& feed : feeds) answers.push_back(advance(feed.row));
    calls_.push_back(feeds);
    return answers;
  }

  /// One call, for scripts of one token a step.
  std::vector<Sample> next_batch(const std::vector<Feed>& feeds) {
    std::vector<Sample> samples;
    for (auto& step : next_steps(feeds)) {
      if (step.size() > 1)
        tokenstop::detail::raise(
            Error("ScriptedModel: this step offers " + std::to_string(step.size()) +
                  " tokens: call next_step or next_steps, or do not declare Feature::Speculation"));
      samples.push_back(std::move(step.front()));
    }
    return samples;
  }

  /// `next_batch` as log-probabilities, `vocabulary_size()` a feed. The scripted token is the most
  /// likely, and its logit is its logprob, with or without a softmax.
  std::vector<float> next_batch_logits(const std::vector<Feed>& feeds) {
    // Many tiny probabilities would not add up in a float, so only the first ids share the rest.
    const std::size_t likely = (std::min<std::size_t>)(vocabulary_size(), 256);
    constexpr float unlikely = -40;
    std::vector<float> logits;
    for (const Sample& sample : next_batch(feeds)) {
      const std::size_t others = likely - (static_cast<std::size_t>(sample.id) < likely ? 1 : 0);
      const float share = (1 - std::exp(sample.logprob)) / static_cast<float>(others);
      const std::size_t first = logits.size();
      logits.resize(first + likely, std::log(share));
      logits.resize(first + vocabulary_size(), unlikely);
      logits.at(first + static_cast<std::size_t>(sample.id)) = sample.logprob;
    }
    return logits;
  }

  /// The same three for a loop of one row.
  std::vector<Sample> next_step(std::optional<Token> input = {}) {
    return next_steps({{0, input}})[0];
  }
  Sample next(std::optional<Token> input = {}) { return next_batch({{0, input}})[0]; }
  std::vector<float> next_logits(std::optional<Token> input = {}) {
    return next_batch_logits({{0, input}});
  }

  /// As a BatchDecodeLoop's model, in which row ids number the scripts. It answers frozen rows too.
  template <class Id, class Payload>
  void operator()(Batch<Id, Payload>& batch) {
    std::vector<Feed> feeds;
    for (const auto& row : batch) {
      if (row.id() == no_row) continue;
      feeds.push_back({static_cast<std::size_t>(row.id())});
      if (row.input()) feeds.back().input = static_cast<Token>(*row.input());
    }
    const auto answers = next_steps(feeds);
    auto answer = answers.begin();
    for (auto& row : batch) {
      if (row.id() == no_row) continue;
      for (Sample sample : *answer++) {
        if (sample.id == poison_.id && !row.forced().empty()) {
          sample.id = static_cast<Token>(row.forced()[0]);
          sample.piece = piece(sample.id);
        }
        if constexpr (std::is_floating_point_v<Payload>) {
          row.emit(static_cast<Id>(sample.id), sample.piece, sample.logprob);
        } else {
          row.emit(static_cast<Id>(sample.id), sample.piece);
        }
      }
    }
  }

  /// The detokenizer. An id in no script is poison.
  std::string piece(Token id) const {
    for (const Script& script : scripts_) {
      for (const auto* samples : {&script.samples, &script.prompt}) {
        for (const Sample& sample : *samples) {
          if (sample.id == id) return sample.piece;
        }
      }
    }
    return poison_.piece;
  }

  const Sample& poison() const { return poison_; }
  std::size_t vocabulary_size() const { return static_cast<std::size_t>(largest_id_) + 1; }

  /// It differs from row to row and from token to token, so one that is out of line shows.
  static float logprob(std::size_t row, std::size_t position) {
    const std::size_t place = row * 64 + position;
    return -static_cast<float>(1 + (place + place / 256) % 256) / 512;
  }

  /// What each call was fed.
  const std::vector<std::vector<Feed>>& calls() const { return calls_; }
  std::size_t steps_given(std::size_t row) const { return cursors_.at(row).steps; }

 private:
  friend class Trial;
  friend struct detail::Run;

  /// Ends a row's script where it stands, when its client hangs up.
  void cut(std::size_t row) {
    std::vector<Sample>& samples = scripts_[row].samples;
    samples.resize((std::min)(samples.size(), cursors_[row].tokens));
  }

  struct Cursor {
    std::size_t steps = 0;
    std::size_t tokens = 0;
    std::vector<bool> forced;  // by token; empty if none is
  };

  std::vector<Sample> advance(std::size_t row) {
    if (row >= scripts_.size()) {
      tokenstop::detail::raise(
          Error("ScriptedModel: there is no script for row " + std::to_string(row)));
    }
    const Script& script = scripts_[row];
    Cursor& cursor = cursors_[row];
    std::vector<Sample> step(script.width_of_step(cursor.steps++), poison_);
    if (step.empty()) tokenstop::detail::raise(Error("ScriptedModel: a step offers 0 tokens"));
    for (Sample& sample : step) {
      if (cursor.tokens < script.samples.size()) {
        if (cursor.forced.empty() || !cursor.forced[cursor.tokens])
          sample = script.samples[cursor.tokens];
        sample.logprob = logprob(row, cursor.tokens);
      }
      ++cursor.tokens;
    }
    return step;
  }

  std::vector<Script> scripts_;
  std::vector<Cursor> cursors_;
  std::vector<std::vector<Feed>> calls_;
  Sample poison_ = {0, std::string(poison_piece), poison_logprob};
  Token largest_id_ = 0;
  std::size_t max_calls_ = 32;
  std::size_t feeds_left_ = 0;  // stops a wide batch long before max_calls_ would
  bool ran_away_ = false;
};

}  // namespace tokenstop::testing
