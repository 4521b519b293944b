#pragma once

#include "../../../stream/reason.hpp"
#include "../../profile.hpp"
#include "../../scenario.hpp"
#include "marked_text.hpp"
#include "output.hpp"
#include "stops.hpp"
#include "utf8.hpp"

namespace tokenstop::testing::detail {

/// The choices of a profile that change what a row gives.
struct Design {
  TieBreak tie_break = TieBreak::FirstEnd;
  Cut cut = Cut::AtByte;
  bool keeps_blanks = false;
};

inline Design design_of(const Profile& profile) {
  return {profile.tie_break, profile.cut, profile.blanks == Blanks::Kept};
}

/// One row, by the letter of the rules. It keeps all its input and searches it anew at each token,
/// so that it shares neither code nor method with the core.
class ReferenceRow {
 public:
  explicit ReferenceRow(const PlainRules& rules, Design design = {})
      : rules_(rules),
        design_(design),
        text_(rules.markup, design.keeps_blanks),
        output_(text_, rules),
        offsets_{text_.origin()} {
    if (rules.max_tokens == std::size_t{0}) finish(Reason::Length);
  }
  ReferenceRow(const ReferenceRow&) = delete;
  ReferenceRow& operator=(const ReferenceRow&) = delete;

  void push(const Sample& sample) {
    const bool was_reasoning = text_.channel() == Channel::Reasoning;
    if (was_reasoning) ++reasoning_tokens_;
    ids_.push_back(sample.id);
    const bool armed = ids_.size() > rules_.min_tokens;
    const auto* sequence = armed ? completed_sequence(ids_, rules_, design_.tie_break) : nullptr;
    const bool is_eos = contains(rules_.eos, sample.id);
    const bool is_hidden = contains(rules_.hidden, sample.id);

    if (armed && (is_eos || sequence)) {
      const bool kept = is_eos ? rules_.include_eos : rules_.include_stop;
      read(sample, kept);
      withheld_ = kept ? 0 : 1;
      end_at_ids(is_eos ? Reason::Eos : Reason::StopTokens,
                 is_eos ? std::vector<Token>{sample.id} : *sequence, kept);
    } else if (armed && is_hidden && contains(rules_.stop_strings, sample.piece)) {
      end_at_hidden_stop(sample);
    } else {
      read(sample, !is_eos || (rules_.include_eos && !is_hidden));
      if (ends_by_repeating(armed, was_reasoning)) {
        finish(Reason::Repetition);
      } else if (rules_.max_tokens == ids_.size()) {
        finish(Reason::Length);
      } else if (!ends_at_stop_string(ids_.size())) {
        searched_ = text_.decided();
      }
    }
  }

  /// Ends the row, for this reason unless a stop string is found in what was undecided.
  void finish(Reason why) {
    text_.end(why != Reason::Stop, last_token());
    if (ends_at_stop_string(ids_.size())) return;
    reason = why;
    end_ = Position{ids_.size(), text_.bytes().size()};
  }

  /// All that can be released and has not been.
  Step release() {
    Step step;
    const Position limit = end_ ? *end_ : first_held();
    const auto lies_before = [&](std::size_t token) {
      return offsets_[token] < limit.byte || offsets_[token + 1] <= limit.byte;
    };
    for (; released_ < limit.token && lies_before(released_); ++released_) {
      step.tokens.push_back(ids_[released_]);
      if (!rules_.markup) continue;
      step.channels.push_back(
          empty_channels_[released_]
              ? *empty_channels_[released_]
              : text_.channel_of({offsets_[released_], offsets_[released_ + 1]}));
    }
    const std::size_t byte = (std::min)(limit.byte, offsets_[limit.token]);
    output_.release(byte, closed_spans_ ? *closed_spans_ : spans_closed_before(byte), step);
    step.reasoning_tokens = reasoning_tokens_;
    step.forced = forced();
    return step;
  }

  std::vector<Token> forced() const {
    const bool is_spent =
        has_looped_ || reasoning_tokens_ >= rules_.max_reasoning_tokens.value_or(npos);
    if (reason || text_.channel() != Channel::Reasoning || !is_spent) return {};
    const std::vector<Token>& closing = rules_.closing_tokens;
    const std::size_t taken = overlap(ids_, closing);
    const std::string span =
        text_.bytes().substr((std::max)(text_.spans().back().start, text_.origin()));
    if (taken == 0 && decode(span).unfinished != 0) return {};
    return slice(closing, taken);
  }

  const MarkedText& text() const { return text_; }
  std::size_t reasoning_tokens() const { return reasoning_tokens_; }

  std::optional<Reason> reason;
  std::string stop_string;
  std::vector<Token> stop_tokens;

