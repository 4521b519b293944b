#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bug.hpp"

namespace loops {

inline const Profile token_profile(Feature::SeveralEos | Feature::StopTokens | Feature::ZeroBudget |
                                   Feature::MinTokens | Feature::Speculation |
                                   Feature::Cancellation | Feature::Repetition);

/// Streams ids and logprobs, with a cursor in each stop sequence.
class TokenLoop {
 public:
  TokenLoop(Trial& trial, Bug bug) : trial_(trial), rules_(trial.script()), bug_(bug) {}

  void run() {
    if (rules_.max_tokens == std::size_t{0}) reason_ = Reason::Length;
    std::optional<Token> input;
    while (!reason_) {
      std::vector<Sample> step = trial_.model().next_step(input);
      if (bug_ == Bug::DraftOf16 && step.size() > 16) step.resize(16);
      for (const Sample& sample : step) {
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

  /// Whether the row ends in the first `size` ids of the stop.
  bool ends_in(const std::vector<Token>& stop, std::size_t size) const {
    const auto same = [&](Token id, const Sample& sample) {
      return bug_ == Bug::IdsIn16Bits ? id % 65536 == sample.id % 65536 : id == sample.id;
    };
    const auto count = static_cast<std::ptrdiff_t>(size);
    return std::equal(stop.begin(), stop.begin() + count, kept_.end() - count, same);
  }

  /// Takes 4 45 for 44 5, or 45 for 5.
  bool ends_in_digits_of(const std::vector<Token>& stop) const {
    const std::string said = fmt::format("{}$", fmt::join(testing::detail::ids_of(kept_), ""));
    return said.find(fmt::format("{}$", fmt::join(stop, ""))) != std::string::npos;
  }

  bool ends_in_hash_of(const std::vector<Token>& stop) const {
    if (stop.size() > kept_.size()) return false;
    std::uint64_t difference = 0;
    for (std::size_t k = 0; k < stop.size(); ++k) {
      const Token id = kept_[kept_.size() - stop.size() + k].id;
      difference = difference * 31 + static_cast<std::uint64_t>(id - stop[k]);
    }
    return difference == 0;
  }

  /// Falls back to the longest border of what it had matched, and if that fails too, to the start.
  std::size_t after_one_fallback(const std::vector<Token>& stop, std::size_t matched) const {
    const auto end = stop.begin() + static_cast<std::ptrdiff_t>(matched);
    auto border = static_cast<std::ptrdiff_t>(matched == 0 ? 0 : matched - 1);
    while (!std::equal(end - border, end, stop.begin())) --border;
    const std::size_t next = static_cast<std::size_t>(border) + 1;
    return ends_in(stop, next) ? next : 1;
  }

  /// The length of the longest sequence that the newest token completes.
  std::size_t advance_cursors() {
    std::size_t longest = 0;
    for (std::size_t index = 0; index < cursors_.size(); ++index) {
      const std::vector<Token>& stop = rules_.stop_tokens[index];
      if (bug_ == Bug::ZeroEndsSequence && stop[0] == 0) continue;
      std::size_t& cursor = ++cursors_[index];
      if (cursor == stop.size() && ends_in(stop, cursor)) {
        longest = std::max(longest, cursor--);
      } else if (bug_ == Bug::ResetOnMismatch && !ends_in(stop, cursor)) {
        cursor = 0;
      } else if (bug_ == Bug::OneFallback && !ends_in(stop, cursor)) {
        cursor = after_one_fallback(stop, cursor - 1);
      } else if ((bug_ == Bug::DigitsRunTogether && ends_in_digits_of(stop)) ||
                 (bug_ == Bug::HashUnverified && ends_in_hash_of(stop))) {
        longest = std::max<std::size_t>(longest, 1);
      }
      while (!ends_in(stop, cursor)) --cursor;
    }
    return longest;
  }

  bool repeats() const {
    if (!rules_.repetition) return false;
    const Repetition& rule = *rules_.repetition;
    for (std::size_t period = rule.min_period; period <= rule.max_period; ++period) {
      const std::size_t length = period * rule.count;
      if (length > kept_.size() || (bug_ == Bug::PeriodsUpTo32 && period > 32)) break;
      std::size_t at = kept_.size() - length + period;
      while (at < kept_.size() && kept_[at].id == kept_[at - period].id) ++at;
      if (at == kept_.size()) return true;
    }
    return false;
  }

  void take(const Sample& sample) {
    ++sampled_;
    const bool armed =
        sampled_ + (bug_ == Bug::ArmedOneEarly ? 1 : 0) >
        rules_.min_tokens + (bug_ == Bug::ArmedOneLate && rules_.min_tokens != 0 ? 1 : 0);
    const bool is_eos =
        bug_ == Bug::OnlyFirstEos ? sample.id == rules_.eos[0] : contains(rules_.eos, sample.id);
    const std::size_t count = bug_ == Bug::CountIn8Bits ? sampled_ % 256 : sampled_;
    const bool at_cap = rules_.max_tokens == count - (bug_ == Bug::CapOneLate ? 1 : 0);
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
    } else if (armed && repeats()) {
      reason_ = Reason::Repetition;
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
