#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "../fault.hpp"
#include "../profile.hpp"
#include "run.hpp"
#include "verdict.hpp"

namespace tokenstop::testing::detail {

template <class Sequence>
bool is_prefix(const Sequence& start, const Sequence& whole) {
  return start.size() <= whole.size() && std::equal(start.begin(), start.end(), whole.begin());
}

/// Leaves room for a loop's own softmax, and none for a neighbour's logprob.
inline bool same_logprob(float left, float right) { return std::fabs(left - right) < 9e-4F; }

/// Compares one row of a run with the reference, and names the rule behind each difference.
class RowJudge {
 public:
  RowJudge(const Run& run, std::size_t index, const Profile& profile, Verdict& verdict)
      : model_(run.model()),
        row_(run.rows[index]),
        expected_(row_.expected),
        index_(index),
        profile_(profile),
        verdict_(verdict) {}

  void judge() {
    // A row that ended at the wrong token is wrong in every aspect, and for this one cause.
    if (const auto aspect = where_poison_shows()) return note(*aspect, missed_ending());
    const std::size_t steps = model_.steps_given(index_);
    if (!model_.calls().empty() && steps < expected_.steps_taken()) {
      std::size_t taken = 0;
      for (std::size_t step = 0; step < steps; ++step) taken += expected_.steps[step].consumed;
      const bool unarmed = taken != 0 && taken <= row_.script.min_tokens;
      return note(Aspect::Calls, unarmed ? Fault::EndedBeforeMinimum : Fault::EndedEarly);
    }
    judge_streamed();
    judge_returned();
    judge_omissions();
  }

  Fault missed_ending() const {
    switch (*expected_.reason) {
      case Reason::Eos: return Fault::MissedEos;
      case Reason::StopTokens: return Fault::MissedStopTokens;
      case Reason::StopString: return Fault::MissedStopString;
      case Reason::Repetition: return Fault::MissedRepetition;
      case Reason::Length: return Fault::MissedCap;
      default: return Fault::MissedCancel;
    }
  }

 private:
  void note(Aspect aspect, std::optional<Fault> fault) { verdict_.note(aspect, fault, index_); }

  /// Where the cap lies within the minimum, only the reason tells a stop from a loss at the cap.
  bool stopped_unarmed() const {
    if (expected_.reason != Reason::Length) return false;
    if (expected_.sampled == 0 || expected_.sampled > row_.script.min_tokens) return false;
    const Returned& returned = row_.returned;
    return returned.finish_reason == "stop" ||
           (returned.reason && !tokenstop::detail::is_callers_reason(*returned.reason));
  }

  std::optional<Aspect> where_poison_shows() const {
    const auto in_text = [](const std::string& text) {
      return text.find(ScriptedModel::poison_piece) != std::string::npos;
    };
    const auto& [text, tokens, logprobs] = row_.streamed;
    const Returned& returned = row_.returned;
    if (text && in_text(streamed_in(*text))) return Aspect::StreamedText;
    if (returned.text && in_text(*returned.text)) return Aspect::ReturnedText;
    if (tokens && contains(streamed_in(*tokens), model_.poison_id())) return Aspect::StreamedTokens;
    if (returned.tokens && contains(*returned.tokens, model_.poison_id()))
      return Aspect::ReturnedTokens;
    return std::nullopt;
  }

  void judge_streamed() {
    const auto& [text, tokens, logprobs] = row_.streamed;
    if (text) {
      const auto is_whole = [&](const auto& chunk) {
        return profile_.raw_bytes || is_utf8(chunk.value);
      };
      if (std::all_of(text->begin(), text->end(), is_whole)) {
        judge_stream(Aspect::StreamedText, *text, expected_.text, &Step::text);
      } else {
        note(Aspect::StreamedText, Fault::SplitCharacter);
      }
    }
    const bool tokens_right =
        !tokens || judge_stream(Aspect::StreamedTokens, *tokens, expected_.tokens, &Step::tokens);
    if (logprobs && tokens_right) {
      std::vector<float> wanted = row_.expected_logprobs;
      const std::vector<float> actual = streamed_in(*logprobs);
      if (hung_up()) wanted.resize((std::min)(wanted.size(), actual.size()));
      note(Aspect::StreamedLogprobs, logprob_fault(actual, wanted));
    }
  }

  /// A client that has hung up need not be sent the rest.
  bool hung_up() const {
    return row_.script.hang_up_at && model_.steps_given(index_) >= *row_.script.hang_up_at;
  }

  template <class T, class Sequence>
  bool judge_stream(Aspect aspect, const std::vector<Stamped<T>>& log, const Sequence& wanted,
                    Sequence Step::*part) {
    const Sequence actual = streamed_in(log);
    const auto fault =
        hung_up() && is_prefix(actual, wanted) ? std::nullopt : output_fault(actual, wanted, part);
    note(aspect, fault);
    if (fault || profile_.holdback != Holdback::Exact || model_.calls().empty()) return !fault;

    std::optional<Fault> timing;
    std::size_t due = 0;
    // The last step is left out: a flush may follow it, and the total has been compared.
    for (std::size_t step = 1; step < expected_.steps_taken() && !timing; ++step) {
      due += (expected_.steps[step - 1].*part).size();
      const std::size_t sent = streamed_in(log, 0, step).size();
      timing = unless(sent == due, sent > due ? Fault::ReleasedEarly : Fault::HeldTooLong);
    }
    note(Aspect::Timing, timing);
    return true;
  }