 private:
  /// The output is what lies before both.
  struct Position {
    std::size_t token, byte;
  };

  std::size_t last_token() const { return ids_.empty() ? 0 : ids_.size() - 1; }

  bool ends_by_repeating(bool armed, bool was_reasoning) {
    const bool loops =
        armed && rules_.repetition && repeats(slice(ids_, loop_start_), *rules_.repetition);
    if (!rules_.must_answer || rules_.closing_tokens.empty()) return loops;
    const bool is_reasoning = text_.channel() == Channel::Reasoning;
    has_looped_ |= loops && is_reasoning;
    if (was_reasoning && !is_reasoning) loop_start_ = ids_.size();
    return loops && !is_reasoning && !was_reasoning;
  }

  /// Adds the last token's piece to the text, or only its place if the piece does not count.
  void read(const Sample& sample, bool counts, bool may_be_text = true) {
    const std::size_t token = ids_.size() - 1;
    const bool is_hidden = contains(rules_.hidden, sample.id);
    const bool is_marker = counts && is_hidden && text_.append_hidden(sample.piece, token);
    const Channel before = text_.channel();
    const bool is_punctuation = before == Channel::ToolCall && !contains(rules_.eos, sample.id);
    const bool is_text = !is_marker && (!is_hidden || is_punctuation);
    if (counts && is_text && may_be_text) text_.append(sample.piece, token);
    const bool is_empty = text_.bytes().size() == offsets_.back();
    offsets_.push_back(text_.bytes().size());
    empty_channels_.emplace_back();
    if (is_empty) empty_channels_.back() = is_text ? before : Channel::Hidden;
  }

  void end_at_ids(Reason why, const std::vector<Token>& stop, bool kept) {
    text_.end(false, last_token());
    if (ends_at_stop_string(ids_.size() - 1)) {
      if (!kept) end_->token = ids_.size() - 1;
      return;
    }
    reason = why;
    stop_tokens = stop;
    end_ = Position{ids_.size() - (kept ? 0 : stop.size()), text_.bytes().size()};
  }

  void end_at_hidden_stop(const Sample& sample) {
    const std::size_t token = ids_.size() - 1;
    read(sample, true, rules_.include_stop);
    text_.end(false, token);
    if (!ends_at_stop_string(token)) {
      reason = Reason::StopString;
      stop_string = sample.piece;
      closed_spans_ = text_.spans().size() - 1;
      end_ = Position{ids_.size(), text_.bytes().size()};
    }
    if (!rules_.include_stop) end_->token = token;
  }

  /// Ends the row if a stop string, or a marker that equals one, ends in the first `tokens`.
  bool ends_at_stop_string(std::size_t tokens) {
    if (tokens <= rules_.min_tokens) return false;
    const Range last_bytes{(std::max)(searched_, offsets_[rules_.min_tokens]), offsets_[tokens]};
    for (std::size_t index = 0; index < text_.spans().size(); ++index) {
      const SectionSpan& span = text_.spans()[index];
      if (span.marker_bytes.end < searched_) continue;
      if (const auto match =
              winning_stop(text_.bytes(), watched(index), last_bytes, rules_, design_.tie_break)) {
        end_at(*match, index);
        return true;
      }
      const auto [start, end] = span.marker_bytes;
      const bool is_word = span.marker && span.marker->leading && !span.section->otherwise.empty();
      if (start != end && end > offsets_[rules_.min_tokens] && end <= offsets_[tokens] &&
          !is_word && contains(rules_.stop_strings, span.marker->text)) {
        end_at({(std::max)(start, text_.origin()), end}, index + 1);
        stop_string = span.marker->text;
        return true;
      }
    }
    return false;
  }

  void end_at(Range match, std::size_t closed_spans) {
    reason = Reason::StopString;
    stop_string = text_.bytes().substr(match.start, match.end - match.start);
    closed_spans_ = closed_spans;
    end_ =
        Position{ids_.size(), rules_.include_stop ? cut_after(match.end) : cut_before(match.start)};
  }

  std::size_t cut_before(std::size_t byte) const {
    if (design_.cut == Cut::AtByte) return byte;
    return *(std::upper_bound(offsets_.begin(), offsets_.end(), byte) - 1);
  }

  std::size_t cut_after(std::size_t byte) const {
    return design_.cut == Cut::AtByte ? byte
                                      : *std::lower_bound(offsets_.begin(), offsets_.end(), byte);
  }

  /// What stop strings see of a span.
  std::optional<Range> watched(std::size_t span) const {
    if (text_.spans()[span].section->channel != Channel::Answer) return {};
    const auto [start, end] = text_.text_of(span);
    return Range{(std::max)(start, text_.origin()), (std::max)(end, text_.origin())};
  }

