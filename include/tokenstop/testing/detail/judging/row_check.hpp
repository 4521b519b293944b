#pragma once

#include <cmath>
#include <type_traits>

#include "../../fault.hpp"
#include "../../profile.hpp"
#include "../lists.hpp"
#include "run.hpp"
#include "split.hpp"
#include "verdict.hpp"

namespace tokenstop::testing::detail {

/// Leaves room for a loop's own softmax, and none for a neighbour's logprob.
inline bool same_logprob(float actual, float wanted) {
  return std::isinf(wanted) || std::fabs(actual - wanted) < 9e-4F;
}

inline std::size_t count_of(std::string_view word, const std::string& text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(word, at)) != npos; ++at) ++count;
  return count;
}

/// Compares one row of a run with the reference, and names the rule behind each difference.
class RowCheck {
 public:
  RowCheck(const Run& run, std::size_t index, const Profile& profile, Verdict& verdict)
      : model_(run.model()),
        row_(run.rows[index]),
        expected_(row_.expected),
        index_(index),
        profile_(profile),
        verdict_(verdict) {}

  void check() {
    // A row that ended at the wrong token is wrong in every aspect, and for this one cause.
    if (const auto aspect = where_poison_shows()) return record(*aspect, missed_ending());
    const std::size_t steps = model_.steps_given(index_);
    if (!model_.calls().empty() && steps < expected_.steps_taken()) {
      std::size_t taken = 0;
      for (std::size_t step = 0; step < steps; ++step) taken += expected_.steps[step].consumed;
      const bool unarmed = taken != 0 && taken <= row_.script.min_tokens;
      return record(Aspect::Calls, unarmed ? Fault::EndedBeforeMinimum : Fault::EndedEarly);
    }
    const std::size_t violations = verdict_.violations.size();
    check_streamed();
    check_returned();
    check_omissions();
    // Channels that divide a wrong text are no fault of their own.
    if (verdict_.violations.size() != violations) return;
    if (profile_.supports(Feature::MatchedStop)) check_matched_stop();
    if (!row_.script.markup) return;
    check_streamed_channels();
    check_returned_channels();
    if (verdict_.violations.size() == violations) check_usage();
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
  void record(Aspect aspect, std::optional<Fault> fault) { verdict_.record(aspect, fault, index_); }

  /// Where the cap lies within the minimum, only the reason tells a stop from a loss at the cap.
  bool stopped_unarmed() const {
    if (expected_.reason != Reason::Length) return false;
    if (expected_.sampled == 0 || expected_.sampled > row_.script.min_tokens) return false;
    const Returned& returned = row_.returned;
    return returned.finish_reason == "stop" ||
           (returned.reason && !tokenstop::detail::is_callers_reason(*returned.reason));
  }

  std::optional<Aspect> where_poison_shows() const {
    const Sample& poison = model_.poison();
    // A vocabulary's poison has a real piece, which the script itself may spell.
    const auto in_text = [&](const std::string& text) {
      return text.find(poison.piece) != npos &&
             (text_of(row_.script.samples) + expected_.text).find(poison.piece) == npos;
    };
    const Streamed& streamed = row_.streamed;
    const Returned& returned = row_.returned;
    if (streamed.text && in_text(streamed_in(*streamed.text))) return Aspect::StreamedText;
    if (returned.text && in_text(*returned.text)) return Aspect::ReturnedText;
    if (streamed.tokens && contains(streamed_in(*streamed.tokens), poison.id)) {
      return Aspect::StreamedTokens;
    }
    if (returned.tokens && contains(*returned.tokens, poison.id)) return Aspect::ReturnedTokens;
    return std::nullopt;
  }

  /// A client that has hung up need not be sent the rest.
  bool hung_up() const {
    return row_.script.hang_up_at && model_.steps_given(index_) >= *row_.script.hang_up_at;
  }

  bool has_split_chunk(const std::vector<Stamped<std::string>>& log) const {
    const auto is_whole = [](const auto& chunk) { return is_utf8(chunk.value); };
    return !profile_.raw_bytes && !std::all_of(log.begin(), log.end(), is_whole);
  }

  void check_streamed() {
    const Streamed& streamed = row_.streamed;
    if (streamed.text && has_split_chunk(*streamed.text)) {
      record(Aspect::StreamedText, Fault::SplitCharacter);
    } else if (streamed.text) {
      check_stream(Aspect::StreamedText, *streamed.text, expected_.text, &Step::text);
    }
    const bool tokens_right =
        !streamed.tokens ||
        check_stream(Aspect::StreamedTokens, *streamed.tokens, expected_.tokens, &Step::tokens);
    if (streamed.logprobs && tokens_right) {
      std::vector<float> wanted = row_.expected_logprobs;
      const std::vector<float> actual = streamed_in(*streamed.logprobs);
      if (hung_up()) wanted.resize((std::min)(wanted.size(), actual.size()));
      record(Aspect::StreamedLogprobs, logprob_fault(actual, wanted));
    }
  }

  template <class T, class Sequence>
  bool check_stream(Aspect aspect, const std::vector<Stamped<T>>& log, const Sequence& wanted,
                    Sequence Step::*member) {
    const Sequence actual = streamed_in(log);
    const bool is_excused = hung_up() && is_prefix(actual, wanted);
    const auto fault = is_excused ? std::nullopt : output_fault(actual, wanted, member);
    record(aspect, fault);
    if (!fault) check_timing(log, [&](const Step& step) { return (step.*member).size(); });
    return !fault;
  }

  bool may_hold_what_it_drops() const {
    if (!row_.script.markup) return false;
    if (profile_.blanks == Blanks::Trimmed &&
        text_of(row_.script.samples).find_first_of(blanks) != npos)
      return true;
    if (!profile_.swallows_stray_markers) return false;
    std::string starts;
    for (const std::string& marker : marker_texts(*row_.script.markup)) starts += marker[0];
    return text_of(row_.script.samples).find_first_of(starts) != npos;
  }

  template <class T, class DueIn>
  void check_timing(const std::vector<Stamped<T>>& log, DueIn due_in) {
    if (profile_.holdback != Holdback::Exact || model_.calls().empty() || may_hold_what_it_drops())
      return;
    std::size_t due = 0;
    std::size_t sent = 0;
    auto entry = log.begin();
    // The last step is left out: a flush may follow it, and the total has been compared.
    for (std::size_t step = 1; step < expected_.steps_taken() && sent == due; ++step) {
      due += due_in(expected_.steps[step - 1]);
      for (; entry != log.end() && entry->step <= step; ++entry) {
        if constexpr (std::is_same_v<T, std::string>) {
          sent += entry->value.size();
        } else {
          ++sent;
        }
      }
    }
    record(Aspect::Timing,
           unless(sent == due, sent > due ? Fault::ReleasedEarly : Fault::HeldTooLong));
  }

  void check_returned() {
    const Returned& returned = row_.returned;
    const auto require = [&](Aspect aspect, const auto& actual, const auto& wanted, Fault fault) {
      if (actual) record(aspect, unless(*actual == wanted, fault));
    };
    if (returned.text) {
      record(Aspect::ReturnedText, output_fault(*returned.text, expected_.text, &Step::text));
    }
    if (returned.tokens) {
      record(Aspect::ReturnedTokens,
             output_fault(*returned.tokens, expected_.tokens, &Step::tokens));
    }
    // Logprobs and a count that follow wrong tokens are no fault of their own.
    if (!returned.tokens || *returned.tokens == expected_.tokens) {
      if (returned.logprobs) {
        record(Aspect::ReturnedLogprobs, logprob_fault(*returned.logprobs, row_.expected_logprobs));
      }
      require(Aspect::Emitted, returned.emitted, expected_.emitted(), Fault::WrongCount);
    }
    require(Aspect::Sampled, returned.sampled, expected_.sampled, Fault::WrongCount);
    require(Aspect::Reason, returned.reason, *expected_.reason, Fault::WrongReason);
    if (const std::string wanted = row_.expected_finish_reason(); !wanted.empty()) {
      require(Aspect::Reason, returned.finish_reason, wanted, Fault::WrongReason);
    }
  }

  /// A hidden piece that gets through is one fault, on whichever channel.
  std::optional<Fault> split_fault(const SplitCheck& split,
                                   const std::vector<Delivery>& deliveries) const {
    const std::optional<Fault> fault = split.fault_in(deliveries);
    if (fault != Fault::TextAdded) return fault;
    const auto leaks = [&](const Delivery& delivery) {
      return shows_hidden(delivery.text, text_on(delivery.channel, expected_.parts));
    };
    return std::any_of(deliveries.begin(), deliveries.end(), leaks) ? Fault::HiddenLeaked : fault;
  }

  void check_streamed_channels() {
    const Streamed& streamed = row_.streamed;
    std::vector<Delivery> deliveries;
    for (const Channel channel : client_channels) {
      if (const auto& log = streamed.on(channel)) {
        if (has_split_chunk(*log)) return record(Aspect::StreamedChannels, Fault::SplitCharacter);
        deliveries.push_back({channel, streamed_in(*log)});
      }
    }
    if (deliveries.empty()) return;
    const SplitCheck split(row_, profile_, hung_up());
    const std::optional<Fault> fault = split_fault(split, deliveries);
    record(Aspect::StreamedChannels, fault);
    for (const Delivery& delivery : deliveries) {
      if (!split.is_right(delivery)) continue;
      check_timing(*streamed.on(delivery.channel),
                   [&](const Step& step) { return text_on(delivery.channel, step.parts).size(); });
    }
    if (fault) return;
    if (profile_.supports(Feature::ChannelOrder)) {
      record(Aspect::ChannelOrder,
             unless(split.is_in_order(streamed.in_order), Fault::ChannelsOutOfOrder));
    }
    if (profile_.supports(Feature::CallIndex) && streamed.calls) {
      deliveries.back().calls = calls_by_index(*streamed.calls);
      record(Aspect::CallIndex, unless(split.is_right(deliveries.back()), Fault::WrongCallIndex));
    }
  }

  void check_returned_channels() {
    const Returned& returned = row_.returned;
    std::vector<Delivery> deliveries;
    if (returned.answer) deliveries.push_back({Channel::Answer, *returned.answer});
    if (returned.reasoning) deliveries.push_back({Channel::Reasoning, *returned.reasoning});
    if (const auto& calls = returned.tool_calls)
      deliveries.push_back({Channel::ToolCall, concatenated(*calls), calls});
    if (deliveries.empty()) return;
    record(Aspect::ReturnedChannels, split_fault(SplitCheck(row_, profile_, false), deliveries));
  }

  void check_matched_stop() {
    const auto require = [&](const auto& actual, const auto& wanted) {
      if (actual) record(Aspect::MatchedStop, unless(*actual == wanted, Fault::WrongStop));
    };
    require(row_.returned.stop_string, expected_.stop_string);
    if (expected_.reason != Reason::Eos) require(row_.returned.stop_tokens, expected_.stop_tokens);
  }

  void check_usage() {
    const Returned& returned = row_.returned;
    if (profile_.supports(Feature::ReasoningTokens) && returned.reasoning_tokens) {
      record(Aspect::ReasoningTokens,
             unless(*returned.reasoning_tokens == expected_.reasoning_tokens,
                    Fault::WrongReasoningCount));
    }
    if (profile_.supports(Feature::AnswerLogprobs) && returned.answer_logprobs) {
      record(Aspect::AnswerLogprobs,
             unless(are_answer_logprobs(*returned.answer_logprobs), Fault::WrongAnswerLogprobs));
    }
  }

  /// A token past the cut, or one that the loop may drop, may be listed or not.
  bool are_answer_logprobs(const std::vector<float>& actual) const {
    const bool may_drop = may_hold_what_it_drops();
    std::size_t listed = 0;
    for (std::size_t k = 0; k < row_.expected_logprobs.size(); ++k) {
      const bool is_labelled = k < expected_.channels.size();
      if (is_labelled && expected_.channels[k] != Channel::Answer) continue;
      if (listed < actual.size() && same_logprob(actual[listed], row_.expected_logprobs[k])) {
        ++listed;
      } else if (is_labelled && !may_drop) {
        return false;
      }
    }
    return listed == actual.size();
  }

  bool shows_hidden(const std::string& text, const std::string& wanted) const {
    const std::vector<Sample>& samples = row_.script.samples;
    return std::any_of(samples.begin(), samples.end(), [&](const Sample& sample) {
      return !sample.piece.empty() && contains(row_.script.hidden, sample.id) &&
             count_of(sample.piece, text) > count_of(sample.piece, wanted);
    });
  }

  /// What is declared, or was returned before, is not skipped when it is missing.
  void check_omissions() {
    const Returned& returned = row_.returned;
    const auto require = [&](Aspect aspect, bool is_there_or_needless, bool is_declared = false) {
      if (!is_there_or_needless && (is_declared || verdict_.checked[bit_of(aspect)]))
        record(aspect, Fault::NotReturned);
    };
    require(Aspect::ReturnedText, returned.text || expected_.text.empty());
    require(Aspect::ReturnedTokens, returned.tokens || expected_.tokens.empty());
    require(Aspect::ReturnedLogprobs, returned.logprobs || expected_.tokens.empty());
    require(Aspect::Reason,
            returned.reason || returned.finish_reason || expected_.reason == Reason::Cancelled);
    // A loop with both kinds of stop may name only its strings, as Anthropic's API does.
    const bool owes_ids =
        expected_.reason == Reason::StopTokens && !profile_.supports(Feature::StopStrings);
    require(Aspect::MatchedStop,
            owes_ids ? returned.stop_tokens.has_value()
                     : returned.stop_string || expected_.stop_string.empty(),
            profile_.supports(Feature::MatchedStop));
    require(Aspect::ReasoningTokens, returned.reasoning_tokens || expected_.reasoning_tokens == 0,
            profile_.supports(Feature::ReasoningTokens));
    require(Aspect::AnswerLogprobs,
            returned.answer_logprobs || !contains(expected_.channels, Channel::Answer),
            profile_.supports(Feature::AnswerLogprobs));
  }

  template <class Sequence>
  std::optional<Fault> output_fault(const Sequence& actual, const Sequence& wanted,
                                    Sequence Step::*member) const {
    if (actual == wanted) return std::nullopt;
    if constexpr (std::is_same_v<Sequence, std::string>) {
      if (!profile_.raw_bytes && is_spoilt(actual)) return Fault::SplitCharacter;
      if (shows_hidden(actual, wanted)) return Fault::HiddenLeaked;
    }
    if (stopped_unarmed()) return Fault::EndedBeforeMinimum;
    const bool lost = is_prefix(actual, wanted);
    if (!lost && !is_prefix(wanted, actual)) return Fault::WrongOutput;
    switch (*expected_.reason) {
      case Reason::Eos: return lost ? Fault::LostAtEos : Fault::EosLeaked;
      case Reason::StopTokens:
      case Reason::StopString: return lost ? Fault::LostBeforeStop : Fault::StopLeaked;
      case Reason::Length: return lost ? loss_at_cap(actual.size(), member) : Fault::WrongOutput;
      case Reason::Cancelled: return lost ? Fault::LostOnCancel : Fault::WrongOutput;
      default: return Fault::WrongOutput;
    }
  }

  /// It is not UTF-8, or has more of U+FFFD than the model's own bytes account for.
  bool is_spoilt(const std::string& text) const {
    const std::string said = decode(text_of(row_.script.samples)).text;
    return !is_utf8(text) || count_of(replacement_character, text) >
                                 (std::max)(count_of(replacement_character, said),
                                            count_of(replacement_character, expected_.text));
  }

  /// Holding back explains the loss, unless less came than would have with no cap and no flush.
  template <class Sequence>
  Fault loss_at_cap(std::size_t length, Sequence Step::*member) const {
    Script uncapped = row_.script;
    uncapped.max_tokens.reset();
    const Outcome outcome = expected_of(uncapped, profile_);
    std::size_t unflushed = 0;
    for (std::size_t step = 0; step < outcome.steps_taken(); ++step) {
      unflushed += (outcome.steps[step].*member).size();
    }
    const bool may_hold_more = profile_.holdback == Holdback::Safe &&
                               !(uncapped.stop_strings.empty() && uncapped.stop_tokens.empty());
    return length >= unflushed || may_hold_more ? Fault::LostAtCap : Fault::LastTokenLost;
  }

  static std::optional<Fault> logprob_fault(const std::vector<float>& actual,
                                            const std::vector<float>& wanted) {
    if (std::equal(actual.begin(), actual.end(), wanted.begin(), wanted.end(), same_logprob)) {
      return std::nullopt;
    }
    const auto is_poison = [](float value) {
      return same_logprob(value, ScriptedModel::poison_logprob);
    };
    return std::any_of(actual.begin(), actual.end(), is_poison) ? Fault::JunkLogprobs
                                                                : Fault::LogprobsOutOfLine;
  }

  const ScriptedModel& model_;
  const Run::Row& row_;
  const Outcome& expected_;
  std::size_t index_;
  const Profile& profile_;
  Verdict& verdict_;
};

}  // namespace tokenstop::testing::detail
