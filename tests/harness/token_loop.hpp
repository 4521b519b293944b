#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "bug.hpp"

namespace loops {

inline const Profile token_profile(Feature::SeveralEos | Feature::StopTokens | Feature::ZeroBudget |
                                   Feature::MinTokens | Feature::Speculation |
                                   Feature::Cancellation);

/// Streams ids and logprobs, with a cursor in each stop sequence.
class TokenLoop {
 public:
  TokenLoop(Trial& trial, Bug bug) : trial_(trial), rules_(trial.script()), bug_(bug) {}

  void run() {
    if (rules_.max_tokens == std::size_t{0}) reason_ = Reason::Length;
    std::optional<Token> input;
    while (!reason_) {
      for (const Sample& sample : trial_.model().next_step(input)) {
        if (!reason_) {
          take(sample);
        } else if (bug_ == Bug::StepOverrun) {
          kept_.push_back(sample);
        }
        if (!input || bug_ != Bug::FedFirstToken) input = sample.id;
      }
      stream_up_to(kept_.size() - (reason_ ? 0 : held()));
    }
    stream_up_to(kept_.size());
    if (bug_ == Bug::OnePassTooMany) trial_.model().next_step(input);
    report();
  }

 private:
  std::size_t held() const {
    return cursors_.empty() ? 0 : *std::max_element(cursors_.begin(), cursors_.end());
  }

  /// The length of the longest sequence that the newest token completes.
  std::size_t advance_cursors() {
    std::size_t longest = 0;
    for (std::size_t index = 0; index < cursors_.size(); ++index) {
      const std::vector<Token>& stop = rules_.stop_tokens[index];
      const auto ends_in = [&](std::size_t size) {
        return std::equal(kept_.end() - static_cast<std::ptrdiff_t>(size), kept_.end(),
                          stop.begin(),
                          [](const Sample& sample, Token id) { return sample.id == id; });
      };
      std::size_t& cursor = ++cursors_[index];
      if (cursor == stop.size() && ends_in(cursor))
        longest = std::max(longest, cursor--);
      else if (bug_ == Bug::ResetOnMismatch && !ends_in(cursor))
        cursor = 0;
      while (!ends_in(cursor)) --cursor;
    }
    return longest;
  }

  void take(const Sample& sample) {
    ++sampled_;
    const bool armed =
        sampled_ + (bug_ == Bug::ArmedOneEarly ? 1 : 0) >
        rules_.min_tokens + (bug_ == Bug::ArmedOneLate && rules_.min_tokens != 0 ? 1 : 0);
    const bool is_eos =
        bug_ == Bug::OnlyFirstEos ? sample.id == rules_.eos[0] : contains(rules_.eos, sample.id);
    const bool at_cap = rules_.max_tokens == sampled_ - (bug_ == Bug::CapOneLate ? 1 : 0);
    const std::size_t held_before = held();
    kept_.push_back(sample);
    all_logprobs_.push_back(sample.logprob);
    const std::size_t matched = advance_cursors();
    if (armed && is_eos) {
      if (bug_ != Bug::EosEmitted) kept_.pop_back();
      reason_ = at_cap && bug_ == Bug::LengthBeatsEos ? Reason::Length : Reason::Eos;
    } else if (armed && matched != 0) {
      kept_.resize(kept_.size() -
                   (bug_ == Bug::HeldDroppedAtAnotherStop ? held_before + 1 : matched));
      reason_ = Reason::StopTokens;
    } else if (at_cap) {
      reason_ = Reason::Length;
    }
  }

  void stream_up_to(std::size_t end) {
    if (bug_ == Bug::LastTokenNotStreamed && reason_ == Reason::Length && end != 0) --end;
    for (; streamed_ < std::min(end, kept_.size()); ++streamed_) {
      on_logprob_(bug_ == Bug::LogprobsNotHeld ? all_logprobs_.back() : kept_[streamed_].logprob);
      if (on_token_(kept_[streamed_].id) || reason_ || bug_ == Bug::FalseIgnored) continue;
      reason_ = Reason::Cancelled;
      if (bug_ == Bug::FalseLosesToken) kept_.pop_back();
    }
  }

  void report() const {
    Returned& returned = trial_.returned();
    returned.tokens.emplace();
    for (const Sample& sample : kept_) returned.tokens->push_back(sample.id);
    returned.reason = reason_;
    returned.sampled = sampled_;
    returned.emitted = kept_.size() + (bug_ == Bug::EosCounted && reason_ == Reason::Eos ? 1 : 0);
  }

  Trial& trial_;
  const Script& rules_;
  Bug bug_;
  std::function<bool(Token)> on_token_ = trial_.token_callback();
  std::function<bool(float)> on_logprob_ = trial_.logprob_callback();
  std::vector<std::size_t> cursors_ = std::vector<std::size_t>(rules_.stop_tokens.size());
  std::vector<Sample> kept_;
  std::vector<float> all_logprobs_;
  std::size_t sampled_ = 0;
  std::size_t streamed_ = 0;
  std::optional<Reason> reason_;
};

inline void token_loop(Trial& trial, Bug bug) { TokenLoop(trial, bug).run(); }

}  // namespace loops