  void judge_returned() {
    const auto& [text, tokens, logprobs, reason, finish_reason, sampled, emitted] = row_.returned;
    if (text) note(Aspect::ReturnedText, output_fault(*text, expected_.text, &Step::text));
    if (tokens)
      note(Aspect::ReturnedTokens, output_fault(*tokens, expected_.tokens, &Step::tokens));
    // Logprobs and a count that follow wrong tokens are no fault of their own.
    if (!tokens || *tokens == expected_.tokens) {
      if (logprobs)
        note(Aspect::ReturnedLogprobs, logprob_fault(*logprobs, row_.expected_logprobs));
      if (emitted)
        note(Aspect::Emitted, unless(*emitted == expected_.emitted(), Fault::WrongCount));
    }
    if (sampled) note(Aspect::Sampled, unless(*sampled == expected_.sampled, Fault::WrongCount));
    if (reason) note(Aspect::Reason, unless(reason == expected_.reason, Fault::WrongReason));
    if (const auto wanted = openai_finish_reason(*expected_.reason);
        finish_reason && !wanted.empty()) {
      note(Aspect::Reason, unless(*finish_reason == wanted, Fault::WrongReason));
    }
  }

  /// What has been returned before is not skipped when it goes missing, unless there is none of it.
  void judge_omissions() {
    const Returned& returned = row_.returned;
    const auto require = [&](Aspect aspect, bool is_there_or_needless) {
      if (!is_there_or_needless && verdict_.checked[static_cast<std::size_t>(aspect)])
        note(aspect, Fault::NotReturned);
    };
    require(Aspect::ReturnedText, returned.text || expected_.text.empty());
    require(Aspect::ReturnedTokens, returned.tokens || expected_.tokens.empty());
    require(Aspect::ReturnedLogprobs, returned.logprobs || expected_.tokens.empty());
    require(Aspect::Reason,
            returned.reason || returned.finish_reason || expected_.reason == Reason::Cancelled);
  }

  template <class Sequence>
  std::optional<Fault> output_fault(const Sequence& actual, const Sequence& wanted,
                                    Sequence Step::*part) const {
    if (actual == wanted) return std::nullopt;
    if constexpr (std::is_same_v<Sequence, std::string>) {
      const auto marks = [](const std::string& text) {
        return std::count(text.begin(), text.end(), '\xBD');
      };
      if (!profile_.raw_bytes && (!is_utf8(actual) || marks(actual) > marks(wanted))) {
        return Fault::SplitCharacter;
      }
    }
    if (stopped_unarmed()) return Fault::EndedBeforeMinimum;
    const bool lost = is_prefix(actual, wanted);
    if (!lost && !is_prefix(wanted, actual)) return Fault::WrongOutput;
    switch (*expected_.reason) {
      case Reason::Eos: return lost ? Fault::LostAtEos : Fault::EosLeaked;
      case Reason::StopTokens:
      case Reason::StopString: return lost ? Fault::LostBeforeStop : Fault::StopLeaked;
      case Reason::Length: return lost ? loss_at_cap(actual.size(), part) : Fault::WrongOutput;
      case Reason::Cancelled: return lost ? Fault::LostOnCancel : Fault::WrongOutput;
      default: return Fault::WrongOutput;
    }
  }

  /// Holding back explains the loss, unless less came than would have with no cap and no flush.
  template <class Sequence>
  Fault loss_at_cap(std::size_t length, Sequence Step::*part) const {
    Script uncapped = row_.script;
    uncapped.max_tokens.reset();
    const Outcome outcome = expected_of(uncapped, profile_);
    std::size_t unflushed = 0;
    for (std::size_t step = 0; step < outcome.steps_taken(); ++step) {
      unflushed += (outcome.steps[step].*part).size();
    }
    const bool may_hold_more = profile_.holdback == Holdback::Safe &&
                               !(uncapped.stop_strings.empty() && uncapped.stop_tokens.empty());
    return length >= unflushed || may_hold_more ? Fault::LostAtCap : Fault::LastTokenLost;
  }

  static std::optional<Fault> logprob_fault(const std::vector<float>& actual,
                                            const std::vector<float>& wanted) {
    const auto is_poison = [](float value) {
      return same_logprob(value, ScriptedModel::poison_logprob);
    };
    if (std::any_of(actual.begin(), actual.end(), is_poison)) return Fault::JunkLogprobs;
    return unless(
        std::equal(actual.begin(), actual.end(), wanted.begin(), wanted.end(), same_logprob),
        Fault::LogprobsOutOfLine);
  }

  const ScriptedModel& model_;
  const Run::Row& row_;
  const Outcome& expected_;
  std::size_t index_;
  const Profile& profile_;
  Verdict& verdict_;
};

}  // namespace tokenstop::testing::detail