  Position first_held() const {
    Position held{ids_.size(), (std::max)(text_.decided(), text_.origin())};
    if (!rules_.include_stop) {
      for (const auto& sequence : rules_.stop_tokens) {
        held.token = (std::min)(held.token, ids_.size() - overlap(ids_, sequence));
      }
      if (const auto answer = watched(text_.spans().size() - 1))
        held.byte = first_held_byte(text_.bytes(), {answer->start, held.byte}, rules_);
    }
    return {held.token, cut_before(held.byte)};
  }

  /// A part is closed once any of its marker has been released.
  std::size_t spans_closed_before(std::size_t byte) const {
    std::size_t count = text_.spans().size() - 1;
    for (; count != 0; --count) {
      const SectionSpan& span = text_.spans()[count - 1];
      // Tokens may have come after the marker while it waited for what must follow it.
      const std::size_t end = (std::max)(span.marker_bytes.end, text_.origin());
      const bool is_next_later = released_ + withheld_ == ids_.size() ||
                                 (offsets_[released_] >= end && offsets_[released_ + 1] > end);
      if ((std::max)(span.marker_bytes.start, text_.origin()) < byte ||
          span.closing_token < released_ || is_next_later)
        break;
    }
    return count;
  }

  const PlainRules& rules_;
  Design design_;

  std::vector<Token> ids_;
  std::vector<std::optional<Channel>> empty_channels_;  // for each token that has no bytes
  MarkedText text_;
  std::size_t reasoning_tokens_ = 0;
  std::size_t loop_start_ = 0;  // the token from which repetition is looked for
  bool has_looped_ = false;     // in the thinking, under `must_answer`
  std::size_t searched_ = 0;    // no stop that counts ends in this many bytes

  std::optional<Position> end_;
  std::optional<std::size_t> closed_spans_;  // set by a stop string
  std::size_t withheld_ = 0;  // 1 if the last token ended the row, and was never read
  std::size_t released_ = 0;  // tokens
  TextOutput output_;
  std::vector<std::size_t> offsets_;  // token k's piece is [offsets_[k], offsets_[k + 1])
};

/// How many samples the row takes, or nothing if they run out first.
inline std::optional<std::size_t> ending_of(const Script& script, Design design = {}) {
  ReferenceRow row(script, design);
  std::size_t taken = 0;
  while (!row.reason && taken < script.samples.size()) row.push(script.samples[taken++]);
  return row.reason ? std::optional(taken) : std::nullopt;
}

/// For each sample, whether the thinking budget forces the token in its place.
inline std::vector<bool> forced_in(const Script& script) {
  std::vector<bool> forced(script.samples.size());
  if (!script.max_reasoning_tokens) return forced;
  ReferenceRow row(script);
  for (std::size_t k = 0; k < forced.size() && !row.reason; ++k) {
    forced[k] = !row.forced().empty();
    row.push(script.samples[k]);
  }
  return forced;
}

/// Joins a step's part entries to the parts so far.
inline void join_parts(std::vector<Part>& parts, const std::vector<Part>& entries) {
  for (const Part& entry : entries) {
    if (entry.index == parts.size()) {
      parts.push_back(entry);
    } else {
      parts.back().text += entry.text;
      parts.back().closed = entry.closed;
    }
  }
}

inline Outcome outcome_of(const Script& script, Design design) {
  ReferenceRow row(script, design);
  Outcome outcome;
  do {
    const std::size_t width = script.width_of_step(outcome.steps.size());
    const std::size_t first = outcome.sampled;
    while (!row.reason && outcome.sampled < (std::min)(first + width, script.samples.size())) {
      row.push(script.samples[outcome.sampled++]);
    }
    if (!row.reason && outcome.sampled == first) row.finish(Reason::Cancelled);
    Step& step = outcome.steps.emplace_back(row.release());
    step.consumed = outcome.sampled - first;
    outcome.text += step.text;
    for (const Token id : step.tokens) outcome.tokens.push_back(id);
    for (const Channel channel : step.channels) outcome.channels.push_back(channel);
    join_parts(outcome.parts, step.parts);
  } while (!row.reason);
  outcome.reason = row.reason;
  outcome.stop_string = row.stop_string;
  outcome.stop_tokens = row.stop_tokens;
  outcome.reasoning_tokens = outcome.steps.back().reasoning_tokens;
  for (const Part& part : outcome.parts) outcome.has_tool_call |= part.channel == Channel::ToolCall;
  return outcome;
}

}  // namespace tokenstop::testing::detail
